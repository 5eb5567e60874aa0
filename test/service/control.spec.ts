import { describe } from 'vitest';
import { describeOnADatabase } from '../support/postgres.js';
import { admissionSuite } from './admission.js';
import { blameSuite } from './blame.js';
import { browsingSuite } from './browsing.js';
import { goingBackSuite } from './going-back.js';
import { useStemma } from './harness.js';
import { inheritanceSuite } from './inheritance.js';
import { waiverSuite } from './waivers.js';

describeOnADatabase('control', (kind) => {
  const stemma = useStemma(kind);
  describe('admission', () => admissionSuite(stemma));
  describe('blame', () => blameSuite(stemma));
  describe('browsing', () => browsingSuite(stemma));
  describe('inheritance', () => inheritanceSuite(stemma));
  goingBackSuite(stemma);
  describe('a waiver', () => waiverSuite(stemma));
});
