/** A multi-line string, such as a config file in a ConfigMap, merges line by line. */
import { EngineError } from '../errors.js';
import { nodeAt, scalar, type Node, type Scalar } from '../yaml/node.js';
import { parseYaml } from '../yaml/parse.js';
import { writtenBlock } from '../yaml/print-scalar.js';
import { eachSide, pick, type Three } from './sides.js';
import { mergeText } from './text.js';

const isString = (node: Node | undefined): node is Scalar =>
  node?.kind === 'scalar' && typeof node.value === 'string';

/** The merge of `|` or `>` lines as they were written: a value doesn't say where it was wrapped. */
function mergeWritten(nodes: Three<Scalar>): Node | undefined {
  const column = nodes.local.origin?.column ?? 0;
  const { base, upstream, local } = eachSide(nodes, (node) => writtenBlock(node, column));
  if (!base || !upstream || !local || column === 0) return undefined;
  const blocks = { base, upstream, local };
  const text = mergeText(eachSide(blocks, ({ lines }) => `${lines.join('\n')}\n`));
  if (text === undefined) return undefined;
  const header = pick(eachSide(blocks, (block) => block.header.replace(/\d/, '1')));
  try {
    const [document] = parseYaml(`${' '.repeat(column - 1)}text: ${header}\n${text}`, '').documents;
    return nodeAt(document?.root, 'text');
  } catch (error) {
    if (error instanceof EngineError) return undefined;
    throw error;
  }
}

/** Nothing where the values aren't multi-line strings, or the changes overlap. */
export function mergeStrings({ base, upstream, local }: Three<Node | undefined>): Node | undefined {
  if (!isString(base) || !isString(upstream) || !isString(local)) return undefined;
  const nodes = { base, upstream, local };
  const texts = eachSide(nodes, ({ text }) => text);
  if (!`${texts.base}${texts.upstream}${texts.local}`.includes('\n')) return undefined;
  // Line breaks in a string are its value, so a change of nothing else can't just give way.
  if (texts.base.includes('\r\n') !== texts.upstream.includes('\r\n') && texts.base.includes('\n'))
    return undefined;
  const merged = mergeText(texts);
  if (merged === undefined) return undefined;
  if (merged === local.value) return local;
  const written = mergeWritten(nodes);
  return isString(written) && written.value === merged ? written : scalar(merged, local.style);
}
