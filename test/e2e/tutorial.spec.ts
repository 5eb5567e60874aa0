import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { CLI } from '../../bench/support/processes.js';
import { describeWith } from '../support/components.js';
import { useServer } from '../support/server.js';

/** An id, a group's key or a conflict's id: the page shows one of its own. */
const VARYING = /\b[\da-f]{8}(?:-[\da-f-]{27}|[\da-f]*)\b/g;

function stepsOf(page: string) {
  const blocks = [...page.matchAll(/```console\n([^]*?)```/g)].map(([, block]) => block!);
  return blocks
    .flatMap((block) => block.split(/^\$ /m).slice(1))
    .map((step) => {
      const [, command, shown] = /^(.*\n(?:> .*\n)*)([^]*)$/.exec(step)!;
      return { command: command!.replace(/^> /gm, '').trim(), shown: shown! };
    });
}

function patternOf(shown: string): RegExp {
  const source = shown
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replace(VARYING, (value) => `([\\da-f-]{${value.length}})`)
    .replace(/^…\n/gm, '(?:.*\\n)*');
  return new RegExp(`^${source}$`);
}

describeWith('bash', 'docs/tutorial.md', () => {
  const server = useServer('embedded', { STEMMA_PUBLIC_URL: undefined });

  it('runs as it is written, and prints what it shows', () => {
    const page = readFileSync('docs/tutorial.md', 'utf8');
    const [serve, ...steps] = stepsOf(page.replaceAll('http://127.0.0.1:7480', server.url));
    expect(serve!.command).toBe('stemma serve');
    expect(server.api!.stdout).toMatch(patternOf(serve!.shown));
    expect(steps.length).toBeGreaterThan(30);

    cpSync('examples', path.join(server.folder, 'examples'), { recursive: true });
    const env = { PATH: process.env.PATH, HOME: server.folder, NODE: process.execPath, CLI };
    const actual = new Map<string, string>();
    let cwd = server.folder;
    for (const { command, shown } of steps) {
      const typed = command.replace(VARYING, (value) => actual.get(value) ?? value);
      const script = `stemma() { "$NODE" "$CLI" "$@" 2>&1; }\n${typed}`;
      const input = command.startsWith('stemma login') ? server.token : '';
      const { stdout, status } = spawnSync('bash', ['-c', script], {
        cwd,
        env,
        input,
        encoding: 'utf8',
      });
      expect(stdout, command).toMatch(patternOf(shown));
      expect(status, command).toBe(shown.startsWith('error:') ? 1 : 0);
      const printed = patternOf(shown).exec(stdout)!.slice(1);
      shown.match(VARYING)?.forEach((value, index) => actual.set(value, printed[index]!));
      if (command.startsWith('cd ')) cwd = path.join(cwd, command.slice(3));
    }
  });
});
