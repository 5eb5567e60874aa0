/** What was typed for a clone is refused at once, since a draft would have taken the package's name. */
import type { Finding } from '#contract/common.js';
import { ProblemError } from '#contract/errors.js';
import { formatPath } from '#core/fields/path.js';
import { baseName } from '#core/package/files.js';
import type { Contents } from '#platform/contents/manifest.js';
import { diffManifests } from './diff.js';
import type { DraftContent } from './drafts.js';
import type { Plan } from './plan.js';
import type { TaskContext } from './tasks.js';

const NAMESPACE = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

/** An input that is left out may still be filled in later. */
function inputFaults(given: Readonly<Record<string, string>>, { render }: DraftContent): Finding[] {
  return Object.keys(given).flatMap((key) =>
    render.blockers
      .filter(({ code, path }) => code === 'INVALID_CONTEXT' && path === formatPath(['data', key]))
      .map(({ severity, message }) => ({ severity, message, path: `clone.context.${key}` })),
  );
}

/** Any name will do where no function makes a namespace of it. */
async function nameFaults(
  context: TaskContext,
  [path, name]: readonly [path: string, name: string | undefined],
  { manifest }: DraftContent,
  contents: Contents,
): Promise<Finding[]> {
  if (!name || NAMESPACE.test(name)) return [];
  const files = await diffManifests(context, { before: [], after: manifest }, {}, contents);
  const isNamespace = files
    .flatMap(({ resources }) => resources)
    .some(({ resource }) => resource === `Namespace/${name}` || resource.includes(`/${name}/`));
  const message = `${name} becomes the namespace of the copy's resources, so it must be at most 63 lower-case letters, digits and inner "-"`;
  return isNamespace ? [{ severity: 'error', path, message }] : [];
}

export async function cloneRefusal(
  context: TaskContext,
  { task }: Plan,
  draft: DraftContent,
  contents: Contents,
): Promise<ProblemError | undefined> {
  if (task.name !== 'clone') return undefined;
  const { deployment, package: path, context: given } = task.values;
  const named = deployment
    ? (['package', baseName(path)] as const)
    : (['clone.context.name', given.name] as const);
  const faults = [
    ...(await nameFaults(context, named, draft, contents)),
    ...inputFaults(given, draft),
  ];
  const [first] = faults;
  return first && new ProblemError('INVALID_INPUT', `${first.path}: ${first.message}`, faults);
}
