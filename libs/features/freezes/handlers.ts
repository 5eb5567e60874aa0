import type { EventOf } from '#contract/actions.js';
import { ProblemError } from '#contract/errors.js';
import { MOST_WINDOWS, type freezeOperations } from '#contract/freezes.js';
import type * as views from '#contract/freezes.js';
import { frozenAt, NO_FREEZES, type Freezes, type FreezeWindow } from '#core/lifecycle/freezes.js';
import { checkWindow, spanAt, WindowError } from '#core/lifecycle/windows.js';
import type { Db } from '#kernel/db.js';
import type { Handlers, MutationContext } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinders } from '#kernel/operations/scopes.js';
import type { JournalEntry } from '#kernel/storage/journal.js';
import { invalidInput, notFound } from '#platform/input.js';
import { single } from '#revisions/handlers/lifecycle.js';
import { reviseRepository } from '#revisions/handlers/repositories.js';
import { passFreeze } from '#revisions/lifecycle/freeze-pass.js';
import { getRepository } from '#revisions/lookups/lookup.js';
import { theRepository, theRevision } from '#revisions/lookups/scopes.js';
import type { RepositoryRecord } from '#revisions/storage/records.js';
import { repositoryStore } from '#revisions/storage/repositories.js';
import { reviewStore } from '#revisions/storage/reviews.js';
import { freezeStore } from './store.js';

function windowView(window: FreezeWindow, now: number): views.FreezeWindow {
  const span = spanAt(window, now);
  if (!span) return { ...window, state: 'Over', startsAt: null, endsAt: null };
  return {
    ...window,
    state: span.start <= now ? 'Active' : 'Upcoming',
    startsAt: new Date(span.start).toISOString(),
    endsAt: new Date(span.end).toISOString(),
  };
}

async function freezesView(db: Db, repository: RepositoryRecord): Promise<views.Freezes> {
  const { name, version, freezes } = repository;
  const { stop, windows } = freezes ?? NO_FREEZES;
  const now = new Date();
  return {
    name,
    version,
    frozen: frozenAt(name, freezes, now),
    stop,
    windows: windows.map((window) => windowView(window, now.getTime())),
    held: await freezeStore(db).countHeld(name),
  };
}

interface Amendment {
  readonly change: Partial<Freezes>;
  readonly detail: JournalEntry['detail'];
}

/** It waits for each publication that is under way, so none commits after it has answered. */
async function amend(
  context: MutationContext,
  { name, version }: { readonly name: string; readonly version?: number },
  event: EventOf<'repository'>,
  decide: (before: Freezes) => Amendment,
): Promise<views.Freezes> {
  const { db, record } = context;
  await reviewStore(db).takeTurn('freeze');
  await reviewStore(db).lockRule(name);
  const before = await reviseRepository(context, name, version);
  const freezes = before.freezes ?? NO_FREEZES;
  const { change, detail } = decide(freezes);
  const repository = { ...before, freezes: { ...freezes, ...change } };
  await repositoryStore(db).update(repository);
  await freezeStore(db).wake([name]);
  record([{ action: `repository.${event}`, target: name, repository: name, detail }]);
  return freezesView(db, repository);
}

export const freezeScopes: ScopeFinders<keyof typeof freezeOperations> = {
  // A role on any path in it is enough for the lookup to find it.
  getFreezes: ANY_CALLER,
  saveFreezeWindow: theRepository,
  deleteFreezeWindow: theRepository,
  freezeRepository: theRepository,
  liftFreeze: theRepository,
  passFreeze: theRevision,
};

export const freezeHandlers: Handlers<keyof typeof freezeOperations> = {
  getFreezes: async ({ name }, { db }) => freezesView(db, await getRepository(db, name)),

  saveFreezeWindow(input, context) {
    const { window: name, from, until, timeZone = null, reason = null } = input;
    const window = { name, from, until, timeZone, reason };
    try {
      checkWindow(window, context.now.getTime());
    } catch (error) {
      throw error instanceof WindowError ? invalidInput(error.field, error.message) : error;
    }
    return amend(context, input, 'freeze-window-saved', ({ windows }) => {
      const others = windows.filter((each) => each.name !== name);
      if (others.length >= MOST_WINDOWS) {
        const message = `${input.name} has reached the limit of ${MOST_WINDOWS} windows. Delete one first.`;
        throw new ProblemError('LIMIT_EXCEEDED', message);
      }
      const all = [...others, window].sort((a, b) => (a.name < b.name ? -1 : 1));
      const replaced = windows.find((each) => each.name === name);
      return { change: { windows: all }, detail: { window, replaced } };
    });
  },

  deleteFreezeWindow: (input, context) =>
    amend(context, input, 'freeze-window-deleted', ({ windows }) => {
      const window = windows.find(({ name }) => name === input.window);
      if (!window) throw notFound(`window ${input.window} in ${input.name}`);
      return { change: { windows: windows.filter((each) => each !== window) }, detail: { window } };
    }),

  freezeRepository: ({ name, reason }, context) =>
    amend(context, { name }, 'frozen', () => {
      const stop = { reason, by: context.actor, at: context.now.toISOString() };
      return { change: { stop }, detail: { reason } };
    }),

  liftFreeze: (input, context) =>
    amend(context, input, 'freeze-lifted', ({ stop }) => {
      if (stop) return { change: { stop: null }, detail: { stop } };
      const message = `${input.name} has no stop to lift. A window ends when it is changed or deleted.`;
      throw new ProblemError('NOT_FOUND', message);
    }),

  passFreeze: ({ id, digest, reason }, context) =>
    single(passFreeze)({ id, digest, comment: reason }, context),
};
