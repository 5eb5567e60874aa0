import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { referenceFiles } from '../scripts/reference.js';

const files = await referenceFiles();

it.each(Object.keys(files))('docs/reference/%s is current', (name) => {
  expect(readFileSync(`docs/reference/${name}`, 'utf8'), 'run `npm run reference`').toBe(
    files[name],
  );
});

it('has no OpenAPI reference that leads nowhere', () => {
  const text = files['openapi.json']!;
  const targets = [...text.matchAll(/"\$ref": "#\/([^"]+)"/g)].map(([, target]) =>
    target!.split('/'),
  );
  expect(targets.length).toBeGreaterThan(0);
  const document = JSON.parse(text);
  for (const target of targets) expect(document).toHaveProperty(target);
});
