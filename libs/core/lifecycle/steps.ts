export type Lifecycle = 'Draft' | 'Proposed' | 'Published' | 'DeletionProposed' | 'Deleted';

/** Where each step may start, and where it leads. Approvals and checks lead on once the rule is met. */
const STEPS = {
  edit: { Draft: 'Draft' },
  refresh: { Draft: 'Draft', Proposed: 'Draft' },
  propose: { Draft: 'Proposed' },
  discard: { Draft: 'Deleted' },
  approve: { Proposed: 'Published' },
  reject: { Proposed: 'Draft', DeletionProposed: 'Published' },
  withdraw: { Proposed: 'Draft', DeletionProposed: 'Published' },
  'propose-deletion': { Published: 'DeletionProposed' },
  'approve-deletion': { DeletionProposed: 'Deleted' },
  'post-check': { Draft: 'Draft', Proposed: 'Published', DeletionProposed: 'Deleted' },
  'pass-freeze': { Proposed: 'Published', DeletionProposed: 'Deleted' },
  rollback: { Published: 'Published', DeletionProposed: 'DeletionProposed' },
} as const satisfies Record<string, Partial<Record<Lifecycle, Lifecycle>>>;

export type LifecycleStep = keyof typeof STEPS;

/** Returns the state that a step leads to, or `undefined` if it can't start there. */
export function after(step: LifecycleStep, from: Lifecycle): Lifecycle | undefined {
  const moves: Partial<Record<Lifecycle, Lifecycle>> = STEPS[step];
  return moves[from];
}

export function stepsFrom(lifecycle: Lifecycle): LifecycleStep[] {
  return (Object.keys(STEPS) as LifecycleStep[]).filter(
    (step) => after(step, lifecycle) !== undefined,
  );
}

/** Tells whether a revision's content is fixed, so that others may build on it. */
export function isPublished(lifecycle: Lifecycle): boolean {
  return lifecycle === 'Published' || lifecycle === 'DeletionProposed';
}
