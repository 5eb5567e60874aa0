import { summarizeBindings, withValues } from '../bindings/resolve.js';
import { withoutPointer } from '../blame/content.js';
import { explain } from '../blame/explain.js';
import type { Fallback } from '../blame/follow.js';
import { UPSTREAM, wholly, type Origin } from '../blame/origins.js';
import { traceBlame, type BlameInput, type Prior } from '../blame/trace.js';
import { NO_EDITS } from '../control/edits.js';
import { inheritanceFrom } from '../control/inheritance.js';
import { askedInputs } from '../control/inputs.js';
import { liftedRules } from '../control/lifted.js';
import { renderControlled, type ControlledOutcome, type Governance } from '../control/render.js';
import { memoise } from '../memoise.js';
import { checkTree, requireKptfile, type FileTree } from '../package/files.js';
import { withOverrideLines } from '../package/overrides.js';
import { readPackage, requireUnambiguous, writePackage, type Package } from '../package/package.js';
import { withRoot } from '../package/resource.js';
import type { FunctionRunner } from '../pipeline/function.js';
import { PackageSecrets } from '../secrets/package.js';
import { previewCarry, upgradeConflicts } from './carry-preview.js';
import { carrySides } from './carry-sides.js';
import { mergeInputOf, rebaseThenCarry, withParcel } from './carry.js';
import { clonePackage } from './clone.js';
import { diffTrees } from './diff.js';
import { evalOnPackage } from './eval.js';
import { finish, governanceOf } from './governance.js';
import { importedFiles, importSides } from './import.js';
import { requireDecodable } from './kptfiles.js';
import { parcelOf } from './parcel.js';
import { withKptfile } from './pointer.js';
import { withReadiness } from './readiness.js';
import { rebasePackage } from './rebase.js';
import { resolveConflicts } from './resolve.js';
import { stepFaults } from './step-faults.js';
import type {
  EngineTasks,
  Finished,
  Merged,
  MergeInput,
  Rendered,
  TaskContext,
  WriteInput,
} from './tasks.js';
import { underWaivers } from './under-waivers.js';
import { undoingWithdrawn } from './withdrawn-settings.js';
import { refusingViolations, renderWrite } from './write.js';

interface FinishedRender extends BlameInput {
  readonly governance: Governance;
  readonly outcome: ControlledOutcome;
}

async function conclude(
  setting: TaskContext,
  finished: Finished,
  work: FinishedRender,
): Promise<Rendered> {
  const { governance, outcome } = work;
  const { files, render } = await withReadiness(finished, outcome, governance, setting.baseline);
  const bindings = summarizeBindings(files, setting);
  const blame = traceBlame(work, outcome, files);
  return { files, render: bindings ? { ...render, bindings } : render, blame };
}

/** Each tree gets one object, so that blame indexes a blueprint once for a whole fleet. */
const asUpstream = memoise((files: FileTree): Prior => ({ files, blame: wholly(UPSTREAM) }));

/** What a rebase takes whole from neither side is a blend, or a default of upstream's policy. */
const asBlend: Fallback = (replaced) => replaced ?? UPSTREAM;

/** A render that failed never came to check the overrides, so they count as new. */
function previousOf({ previous, followsFailure }: WriteInput): Package | undefined {
  const pkg = previous && readPackage(previous);
  if (!pkg || !followsFailure) return pkg;
  const resources = pkg.resources.map((each) => withRoot(each, withOverrideLines(each.root, [])));
  return { ...pkg, resources };
}

const carriedFrom = (sourceId: string | undefined): Origin => ({
  kind: 'edit',
  carriedFrom: sourceId,
});

function blameSources(input: MergeInput): Pick<BlameInput, 'priors' | 'fallback'> {
  const { priors = [], mode } = input;
  if (mode === 'refresh') return { priors };
  const carried = carriedFrom(input.sourceId);
  if (mode === 'carry') return { priors, fallback: () => carried };
  return { priors: [...priors.slice(0, 1), asUpstream(input.upstream)], fallback: asBlend };
}

async function mergeOnce(input: MergeInput, functions: FunctionRunner): Promise<Merged> {
  const governance = governanceOf(input, functions);
  const { detail, conflicts, report, ...finished } = await rebasePackage(input, governance);
  const { render: outcome, merged: submitted, merges } = detail;
  const work = { governance, outcome, submitted, merges, ...blameSources(input) };
  const { files, render, blame } = await conclude(input, finished, work);
  const secrets = new PackageSecrets([input.base, input.upstream, input.local, files]);
  const told = {
    fromUpstream: secrets.flagged(report.fromUpstream),
    fromFunctions: secrets.flagged(report.fromFunctions),
    masked: secrets.flagged(report.masked),
    notes: secrets.flagged(report.notes),
  };
  return { files, render, blame, conflicts: secrets.flagged(conflicts), report: told };
}

export function engineTasks(functions: FunctionRunner): EngineTasks {
  return underWaivers({
    async write(input) {
      checkTree(input.files);
      requireKptfile(input.files);
      const read = requireUnambiguous(readPackage(input.files), input.previous, input.baseline);
      requireDecodable(read);
      const previous = previousOf(input);
      const undo = undoingWithdrawn(previous, read, input.ancestors);
      const submitted = withValues(
        undo(input.detaches ? withKptfile(read, withoutPointer) : read),
        input,
      );
      const governance = governanceOf(input, functions);
      const outcome = await renderWrite(submitted, previous && undo(previous), governance);
      const finished = finish(outcome, [input.baseline, input.ancestors[0]]);
      const priors = input.priors?.slice(0, 1) ?? [];
      return conclude(input, finished, { governance, outcome, submitted, priors });
    },

    eval(input) {
      return evalOnPackage(input, functions, (edit) => this.write(edit));
    },

    async clone(input) {
      const governance = governanceOf(input, functions);
      const submitted = withValues(clonePackage(input, governance.inheritance.inputs), input);
      const outcome = refusingViolations(await renderControlled(submitted, governance, NO_EDITS));
      const finished = finish(outcome, [input.upstream]);
      const priors = [asUpstream(input.upstream)];
      return conclude(input, finished, { governance, outcome, submitted, priors });
    },

    merge: (input) => rebaseThenCarry(input, (each) => mergeOnce(each, functions)),

    async carry(input, merge) {
      const parcel = await parcelOf(input, functions);
      return withParcel(await merge(mergeInputOf(input, parcel)), input, parcel);
    },

    async previewCarry(input) {
      const parcel = await parcelOf(input, functions);
      const planned = mergeInputOf({ ...input, onConflict: 'local' }, parcel);
      const rebased =
        planned.mode === 'rebase'
          ? await this.merge({ ...planned, carriedBefore: undefined })
          : undefined;
      const sides = carrySides({ local: rebased?.files ?? input.local }, parcel);
      const merge = { ...planned, ...sides, pointer: undefined };
      const changes = await previewCarry(input, parcel, merge, governanceOf(input, functions));
      return { changes: [...upgradeConflicts(rebased?.conflicts ?? [], parcel), ...changes] };
    },

    async import(input) {
      const imported = importedFiles(input);
      if (!input.local) return { ...(await this.write({ ...input, files: imported })), imported };
      const governance = governanceOf(input, functions);
      const { notes, ...sides } = await importSides(input, imported, input.local, governance);
      const merged = await this.merge({ ...input, ...sides, onConflict: 'local' });
      const told = new PackageSecrets([imported, merged.files]).flagged(notes);
      const report = { ...merged.report, notes: [...merged.report.notes, ...told] };
      return { ...merged, ...sides, report, imported };
    },

    async resolve(input) {
      const governance = governanceOf(input, functions);
      const resolved = await resolveConflicts(input, governance);
      const { render: outcome, submitted, conflicts } = resolved;
      requireDecodable(submitted);
      const finished = finish(outcome, [input.local, input.upstream]);
      const priors = [...(input.priors ?? [])];
      if (input.mode === 'rebase') priors.push(asUpstream(input.upstream));
      const carried = input.mode === 'carry' ? input.upstream : input.carriedAfter;
      if (carried) priors.push({ files: carried, blame: wholly(carriedFrom(input.sourceId)) });
      const rendered = await conclude(input, finished, { governance, outcome, submitted, priors });
      if (rendered.render.status === 'Succeeded') return { ...rendered, conflicts };
      return { ...rendered, conflicts, lastRendered: writePackage(resolved.previous) };
    },

    explain: async (input) => explain(input, governanceOf(input, functions)),

    inputs: ({ upstream, ancestors }) =>
      Promise.resolve().then(() => ({
        inputs: askedInputs(readPackage(upstream), inheritanceFrom(ancestors).inputs),
      })),

    stepFaults: ({ steps }) => stepFaults(steps, functions),

    diff: (input) => Promise.resolve().then(() => diffTrees(input)),

    liftedRules: ({ formerAncestors: before, ancestors }) =>
      Promise.resolve().then(() =>
        liftedRules(inheritanceFrom(before), inheritanceFrom(ancestors)),
      ),
  });
}
