import { refusal } from '../errors.js';
import { joinPath, KPTFILE } from '../package/files.js';
import { decodeKptfile } from '../package/kptfile.js';
import type { Package } from '../package/package.js';

/** Throws `INVALID_PACKAGE`: without its pipeline, nothing can be said of a package's policy. */
export function requireDecodable(pkg: Package): Package {
  for (const folder of pkg.folders) {
    const file = joinPath(folder, KPTFILE);
    const [kptfile, extra] = pkg.resources.filter((each) => each.file === file);
    if (!kptfile || extra) {
      const message = 'a Kptfile must hold exactly one resource';
      throw refusal('INVALID_PACKAGE', [{ severity: 'error', file, message }]);
    }
    decodeKptfile(kptfile);
  }
  return pkg;
}
