import { Option, type Command } from 'commander';

/** Gives `-o` to a command and to all below it, so that it may stand anywhere on the line. */
export function acceptOutputOption(command: Command): void {
  command.addOption(new Option('-o, --output <format>', 'how to print').choices(['text', 'json']));
  command.commands.forEach(acceptOutputOption);
}

export function wantsJson(command: Command): boolean {
  return command.optsWithGlobals().output === 'json';
}

/** Prints a command's result: `value` under `-o json`, else the lines made for people. */
export function print(command: Command, value: unknown, lines: () => readonly string[]): void {
  if (wantsJson(command)) printJson(value);
  else printLines(lines());
}

export function printJson(value: unknown, indentation = 2): void {
  // JSON.stringify escapes the C0 controls, and leaves the others that a terminal obeys.
  const text = JSON.stringify(value, null, indentation).replace(
    /[\u007f-\u009f\p{Bidi_Control}]/gu,
    escapeCharacter,
  );
  process.stdout.write(`${text}\n`);
}

export function printLines(
  lines: readonly string[],
  stream: NodeJS.WritableStream = process.stdout,
): void {
  if (lines.length > 0) stream.write(`${lines.map(terminalSafe).join('\n')}\n`);
}

function escapeCharacter(character: string): string {
  if (character === '\n') return '\\n';
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** One line that can't move the cursor, change colours or reorder itself. Tabs stay. */
export function terminalSafe(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}]/gu, escapeCharacter);
}

/** Lines whose cells stand in columns. A heading is simply the first row. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map((cell) => terminalSafe(cell).replaceAll('\t', ' ')));
  const widths: number[] = [];
  for (const row of cells) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  }
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
