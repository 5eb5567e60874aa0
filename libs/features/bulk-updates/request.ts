/** Whatever is wrong with a request is refused here, before an update exists. */
import type { BulkRequest } from '#contract/bulk-updates.js';
import { ExpressionError } from '#core/cel/errors.js';
import { parsePath } from '#core/fields/path.js';
import { textOfPin } from '#core/fleet/image-pins.js';
import { placeOfSet } from '#core/fleet/masks.js';
import { versionOf } from '#core/lifecycle/refs.js';
import { isImageReference, parseImage } from '#core/package/image.js';
import type { Criteria } from '#core/search/criteria.js';
import type { Json } from '#core/yaml/json.js';
import type { Db } from '#kernel/db.js';
import { checkNesting, invalidInput, refuseMask } from '#platform/input.js';
import { getPublished } from '#revisions/lookups/lookup.js';
import { requirementsOf } from '#revisions/lookups/package-filter.js';
import { getCarriedChange } from '#revisions/writes/carried-change.js';
import { newWorkspace } from '#revisions/writes/drafts.js';
import { readFunctionCall } from '../functions/call.js';
import { criteriaOf } from '../search/criteria.js';
import { checkGateRule } from './gate.js';
import type { TargetOperation, UpdateSettings } from './values.js';

type RequestedOperations = Required<BulkRequest['operation']>;

interface TitledOperation {
  readonly operation: TargetOperation;
  readonly title: string;
}

function requireOne(path: string, choices: Record<string, unknown>): void {
  if (Object.values(choices).filter((each) => each !== undefined).length === 1) return;
  throw invalidInput(path, `give exactly one of ${Object.keys(choices).join(', ')}`);
}

async function checkTest(path: string, source: string | undefined): Promise<void> {
  if (source === undefined) return;
  const { packageTest } = await import('#core/cel/package-test.js');
  try {
    packageTest(source);
  } catch (error) {
    throw error instanceof ExpressionError ? invalidInput(path, error.message) : error;
  }
}

function checkReference(path: string, image: string | undefined): void {
  if (image === undefined || isImageReference(image)) return;
  throw invalidInput(path, `${JSON.stringify(image)} is not an image reference`);
}

async function readRebase(
  db: Db,
  { to, onConflict, strategy }: RequestedOperations['rebase'],
  select: BulkRequest['select'],
): Promise<TitledOperation> {
  const target = to === undefined ? undefined : await getPublished(db, to);
  const mayAdopt = select.upstream !== undefined || select.names !== undefined;
  return {
    operation: { kind: 'rebase', to: target?.id ?? null, onConflict, strategy, mayAdopt },
    // The title goes on each proposal, whose readers may have no access to the upstream.
    title: `Rebase onto ${target ? `upstream ${versionOf(target)}` : 'the latest upstream'}`,
  };
}

async function readCarry(
  db: Db,
  { onConflict, ...refs }: RequestedOperations['carry'],
): Promise<TitledOperation> {
  const { from, to } = await getCarriedChange(db, refs);
  return {
    operation: { kind: 'carry', from: from.id, to: to.id, onConflict },
    // Its readers may have no access to the source.
    title: `Carry the change from ${versionOf(from)} to ${versionOf(to)}`,
  };
}

function readSet(
  { select, path, value, remove }: RequestedOperations['set'],
  within?: Criteria,
): TitledOperation {
  requireOne('operation.set', { value, remove: remove || undefined });
  const states = (part: string | object): boolean => Object.keys(part).length > 0;
  if (!within && !Object.values(select).some(states)) {
    throw invalidInput('operation.set.select', 'must say which resources to change');
  }
  parsePath(path);
  refuseMask('operation.set.value', value, placeOfSet({ select, path }));
  return {
    operation: { kind: 'set', edit: { select, path, value: value as Json | undefined, within } },
    title: `${remove ? 'Remove' : 'Set'} ${path}`,
  };
}

function readImage(image: RequestedOperations['image'], within?: Criteria): TitledOperation {
  const { name, tag, digest } = image;
  checkReference('operation.image.name', name);
  if (parseImage(name).name !== name)
    throw invalidInput(
      'operation.image.name',
      'takes no tag or digest, which have their own fields',
    );
  if (!tag && !digest) throw invalidInput('operation.image', 'needs a tag or a digest');
  for (const field of ['tag', 'digest'] as const) {
    const reference = name + textOfPin({ [field]: image[field] });
    if (!isImageReference(reference) || parseImage(reference)[field] !== image[field])
      throw invalidInput(`operation.image.${field}`, `is not a valid ${field}`);
  }
  return {
    operation: { kind: 'image', update: { ...image, within } },
    title: `Move to ${name}${textOfPin(image)}`,
  };
}

function readFunctionImage(move: RequestedOperations['functionImage']): TitledOperation {
  checkReference('operation.functionImage.from', move.from);
  checkReference('operation.functionImage.to', move.to);
  const { tag, digest } = parseImage(move.to);
  if (!tag && !digest) throw invalidInput('operation.functionImage.to', 'needs a tag or a digest');
  return { operation: { kind: 'functionImage', move }, title: `Move to ${move.to}` };
}

function readFunction(input: RequestedOperations['function'], within?: Criteria): TitledOperation {
  const call = { ...readFunctionCall(input), within };
  refuseMask('operation.function', [input.config, input.configMap], { isSecret: true });
  return { operation: { kind: 'function', call }, title: `Run ${call.image}` };
}

async function readOperation(
  db: Db,
  request: BulkRequest,
  hits?: Criteria,
): Promise<TitledOperation> {
  const { rebase, carry, function: call, set, image, functionImage } = request.operation;
  requireOne('operation', { rebase, carry, function: call, set, image, functionImage });
  checkNesting('operation', request.operation);
  if (carry) return readCarry(db, carry);
  if (set) return readSet(set, hits);
  if (call) return readFunction(call, hits);
  if (image) return readImage(image, hits);
  if (functionImage) return readFunctionImage(functionImage);
  return readRebase(db, rebase ?? {}, request.select);
}

export async function readCriteria({
  resources,
}: BulkRequest['select']): Promise<Criteria | undefined> {
  if (!resources) return undefined;
  if (Object.values(resources).some(Boolean)) return criteriaOf(resources, 'select.resources.');
  throw invalidInput('select.resources', 'must say which resources to find');
}

export async function readRequest(
  db: Db,
  request: BulkRequest,
  hits?: Criteria,
): Promise<UpdateSettings> {
  const { until, workspace = newWorkspace('bulk'), expect, waves = [] } = request;
  const { names, ...select } = request.select;
  if (!Object.values(request.select).some(Boolean)) {
    throw invalidInput(
      'select',
      'give a repository, labelSelector, upstream, names, where or resources',
    );
  }
  waves.forEach(({ labelSelector, count, percent, gate }, index) => {
    requireOne(`waves.${index}`, { labelSelector, count, percent });
    requirementsOf(labelSelector ?? '', `waves.${index}.labelSelector`);
    checkGateRule(`waves.${index}.gate`, gate);
  });
  await checkTest('select.where', select.where);
  await checkTest('expect', expect);
  const { operation, title } = await readOperation(db, request, hits);
  return {
    // The names are left out, because each reader may see only some of the targets.
    asked: { select: { ...select, named: names?.length }, operation: request.operation },
    operation,
    cascade: request.operation.rebase?.cascade ?? false,
    title: request.title ?? [...title].slice(0, 200).join(''),
    until,
    workspace,
    expect: expect ?? null,
    waves,
    undoes: null,
  };
}
