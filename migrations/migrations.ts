import { CreateSchema1798156800000 } from './1798156800000-create-schema.js';

/** A migration that has been released never changes: add another. */
export const MIGRATIONS = [CreateSchema1798156800000];
