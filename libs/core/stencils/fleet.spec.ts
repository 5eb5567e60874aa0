import { expect, test, vi } from 'vitest';
import { fleetCase } from '../../../test/support/fleet-cases.js';
import { textsOf, treeOf } from '../../../test/support/packages.js';
import { randomFrom } from '../../../test/support/random.js';
import { IS_THOROUGH } from '../../../test/support/thorough.js';
import { signed } from '../blame/origins.js';
import { builtInFunctions } from '../functions/built-in.js';
import { engineTasks } from '../revision/engine.js';
import { allTasks } from '../tasks.js';

const FLEETS = Number(process.env.FLEETS ?? (IS_THOROUGH ? 200 : 12));
const SITES = 12;
const NO_DEFINITIONS = [];
const pointer = (ref) => ({ repo: 'https://example.com/b.git', directory: 'b', ref, commit: 'c0' });

/** A second copy of the engine, which parses each file whole and is given fresh files for each site. */
async function unsharingMerge() {
  vi.resetModules();
  vi.doMock('../yaml/blocks.js', async (original) => ({
    ...(await original()),
    SMALLEST_SPLIT_FILE: Infinity,
  }));
  const { fullMerge } = await import('../tasks.js');
  const { engineTasks: tasksOf } = await import('../revision/engine.js');
  return fullMerge(tasksOf((await import('../functions/built-in.js')).builtInFunctions));
}

const engine = engineTasks(builtInFunctions);

/** Gives nothing for a site whose edits are refused. One that doesn't render is still a site. */
async function siteOf(base, { name, edits }, index) {
  const setting = { ancestors: [base], definitions: NO_DEFINITIONS };
  const sign = (blame, by) => signed(blame, { by, at: `day ${index}`, revision: `r${index}` });
  try {
    const place = { package: name, deployment: true, context: {} };
    const clone = await engine.clone({
      ...setting,
      ...place,
      upstream: base,
      pointer: pointer('v1'),
    });
    const texts = textsOf(clone.files);
    for (const [file, from, to] of edits) texts[file] = texts[file].replace(from, to);
    const priors = [{ files: clone.files, blame: sign(clone.blame, 'cloner') }];
    const { files, blame } = await engine.write({
      ...setting,
      files: treeOf(texts),
      previous: clone.files,
      priors,
    });
    return { name, texts: textsOf(files), blame: sign(blame, `editor ${index}`) };
  } catch (error) {
    if (error.results) return undefined;
    throw error;
  }
}

async function resultOf(merge, [base, upstream], { name, texts, blame }) {
  const local = treeOf(texts);
  const { files, ...reports } = await merge({
    mode: 'rebase',
    base,
    upstream,
    local,
    baseline: local,
    ancestors: [upstream],
    definitions: NO_DEFINITIONS,
    priors: [{ files: local, blame, formerUpstream: 'first' }],
    pointer: pointer('v2'),
    onConflict: 'local',
    review: { package: `edge/${name}` },
  });
  return { files: textsOf(files), ...reports };
}

test('sites that share work get the bytes, conflicts, reports, blame and groups of the full path', async () => {
  const inFull = await unsharingMerge();
  const merge = vi.fn(engine.merge);
  const tasks = allTasks({ ...engine, merge });
  let [compared, filledIn] = [0, 0];
  for (let seed = 1; seed <= FLEETS; seed++) {
    const { base, upstream, sites } = fleetCase(randomFrom(seed), SITES);
    const shared = [base, upstream].map(treeOf);
    for (const [index, each] of sites.entries()) {
      const site = await siteOf(shared[0], each, index);
      if (!site) continue;
      merge.mockClear();
      const result = await resultOf(tasks.merge, shared, site);
      const wanted = await resultOf(inFull, [base, upstream].map(treeOf), site);
      expect(result, `seed ${seed}, ${JSON.stringify(each)}`).toEqual(wanted);
      compared++;
      if (merge.mock.calls.length === 0) filledIn++;
    }
  }
  if (process.env.FLEETS) console.log({ compared, filledIn });
  expect(compared).toBeGreaterThan(FLEETS * SITES * 0.7);
  expect(filledIn).toBeGreaterThan(compared / 10);
}, 3_600_000);
