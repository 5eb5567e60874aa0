import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { textsIn } from '../support/packages.js';
import { render } from '../support/render.js';
import { scratchFolder } from '../support/scratch.js';
import type { TestServer } from '../support/server.js';
import { IS_THOROUGH } from '../support/thorough.js';

const crlf = (text: string) => text.replaceAll('\n', '\r\n');
const powerShell = (text: string) => Buffer.from(`\uFEFF${crlf(text)}`, 'utf16le');

interface Form {
  readonly save: (text: string) => string | Buffer;
  readonly extension?: string;
}

const FORMS: Record<string, Form> = {
  'UTF-16 from PowerShell': { save: powerShell },
  'CRLF with a byte order mark, and no last line break': {
    save: (text) => `\uFEFF${crlf(text.trimEnd())}`,
  },
  '.yml, with empty documents, end markers and tabs in comments': {
    save: (text) => `# é\t日本語 😀\n---\n---\n${text}...\n---\n# עברית\t\n`,
    extension: '.yml',
  },
  ...(IS_THOROUGH && {
    CRLF: { save: crlf },
    'a byte order mark': { save: (text) => `\uFEFF${text}` },
    'big-endian UTF-16': { save: (text) => powerShell(text).swap16() },
    'end markers': { save: (text) => `${text}...\n` },
  }),
};

const BINARY = Buffer.from([0, 1, 0xff, 13, 10, 0, 0x80]);

const blueprint = (version: string) => ({
  ...textsIn(`examples/webapp/${version}`),
  'empty.yaml': '',
  'données/備考.yaml': '# Nothing but a remark\n',
  'notes.txt': `${version} für alle\n\none\ntwo\n\nend\n`,
});

const LOCAL_EDITS = {
  'deployment.yaml': ['memory: 512Mi', 'memory: 2Gi'],
  'config.yaml': ['workers = 4', 'workers = 8 # größer, 更大'],
  'notes.txt': ['end', 'fin'],
};

/** A package in each form gives what the clean one gives, saved in that form. */
export function savedFilesSuite(server: TestServer) {
  let stories = 0;
  let clean;

  const nameIn = ({ extension }: Form, file: string) =>
    extension && file !== 'package-context.yaml' ? file.replace(/\.yaml$/, extension) : file;
  const bytesIn = (form: Form, file: string, text: string) =>
    Buffer.from(form.extension && file.endsWith('.txt') ? text : form.save(text));
  const filesIn = (form: Form, texts: Record<string, string>) =>
    Object.entries(texts).map(([file, text]) => ({
      path: nameIn(form, file),
      content: bytesIn(form, file, text).toString('base64'),
      encoding: 'base64' as const,
    }));
  const binary = { path: 'logo.bin', content: BINARY.toString('base64'), encoding: 'base64' };

  /** Publishes, clones, edits and rebases with a conflict. `cloned` is the clean story's clone. */
  async function story(form: Form, cloned?: Record<string, string>) {
    const { client } = server;
    const repository = `saved${stories++}`;
    const publish = async (draft) => {
      const { id } = await draft;
      await client.call('proposeRevision', { id });
      await client.call('approveRevision', { id });
    };
    const create = (name: string, source: object) =>
      client.call('createRevision', { repository, package: name, ...source });
    const release = (version: string) =>
      publish(create('web', { files: [...filesIn(form, blueprint(version)), binary] }));
    const bytesOf = async (id: string) =>
      Object.fromEntries(
        (await client.call('getFiles', { id })).files.map((file) => [
          file.path,
          Buffer.from(file.content, file.encoding),
        ]),
      );

    await client.call('createRepository', { name: repository });
    await release('v1');
    const clone = { upstream: `${repository}/web`, context: { name: 'north' } };
    const { id, version } = await create('site', { clone });
    cloned ??= Object.fromEntries(Object.entries(await bytesOf(id)).map(([k, v]) => [k, `${v}`]));
    const edited = Object.entries(LOCAL_EDITS).map(([file, [from, to]]) => [
      file,
      cloned[file].replace(from, to),
    ]);
    const files = filesIn(form, Object.fromEntries(edited));
    await publish(client.call('patchFiles', { id, version, files }));
    await release('v2');
    const draft = await create('site', { rebase: { to: `${repository}/web@v2` } });

    const diff = await client.call('diffRevision', { id: draft.id });
    const blame = await client.all('getBlame', { id: draft.id });
    const told = {
      render: draft.render.status,
      conflicts: draft.conflicts.map(({ path, local }) => [path, local]),
      diff: diff.files.map(({ file, resources, patch }) => ({
        file: file.replace('.yml', '.yaml'),
        changes: file === 'Kptfile' ? resources.length : resources,
        lines: patch?.match(/^[-+].*(image|min_version|für).*/gm),
      })),
      blame: blame.map(({ resource, fields }) => [
        resource,
        fields.map(({ path, origin }) => [path, origin.kind, origin.function]),
      ]),
    };
    return { id: draft.id, cloned, told, files: await bytesOf(draft.id) };
  }

  beforeAll(async () => {
    clean = await story({ save: (text) => text });
    expect(clean.told).toMatchObject({
      render: 'Succeeded',
      conflicts: [[expect.stringMatching(/memory$/), '2Gi']],
    });
    expect(`${clean.files['config.yaml']}`).toMatch(/namespace: north[^]*更大[^]*= 1\.3/);
    expect(`${clean.files['notes.txt']}`).toMatch(/^v2 [^]*fin/);
  });

  it.each(Object.entries(FORMS))('%s', async (_name, form) => {
    const { told, files } = await story(form, clean.cloned);
    expect(told).toEqual(clean.told);
    const { Kptfile: _, 'logo.bin': logo, ...texts } = clean.files;
    for (const [file, text] of Object.entries(texts)) {
      const expected = bytesIn(form, file, `${text}`).toString('latin1');
      expect(files[nameIn(form, file)].toString('latin1'), file).toBe(expected);
    }
    expect([logo, files['logo.bin']]).toEqual([BINARY, BINARY]);
  });

  it('keeps a folder as it was saved through `render`, `push` and `pull`', async () => {
    const [folder, pulled] = [scratchFolder(), path.join(scratchFolder(), 'pulled')];
    const texts = blueprint('v1');
    texts['package-context.yaml'] = texts['package-context.yaml'].replace('example', 'south');
    const rendered = await render(texts);
    expect(rendered.texts['config.yaml']).toContain('namespace: south');
    mkdirSync(path.join(folder, 'données'));
    for (const [file, text] of Object.entries(texts))
      writeFileSync(path.join(folder, file), powerShell(text));
    writeFileSync(path.join(folder, 'logo.bin'), BINARY);
    await server.cliJson('render', folder);
    const { id } = await server.cliJson('push', folder, 'saved0/folder');
    await server.cliJson('pull', id, pulled);
    expect(readFileSync(path.join(pulled, 'logo.bin'))).toEqual(BINARY);
    for (const [file, text] of Object.entries(rendered.texts)) {
      if (file === 'Kptfile') continue;
      expect(readFileSync(path.join(pulled, file), 'utf16le')).toBe(`\uFEFF${crlf(text)}`);
    }
  });

  it('reads the files that flags name, however they were saved', async () => {
    const file = path.join(scratchFolder(), 'steps.yaml');
    writeFileSync(file, powerShell('- image: set-labels\n  configMap: {a: é}\n'));
    const made = await server.cliJson('repo', 'create', 'flags', '--policy-mutators', `@${file}`);
    expect(made.policy.mutators).toMatchObject([{ configMap: { a: 'é' } }]);
  });
}
