import { describe } from 'vitest';
import { describeOnADatabase } from '../support/postgres.js';
import { Fleet } from './fleet/support.js';
import { useStemma } from './harness.js';
import { changeSuite } from './variants/changes.js';
import { membershipSuite } from './variants/membership.js';
import { rightsSuite } from './variants/rights.js';

describeOnADatabase('variant sets', (kind) => {
  const fleet = new Fleet(useStemma(kind));
  describe('membership', () => membershipSuite(fleet));
  describe('changes', () => changeSuite(fleet));
  describe('rights', () => rightsSuite(fleet));
});
