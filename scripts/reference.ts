import type { Command } from 'commander';
import { printSchema } from 'graphql';
import { buildSchema } from '../apps/api/graphql/schema.js';
import { openApiDocument } from '../apps/api/rest/openapi.js';
import { createProgram } from '../apps/cli/program.js';

function helpSections(command: Command, name: string): string[] {
  const help = command
    .configureOutput({ getOutHelpWidth: () => 100, getOutHasColors: () => false })
    .helpInformation();
  const isGroup = command.parent !== null && command.commands.length > 0;
  return [
    ...(isGroup ? [] : [`## ${name}\n\n\`\`\`text\n${help}\`\`\`\n`]),
    ...command.commands.flatMap((child) => helpSections(child, `${name} ${child.name()}`)),
  ];
}

/** What docs/reference holds, by file name. */
export async function referenceFiles(): Promise<Record<string, string>> {
  const notice = 'Written by `npm run reference`.';
  const commands = helpSections(await createProgram(), 'stemma');
  return {
    'openapi.json': `${JSON.stringify(openApiDocument(), null, 2)}\n`,
    'schema.graphql': `# ${notice}\n\n${printSchema(buildSchema())}\n`,
    'cli.md': [`# Command reference\n\n${notice}\n`, ...commands].join('\n'),
  };
}
