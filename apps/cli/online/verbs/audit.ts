import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { auditExport } from '#contract/activity.js';
import { fieldsOf } from '#contract/reflection/field.js';
import { dataText, formatOf } from '../../output.js';
import { commandAt } from '../arguments.js';
import { flagsFor, readFlags } from '../generated/flags.js';
import { online } from '../session.js';

export function addAuditExportCommand(program: Command): void {
  const command = commandAt(program, ['audit', 'export']).description(auditExport.summary);
  const flags = flagsFor(fieldsOf(auditExport.input, 'input'));
  for (const option of flags.flatMap(({ options }) => options)) command.addOption(option);
  command.action(
    online(async (client) => {
      const input = { ...(await readFlags(flags, command.opts())), limit: 1000 };
      async function* lines(): AsyncGenerator<string> {
        for await (const record of client.items('listAuditRecords', input)) {
          yield dataText(formatOf(command), record, true);
        }
      }
      await pipeline(lines, process.stdout, { end: false });
    }),
  );
}
