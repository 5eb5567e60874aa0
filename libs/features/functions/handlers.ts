import { ProblemError } from '#contract/errors.js';
import type {
  FunctionCallInput,
  functionOperations,
  FunctionService,
} from '#contract/functions.js';
import { CATALOG } from '#core/functions/built-in.js';
import { catalogName } from '#core/package/image.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, theServer, type ScopeFinders } from '#kernel/operations/scopes.js';
import { advanceVersion, checkVersion } from '#kernel/storage/versions.js';
import { pageView } from '#platform/database/paging.js';
import type { FunctionServiceRecord } from '#platform/functions/endpoints.js';
import { invalidInput, notFound } from '#platform/input.js';
import { getRevision } from '#revisions/lookups/lookup.js';
import { theRevision } from '#revisions/lookups/scopes.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import type { EditIntent } from '#revisions/writes/intents.js';
import { previewEdit } from '#revisions/writes/preview.js';
import { startWrite } from '#revisions/writes/write.js';
import { checkImage, readFunctionCall, readObject } from './call.js';
import { functionServiceStore } from './store.js';

function serviceView(service: FunctionServiceRecord): FunctionService {
  const { configSchema, updatedAt } = service;
  return {
    ...service,
    configSchema: configSchema ?? undefined,
    updatedAt: updatedAt.toISOString(),
  };
}

function checkService({ image, url }: { image: string; url: string }): void {
  checkImage(image);
  if (CATALOG.has(catalogName(image) ?? ''))
    throw invalidInput('image', 'is built in, so a service would never be asked');
  // The URL is stored and shown as it is, so it gets no place for a secret.
  if (!/^https?:\/\/[^\s@?#]+$/.test(url) || !URL.canParse(url))
    throw invalidInput(
      'url',
      'must be an http or https URL with no credentials, query or fragment',
    );
}

/** A token that isn't given again is kept, but never follows the URL to another server. */
function keepsToken(before: FunctionServiceRecord | undefined, url: string): boolean {
  return before?.hasToken === true && new URL(before.url).origin === new URL(url).origin;
}

function evalIntent(draft: RevisionRecord, input: FunctionCallInput): EditIntent {
  return { kind: 'edit', draft, change: { kind: 'function', call: readFunctionCall(input) } };
}

export const functionScopes: ScopeFinders<keyof typeof functionOperations> = {
  listFunctions: ANY_CALLER,
  evalFunction: theRevision,
  previewFunction: theRevision,
  registerFunctionService: theServer,
  listFunctionServices: theServer,
  deleteFunctionService: theServer,
};

export const functionHandlers = (
  allowsServices: boolean,
): Handlers<keyof typeof functionOperations> => ({
  listFunctions: async (_, { engine }) => ({ functions: await engine.functions() }),

  async evalFunction(input, context) {
    const draft = await getRevision(context.db, input.id);
    return startWrite(context, { ...evalIntent(draft, input), version: input.version });
  },

  async previewFunction({ reveal, ...input }, context) {
    const revision = await getRevision(context.db, input.id);
    return previewEdit(context, evalIntent(revision, input), reveal);
  },

  async registerFunctionService(input, { db, now, record }) {
    if (!allowsServices) {
      const message =
        'Registered function services are off. The operator turns them on with STEMMA_FUNCTION_REGISTERED_SERVICES=on.';
      throw new ProblemError('NOT_CONFIGURED', message);
    }
    checkService(input);
    const { name, image, url, token, summary = null } = input;
    const configSchema = readObject('configSchema', input.configSchema) ?? null;
    const before = await functionServiceStore(db).lock(name);
    const version = await advanceVersion(db, `The service ${name}`, before, input.version);
    const hasToken = token === undefined ? keepsToken(before, url) : token !== '';
    const service = { name, image, url, hasToken, summary, configSchema, version, updatedAt: now };
    if (!(await functionServiceStore(db).save(service, token)))
      throw new ProblemError('ALREADY_EXISTS', `Another service stands for ${image}.`);
    record([{ action: 'function-service.registered', target: name, detail: { image } }]);
    return serviceView(service);
  },

  listFunctionServices: async (page, { db }) =>
    pageView(await functionServiceStore(db).list(page), serviceView),

  async deleteFunctionService({ name, version }, { db, record }) {
    const deleted = await functionServiceStore(db).delete(name);
    if (!deleted) throw notFound(`function service ${name}`);
    checkVersion(`The service ${name}`, deleted, version);
    record([{ action: 'function-service.deleted', target: name }]);
    return serviceView(deleted);
  },
});
