/** The small fleet is made of clones of examples/webapp. */
import assert from 'node:assert/strict';
import { blueprintTexts, siteEdits, type Texts } from '../workload.js';
import type { Fleet } from './fleet.js';
import { hasConflict, verifySite } from './verify.js';

export const WEBAPP: Fleet = {
  name: 'webapp',
  releases: { v1: blueprintTexts('v1'), v2: blueprintTexts('v2') },
  edit(site, clone) {
    const changed: Texts = {};
    for (const { file, from, to } of siteEdits(site)) {
      const text = changed[file] ?? clone[file] ?? '';
      assert(text.includes(from), `${file} doesn't hold "${from}"`);
      changed[file] = text.replace(from, to);
    }
    return changed;
  },
  hasConflict,
  keptEdits: (site, files) => siteEdits(site).map(({ file, to }) => !!files[file]?.includes(to)),
  verify: (site, files) => verifySite(site, files, 'v2'),
};
