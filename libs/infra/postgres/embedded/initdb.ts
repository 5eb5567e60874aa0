/** A program: makes a database in the folder that its argument names. */
import { PGlite } from '@electric-sql/pglite';

const backend = await PGlite.create(process.argv[2], {
  // PostgreSQL's 128 MB would all be resident, and only repeat the system's file cache.
  initDbStartParams: ['--no-sync', '--set', 'shared_buffers=32MB'],
});
await backend.close();
