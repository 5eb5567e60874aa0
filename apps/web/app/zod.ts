// Stands for `zod` in the bundle. Left alone, Zod tries `new Function` at its first schema, and the
// browser reports that the content security policy refused it.
import { config } from 'zod/v4';

config({ jitless: true });

export { z } from 'zod/v4';
