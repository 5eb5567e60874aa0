import type { ReactNode } from 'react';
import { SelectField } from './fields.js';

const STEPS = {
  Draft: ['Make drafts', 'Someone proposes them later.'],
  Proposed: ['Propose', 'Reviewers approve each distinct change once.'],
  Published: ['Publish', "It adds your approval. Each repository's rule still holds."],
} as const;
export type Until = keyof typeof STEPS;

/** How far a bulk update, or a variant set, takes its revisions. */
export function UntilField(props: { value: Until; onChange: (until: Until) => void }): ReactNode {
  return (
    <SelectField
      label="How far to go"
      name="until"
      options={Object.entries(STEPS).map(([until, [text]]) => [until, text])}
      hint={STEPS[props.value][1]}
      value={props.value}
      onChange={props.onChange}
    />
  );
}
