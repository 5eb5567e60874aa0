/** What a site must hold after its rebase, worked out from the workload's text and not by the engine. */
import assert from 'node:assert/strict';
import { parseAllDocuments } from 'yaml';
import type { File } from '#contract/revisions.js';
import { blueprintTexts, siteEdits, type BlueprintVersion } from '../workload.js';
import { withAnySite } from './fleet.js';

const RELEASES = { v1: blueprintTexts('v1'), v2: blueprintTexts('v2') };

const MARK =
  /^ +annotations:\n +internal\.kpt\.dev\/upstream-identifier: .*\n(?! {4}\S)|^ +internal\.kpt\.dev\/upstream-identifier: .*\n/gm;

export function hasConflict(site: number): boolean {
  return site % 20 === 0;
}

function documentsOf(text: string): unknown[] {
  return parseAllDocuments(text).map((document) => document.toJS() as unknown);
}

function expectedTexts(site: number, version: BlueprintVersion): Map<string, string> {
  const texts = new Map(Object.entries(RELEASES[version]));
  for (const { file, from, to } of siteEdits(site)) {
    // In the conflict, the site's own value stands.
    const old = version === 'v2' ? from.replace('memory: 512Mi', 'memory: 768Mi') : from;
    texts.set(file, texts.get(file)?.replace(old, to) ?? '');
  }
  for (const [file, text] of texts)
    texts.set(file, text.replace(/^( {2}name| +namespace): example$/gm, `$1: site-${site}`));
  return texts;
}

/** These pairs of a held and an expected text were found equal. */
const checked = new Set<string>();

/** Throws unless every resource is the blueprint's, in the site's namespace, with the site's edits. */
export function verifySite(site: number, files: readonly File[], version: BlueprintVersion): void {
  const expected = expectedTexts(site, version);
  assert.deepEqual(files.map(({ path }) => path).sort(), [...expected.keys()].sort());
  for (const { path, content } of files) {
    if (path === 'Kptfile') assert.ok(content.includes(`ref: webapp/${version}\n`), content);
    else {
      const pair = withAnySite(site, `${content}\0${expected.get(path)}`);
      if (checked.has(pair)) continue;
      const wanted = documentsOf(expected.get(path) ?? '');
      assert.deepEqual(
        { site, path, held: documentsOf(content.replace(MARK, '')) },
        { site, path, held: wanted },
      );
      checked.add(pair);
    }
  }
}
