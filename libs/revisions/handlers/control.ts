import type { controlOperations, KindFunction } from '#contract/control.js';
import { maskJson } from '#core/secrets/places.js';
import type { Handlers, Prechecks } from '#kernel/operations/handlers.js';
import { theServer, type ScopeFinders } from '#kernel/operations/scopes.js';
import { advanceVersion, checkVersion } from '#kernel/storage/versions.js';
import { known } from '#platform/attempts.js';
import { pageView } from '#platform/database/paging.js';
import { notFound } from '#platform/input.js';
import { getFiles, getRepository, getRevision } from '../lookups/lookup.js';
import { theRepository, theRevision } from '../lookups/scopes.js';
import { admissionStore } from '../storage/admission.js';
import type { StoredKindFunction } from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import { previewAdmission } from '../writes/policy-preview.js';
import { amendPolicy, checkPolicy, checkSteps, readStep } from '../writes/policy-steps.js';
import { runTask } from '../writes/tasks.js';
import { startWrite } from '../writes/write.js';

/** A registration is stored as it was given. */
function view(record: StoredKindFunction, reveal = false): KindFunction {
  return (reveal ? record : maskJson(record)) as KindFunction;
}

export const controlScopes: ScopeFinders<keyof typeof controlOperations> = {
  getInputs: theRevision,
  renderRevision: theRevision,
  detachRevision: theRevision,
  previewRepositoryPolicy: theRepository,
  registerKindFunction: theServer,
  listKindFunctions: theServer,
  deleteKindFunction: theServer,
  previewKindFunction: theServer,
};

export const controlPrechecks: Prechecks<keyof typeof controlOperations> = {
  registerKindFunction: (input, context) => checkSteps(context, [input]),
};

export const controlHandlers: Handlers<keyof typeof controlOperations> = {
  async getInputs({ id }, context) {
    const { db } = context;
    const revision = await getRevision(db, id);
    const chain = known(await revisionStore(db).ancestry([revision.id]), revision.id);
    const trees = { upstream: (await getFiles(db, revision.id)).manifest };
    const { inputs } = await runTask<'inputs'>(context, {
      task: { name: 'inputs', trees, values: {} },
      ancestors: chain.map(({ manifest }) => manifest),
    });
    return { inputs: inputs.map((input) => ({ ...input, choices: [...input.enum] })) };
  },

  async renderRevision({ id, version }, context) {
    const draft = await getRevision(context.db, id);
    return startWrite(context, { kind: 'render', draft, version });
  },

  async detachRevision({ id, version }, context) {
    const draft = await getRevision(context.db, id);
    return startWrite(context, { kind: 'detach', draft, version });
  },

  async previewRepositoryPolicy({ name, policy, ...page }, context) {
    const next = amendPolicy((await getRepository(context.db, name)).policy, policy);
    await checkPolicy({ policy }, context);
    return previewAdmission(context, { ...page, repository: name }, ({ kindFunctions }) => ({
      ...next,
      kindFunctions,
    }));
  },

  async registerKindFunction({ version: named, ...input }, { db, record }) {
    const { name, ...detail } = input;
    const before = await admissionStore(db).lockKindFunction(name);
    const version = await advanceVersion(db, `The function ${name}`, before, named);
    const registered = { ...readStep(input), version };
    await admissionStore(db).saveKindFunction(registered);
    record([{ action: 'kind-function.registered', target: name, detail }]);
    return view(registered);
  },

  listKindFunctions: async ({ reveal, ...page }, { db }) =>
    pageView(await admissionStore(db).listKindFunctions(page), (each) => view(each, reveal)),

  async deleteKindFunction({ name, version }, { db, record }) {
    const deleted = await admissionStore(db).deleteKindFunction(name);
    if (!deleted) throw notFound(`function ${name} registered for a kind`);
    checkVersion(`The function ${name}`, deleted, version);
    record([{ action: 'kind-function.deleted', target: name }]);
    return view(deleted);
  },

  async previewKindFunction({ name, function: given, ...page }, context) {
    const added = given ? [readStep({ name, ...given })] : [];
    await checkSteps(context, added);
    const others = (await admissionStore(context.db).kindFunctions()).filter(
      (it) => it.name !== name,
    );
    const kindFunctions = [...others, ...added].sort((a, b) => (a.name < b.name ? -1 : 1));
    return previewAdmission(context, page, (now) => ({ ...now, kindFunctions }));
  },
};
