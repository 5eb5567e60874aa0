import { describe } from 'vitest';
import { describeOnADatabase } from '../support/postgres.js';
import { Fleet } from './fleet/support.js';
import { useStemma } from './harness.js';
import { comparisonSuite } from './tracks/comparisons.js';
import { promotionSuite } from './tracks/promotions.js';

describeOnADatabase('tracks', (kind) => {
  const fleet = new Fleet(useStemma(kind));
  describe('promotions', () => promotionSuite(fleet));
  describe('comparisons', () => comparisonSuite(fleet));
});
