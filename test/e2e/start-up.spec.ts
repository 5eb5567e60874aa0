import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';

describe('start-up', () => {
  const data = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;
  const hook = `import { writeSync } from 'node:fs';
    export function load(url, context, next) { writeSync(1, 'loaded ' + url + '\\n'); return next(url); }`;
  const spy = data(
    `import { register } from 'node:module'; register(${JSON.stringify(data(hook))});`,
  );
  const [v1, v2] = ['examples/webapp/v1', 'examples/webapp/v2'];

  // The plain modules, since the bundle hides their names.
  it.each([
    ['--help', 'cli/help/help.js'],
    [`render ${v1} --dry-run`, 'offline/render.js'],
    [`merge --base ${v1} --upstream ${v2} --local ${v1} --dry-run`, 'offline/merge.js'],
  ])('loads no server code and no contract for %s', (line, own) => {
    const args = ['--import', spy, 'dist/apps/cli/run.js', ...line.split(' ')];
    const printed = execFileSync(process.execPath, args, { encoding: 'utf8' });
    expect(printed).toContain(own);
    const unwanted = [
      /dist\/apps\/(api|worker)\//,
      /dist\/libs\/(platform|kernel|revisions|features|server|contract(?!\/phrases)|client(?!\/never-sent))\//,
      /node_modules\/(@nestjs|typeorm|pg|fastify|zod|ignore)\//,
    ];
    const loaded = printed.split('\n');
    expect(loaded.filter((file) => unwanted.some((pattern) => pattern.test(file)))).toEqual([]);
  });
});
