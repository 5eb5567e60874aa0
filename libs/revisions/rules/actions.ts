/** A revision's `actions` are narrowed to the caller's from its view alone, at no query's cost. */
import { z } from 'zod';
import { operations, type OperationName } from '#contract/operations.js';
import type { Permission } from '#contract/permissions.js';
import { Revision } from '#contract/revisions.js';
import { counts } from '#core/lifecycle/approval.js';
import type { LifecycleStep } from '#core/lifecycle/steps.js';
import { may, type Caller, type Scope } from '#kernel/rights/caller.js';
import { authorsOf } from './proposal.js';

const OPERATION: Record<LifecycleStep, OperationName> = {
  edit: 'patchFiles',
  refresh: 'refreshRevision',
  propose: 'proposeRevision',
  discard: 'discardRevision',
  approve: 'approveRevision',
  reject: 'rejectRevision',
  withdraw: 'withdrawRevision',
  'propose-deletion': 'proposeDeletion',
  'approve-deletion': 'approveDeletion',
  'post-check': 'postCheck',
  'pass-freeze': 'passFreeze',
  rollback: 'rollbackRevision',
};

export function permissionFor(step: LifecycleStep): Permission {
  return operations[OPERATION[step]].permission;
}

/** A freeze is the whole repository's, so an admin of one folder can't pass it. */
export function scopeOf(step: LifecycleStep, revision: Scope): Scope {
  return step === 'pass-freeze' ? { repository: revision.repository } : revision;
}

function mayVouch(caller: Caller, revision: Revision): boolean {
  const person = { by: caller.name, groups: caller.groups };
  return (
    may(caller, 'approve', revision) && counts(revision.approvalRule, authorsOf(revision), person)
  );
}

function mayTake(caller: Caller, step: LifecycleStep, revision: Revision): boolean {
  const isApproval = step === 'approve' || step === 'approve-deletion';
  return isApproval
    ? mayVouch(caller, revision)
    : may(caller, permissionFor(step), scopeOf(step, revision));
}

type Finder = (value: unknown) => Revision[];

const finders = new WeakMap<z.core.$ZodType, Finder | undefined>();

function makeFinder(schema: z.core.$ZodType): Finder | undefined {
  if (schema instanceof z.ZodNullable || schema instanceof z.ZodOptional) {
    return finderOf(schema.unwrap());
  }
  if (schema instanceof z.ZodArray) {
    const find = finderOf(schema.element);
    return find && ((value) => (value as unknown[]).flatMap(find));
  }
  if (!(schema instanceof z.ZodObject)) return undefined;
  const shape: z.core.$ZodShape = schema.shape;
  if (shape.actions === Revision.shape.actions) return (value) => [value as Revision];
  const fields = Object.entries(shape).flatMap(([key, field]) => {
    const find = finderOf(field);
    return find ? [{ key, find }] : [];
  });
  if (fields.length === 0) return undefined;
  return (value) =>
    fields.flatMap(({ key, find }) => {
      const member = (value as Record<string, unknown>)[key];
      return member ? find(member) : [];
    });
}

/** A schema that holds no revision has none. */
function finderOf(schema: z.core.$ZodType): Finder | undefined {
  if (!finders.has(schema)) finders.set(schema, makeFinder(schema));
  return finders.get(schema);
}

/** It changes the view in place. */
export function narrowActions<View>(caller: Caller, schema: z.ZodType, view: View): View {
  if (!view) return view;
  for (const revision of finderOf(schema)?.(view) ?? []) {
    revision.mayVouch = mayVouch(caller, revision);
    revision.actions = revision.actions.filter((step) =>
      mayTake(caller, step as LifecycleStep, revision),
    );
  }
  return view;
}
