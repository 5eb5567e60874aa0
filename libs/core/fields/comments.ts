import { memoiseAll } from '../memoise.js';
import { isWholeBlock } from '../yaml/blocks.js';
import type { Frame } from '../yaml/document.js';
import type { MapNode, Node, Slot } from '../yaml/node.js';
import { mayHoldComments } from '../yaml/origin.js';
import { EVERY, formatPath, type PathStep } from './path.js';

/** Lists each comment with its place, since one such as `# kpt-set:` acts on the field beside it. */
export function placedComments(root: MapNode, { above, below }: Frame): string[] {
  return [...[above, below].filter((text) => text.trim()), ...commentsInside(root)];
}

const commentsInside = memoiseAll((map: MapNode, ...keys: string[]): readonly string[] => {
  const comments: string[] = [];
  const path: PathStep[] = [...keys];
  const visitSlot = (step: PathStep, slot: Slot): void => {
    path.push(step);
    if (slot.above || slot.inline || slot.below) {
      const texts = [slot.above, slot.inline, slot.below].filter(Boolean);
      comments.push(`${formatPath(path)} ${texts.join('\n')}`);
    }
    if (path.length > 1 || typeof step !== 'string' || !isWholeBlock(slot.value)) visit(slot.value);
    else for (const comment of commentsInside(slot.value, step)) comments.push(comment);
    path.pop();
  };
  const visit = (node: Node): void => {
    if (node.kind === 'scalar' || !mayHoldComments(node)) return;
    if (node.kind === 'map') for (const each of node.entries) visitSlot(each.key, each);
    else for (const each of node.items) visitSlot(EVERY, each);
  };
  visit(map);
  return comments;
});
