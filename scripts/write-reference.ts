import { mkdirSync, writeFileSync } from 'node:fs';
import { referenceFiles } from './reference.js';

mkdirSync('docs/reference', { recursive: true });
for (const [name, text] of Object.entries(await referenceFiles())) {
  writeFileSync(`docs/reference/${name}`, text);
}
