import { describe } from 'vitest';
import { describeOnADatabase } from '../support/postgres.js';
import { carrySuite } from './fleet/carries.js';
import { decisionSuite } from './fleet/decisions.js';
import { groupSuite } from './fleet/groups.js';
import { operationSuite } from './fleet/operations.js';
import { previewSuite } from './fleet/previews.js';
import { scheduleSuite } from './fleet/schedule.js';
import { Fleet } from './fleet/support.js';
import { useStemma } from './harness.js';

describeOnADatabase('bulk updates', (kind) => {
  const fleet = new Fleet(useStemma(kind));
  describe('selecting and operating', () => operationSuite(fleet));
  describe('groups', () => groupSuite(fleet));
  describe('decisions', () => decisionSuite(fleet));
  previewSuite(fleet);
  describe('a carry', () => carrySuite(fleet));
  describe('scheduling', () => scheduleSuite(fleet));
});
