import { createRequire } from 'node:module';
import type { Command } from 'commander';
import { addServerCommands } from '../server/commands.js';
import { addOperationCommands } from './generated/commands.js';
import { addAuditExportCommand } from './verbs/audit.js';
import { addBlameCommands } from './verbs/blame.js';
import { addBrowseCommands } from './verbs/browse.js';
import { addBulkCommands } from './verbs/bulk.js';
import { addCloneCommand } from './verbs/clone.js';
import { addPullCommand } from './verbs/pull.js';
import { addPushCommand } from './verbs/push.js';
import { addRebaseCommand } from './verbs/rebase.js';
import { addReviewCommands } from './verbs/review.js';
import { addSearchCommand } from './verbs/search.js';
import { addVariantCommands } from './verbs/variants.js';
import { addWatchCommand } from './verbs/watch.js';

export function addOnlineCommands(program: Command): void {
  const { version } = createRequire(import.meta.url)('stemma/package.json') as { version: string };
  program.version(version);
  program.commandsGroup('Running the service:');
  addServerCommands(program);
  program.commandsGroup('Daily work, at STEMMA_URL with STEMMA_TOKEN:');
  addPushCommand(program);
  addPullCommand(program);
  addCloneCommand(program);
  addRebaseCommand(program);
  addReviewCommands(program);
  addBulkCommands(program);
  addBrowseCommands(program);
  addBlameCommands(program);
  addSearchCommand(program);
  addWatchCommand(program);
  program.commandsGroup('Every operation of the API:');
  addAuditExportCommand(program);
  addVariantCommands(program);
  addOperationCommands(program);
  program.commandsGroup('Help:').helpCommand(true);
}
