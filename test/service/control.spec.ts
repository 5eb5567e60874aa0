import { describe } from 'vitest';
import { describeOnBothDatabases } from '../support/postgres.js';
import { admissionSuite } from './admission.js';
import { blameSuite } from './blame.js';
import { useStemma } from './harness.js';
import { inheritanceSuite } from './inheritance.js';

describeOnBothDatabases('control', (kind) => {
  const stemma = useStemma(kind);
  describe('admission', () => admissionSuite(stemma));
  describe('blame', () => blameSuite(stemma));
  // It is long, and turns on nothing in which the databases differ.
  if (kind === 'embedded') describe('inheritance', () => inheritanceSuite(stemma));
});
