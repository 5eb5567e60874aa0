import { expect, it } from 'vitest';
import { capitalized } from './text.js';

it.each([
  ['it needs 1 more approval.', 'It needs 1 more approval.'],
  ['refused.', 'Refused.'],
  ['deployment.yaml:25: it is locked', 'deployment.yaml:25: it is locked'],
  ['shops/oslo@v1 is published', 'shops/oslo@v1 is published'],
  ['set-namespace controls this field', 'set-namespace controls this field'],
  ['staging: 1 to create', 'staging: 1 to create'],
])('capitalizes a sentence, but not a name: %s', (message, shown) => {
  expect(capitalized(message)).toBe(shown);
});
