/** What is known of each line of a file before anyone types: who controls it, and where it came from. */
import { useMemo } from 'react';
import type { FieldControls, FieldOrigin } from '#contract/blame.js';
import type { Revision } from '#contract/revisions.js';
import { useApi } from '../../data/hooks.js';
import { followLines } from './texts.js';

export type Control = FieldControls['items'][number]['fields'][number];

export interface LineNote {
  readonly line: number;
  readonly resource: string;
  readonly field: Control;
  /** A line that has been edited since has none. */
  readonly origin?: FieldOrigin;
}

/** Where a line holds several fields, the strictest speaks for it. */
const STRICTNESS: Control['control'][] = [
  'free',
  'unknown',
  'function',
  'soft',
  'hard',
  'waived',
  'locked',
];

export const isYaml = (path: string): boolean => /(\.ya?ml|\.json|(^|\/)Kptfile)$/.test(path);

export const RESOURCES_NOTED = 100;

export interface Notes {
  readonly byLine: ReadonlyMap<number, LineNote>;
  readonly isLoading: boolean;
  readonly isPartial: boolean;
  readonly error: Error | null;
}

export function useNotes(
  { id, digest }: Revision,
  file: string,
  saved: string | undefined,
  text: string,
): Notes {
  const input =
    saved !== undefined && isYaml(file) ? { id, file, limit: RESOURCES_NOTED } : undefined;
  const controls = useApi('getFieldControls', input, { fixedTo: digest });
  const blame = useApi('getBlame', input, { fixedTo: digest });
  const byLine = useMemo(() => {
    const origins = new Map(
      blame.data?.items.flatMap(({ fields }) =>
        fields.map(({ line, path, origin }) => [`${line} ${path}`, origin] as const),
      ),
    );
    const follow = followLines(saved ?? '', text);
    const notes = new Map<number, LineNote>();
    const all = controls.data?.items.flatMap(({ resource, fields }) =>
      fields.map((field) => ({ resource, field })),
    );
    for (const { resource, field } of all ?? []) {
      const now = field.line === undefined ? undefined : follow(field.line);
      if (!now) continue;
      const earlier = notes.get(now.line)?.field.control;
      if (earlier && STRICTNESS.indexOf(earlier) >= STRICTNESS.indexOf(field.control)) continue;
      const origin = now.isChanged ? undefined : origins.get(`${field.line} ${field.path}`);
      notes.set(now.line, { line: now.line, resource, field, origin });
    }
    return notes;
  }, [controls.data, blame.data, saved, text]);
  return {
    byLine,
    isLoading: controls.isLoading || blame.isLoading,
    isPartial: !!controls.data?.next,
    error: controls.error ?? blame.error,
  };
}

/** The short mark at the end of a line. */
export function markOf({ control, function: name, overridden }: Control): string | undefined {
  if (control === 'free' || control === 'unknown') return undefined;
  if (control === 'function') return name;
  return [overridden ? 'overridden' : control, name].filter(Boolean).join(' · ');
}

export function explanationOf({
  control,
  function: name = 'A function',
  overridden,
  change,
  reason,
}: Control): string {
  const effect = {
    locked: `Locked${reason ? `: ${reason.replace(/\.$/, '')}` : ''}. An edit is refused.`,
    waived: 'Locked, and a waiver allows this value alone.',
    hard: `${name} sets this. An edit is refused.`,
    soft: overridden
      ? `This value overrides ${name}.`
      : `${name} suggests this. An edit overrides it.`,
    function: `${name} sets this, and will replace an edit.`,
    free: 'Free to edit.',
    unknown: 'A function may depend on this value.',
  }[control];
  return change ? `${effect} Change ${change} instead.` : effect;
}
