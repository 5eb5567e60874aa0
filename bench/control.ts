/** What policy and blame add to the engine's write of a fleet site. */
import { signed } from '#core/blame/origins.js';
import { builtInFunctions as functions } from '#core/functions/built-in.js';
import { checkTree, type FileTree } from '#core/package/files.js';
import { readPackage, writePackage } from '#core/package/package.js';
import { schemasOf } from '#core/package/schemas.js';
import { renderPackage } from '#core/pipeline/render.js';
import { changedPaths } from '#core/revision/changed-paths.js';
import { engineTasks } from '#core/revision/engine.js';
import { requireDecodable } from '#core/revision/kptfiles.js';
import type { Rendered } from '#core/revision/tasks.js';
import { validateResources } from '#core/revision/validate.js';
import { median } from './support/timing.js';
import { blueprintTexts, siteEdits, treeOf, unparsed } from './workload.js';

const LIMIT = 1.5;
const [WARM_UP, SITES] = [300, 1000];
const engine = engineTasks(functions);

function cloneOf(upstream: FileTree, site: number): Promise<Rendered> {
  const pointer = {
    repo: 'https://example.com/b.git',
    directory: 'webapp',
    ref: 'v1',
    commit: '0',
  };
  const place = { package: `site-${site}`, deployment: true, context: {} };
  return engine.clone({ upstream, ancestors: [upstream], definitions: [], pointer, ...place });
}

function edited(files: FileTree, site: number): FileTree {
  const texts: Record<string, string> = {};
  for (const { file, from, to } of siteEdits(site)) {
    texts[file] = (texts[file] ?? new TextDecoder().decode(files.get(file)?.bytes)).replace(
      from,
      to,
    );
  }
  return new Map([...files, ...treeOf(texts)]);
}

type Write = (files: FileTree, previous: FileTree, clone: Rendered) => Promise<boolean>;

/** All that a write does besides: check the paths, parse, render, print, validate, compare with the parent. */
const plainWrite: Write = async (files, previous) => {
  checkTree(files);
  const pkg = requireDecodable(readPackage(files));
  const schemas = schemasOf([pkg]);
  const outcome = await renderPackage(pkg, { functions, schemas });
  const tree = writePackage(outcome.package);
  checkTree(tree);
  const written = readPackage(tree);
  const { places } = changedPaths(readPackage(previous), written, schemas);
  const findings = validateResources(written.resources, schemas);
  const isValid = findings.every(({ severity }) => severity !== 'error');
  return outcome.status === 'Succeeded' && isValid && places.length > 0;
};

const blueprint = treeOf(blueprintTexts('v1'));
const unruled = new Map([...blueprint].filter(([path]) => path !== 'policy.yaml'));

const governedWrite: Write = async (files, previous, clone) => {
  const blame = signed(clone.blame, { by: 'operator', at: '', revision: '' });
  const setting = { ancestors: [blueprint], definitions: [], priors: [{ files: previous, blame }] };
  const { render } = await engine.write({ ...setting, files, previous, baseline: previous });
  return render.status === 'Succeeded' && render.changedPaths.places.length > 0;
};

async function time(
  write: Write,
  upstream: FileTree,
  site: number,
  isCold: boolean,
): Promise<number> {
  const clone = await cloneOf(upstream, site);
  const previous = isCold ? unparsed(clone.files) : clone.files;
  const files = edited(previous, site);
  const start = performance.now();
  if (!(await write(files, previous, clone))) throw new Error(`the write of site ${site} failed`);
  return performance.now() - start;
}

const rows: Record<string, object> = {};
for (const isCold of [true, false]) {
  const [plain, governed]: [number[], number[]] = [[], []];
  // Turn about, so that the machine's other work weighs on both alike.
  for (let site = 0; site < WARM_UP + SITES; site++) {
    plain.push(await time(plainWrite, unruled, site, isCold));
    governed.push(await time(governedWrite, blueprint, site, isCold));
  }
  const [without, withBoth] = [median(plain.slice(WARM_UP)), median(governed.slice(WARM_UP))];
  if (withBoth / without > LIMIT) process.exitCode = 1;
  rows[isCold ? 'a thread new to the draft' : 'a thread that has parsed it'] = {
    'without (ms)': Number(without.toPrecision(3)),
    'with policy and blame (ms)': Number(withBoth.toPrecision(3)),
    ratio: Number((withBoth / without).toFixed(2)),
    limit: LIMIT,
  };
}
console.table(rows);
