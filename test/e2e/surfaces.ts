import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import type { Revision } from '#contract/revisions.js';
import { textFiles, type TextFile } from '../support/examples.js';
import type { TestServer } from '../support/server.js';

/** The steps of the story, as one surface spells them. */
export interface Surface {
  createRepository(name: string, deployment: boolean): Promise<unknown>;
  push(repository: string, name: string, folder: string): Promise<Revision>;
  clone(repository: string, name: string, upstream: string): Promise<Revision>;
  rebase(repository: string, name: string, to: string): Promise<Revision>;
  get(ref: string): Promise<Revision>;
  files(ref: string): Promise<TextFile[]>;
  edit(draft: Revision, file: TextFile): Promise<Revision>;
  accept(draft: Revision): Promise<Revision>;
  propose(draft: Revision): Promise<Revision>;
  approve(proposal: Revision): Promise<Revision>;
  downstreams(ref: string): Promise<Revision[]>;
}

function rest(server: TestServer): Surface {
  const send = async (method: string, route: string, input?: object) => {
    const { status, body } = await server.rest(method, route, input);
    expect([200, 201], JSON.stringify(body)).toContain(status);
    return body;
  };
  const at = (ref: string) => `/revisions/${encodeURIComponent(ref)}`;
  const create = (repository: string, name: string, source: object) =>
    send('POST', '/revisions', { repository, package: name, ...source });
  return {
    createRepository: (name, deployment) => send('POST', '/repositories', { name, deployment }),
    push: (repository, name, folder) => create(repository, name, { files: textFiles(folder) }),
    clone: (repository, name, upstream) => create(repository, name, { clone: { upstream } }),
    rebase: (repository, name, to) => create(repository, name, { rebase: { to } }),
    get: (ref) => send('GET', at(ref)),
    files: async (ref) => (await send('GET', `${at(ref)}/files`)).files,
    edit: ({ ref, version }, file) => send('PATCH', `${at(ref)}/files`, { version, files: [file] }),
    accept: ({ id }) => send('POST', `${at(id)}/accept-conflicts`),
    propose: ({ id }) => send('POST', `${at(id)}/propose`),
    approve: ({ id, digest }) => send('POST', `${at(id)}/approve`, { digest }),
    downstreams: async (ref) => (await send('GET', `${at(ref)}/downstreams`)).items,
  };
}

function graphql(server: TestServer): Surface {
  const revision = `{ id ref lifecycle version digest commit upstream { ref } render { status }
    conflicts { file resource path base upstream local resolution } }`;
  const run = async (query: string, variables: object) => {
    const { body } = await server.graphql(query, variables);
    expect(body.errors, JSON.stringify(body.errors)).toBeUndefined();
    return body.data.result;
  };
  const create = (repository: string, name: string, source: object) =>
    run(
      `mutation ($repository: String!, $name: String!, $files: [FileInput!], $clone: CloneSourceInput, $rebase: RebaseSourceInput) {
        result: createRevision(repository: $repository, package: $name, files: $files, clone: $clone, rebase: $rebase) ${revision}
      }`,
      { repository, name, files: null, ...source },
    );
  const byId = (kind: string, field: string, id: string, selection = revision) =>
    run(`${kind} ($id: String!) { result: ${field}(id: $id) ${selection} }`, { id });
  return {
    createRepository: (name, deployment) =>
      run(
        `mutation { result: createRepository(name: "${name}", deployment: ${deployment}) { name } }`,
        {},
      ),
    push: (repository, name, folder) => create(repository, name, { files: textFiles(folder) }),
    clone: (repository, name, upstream) => create(repository, name, { clone: { upstream } }),
    rebase: (repository, name, to) => create(repository, name, { rebase: { to, base: null } }),
    get: (ref) => byId('query', 'getRevision', ref),
    files: async (ref) =>
      (await byId('query', 'getFiles', ref, '{ files { path content } }')).files,
    edit: ({ id, version }, file) =>
      run(
        `mutation ($id: String!, $version: Int!, $file: FileInput!) {
          result: patchFiles(id: $id, version: $version, files: [$file]) ${revision}
        }`,
        { id, version, file },
      ),
    accept: ({ id }) => byId('mutation', 'acceptConflicts', id),
    propose: ({ id }) => byId('mutation', 'proposeRevision', id),
    approve: ({ id, digest }) =>
      run(`mutation { result: approveRevision(id: "${id}", digest: "${digest}") ${revision} }`, {}),
    downstreams: async (ref) =>
      (await byId('query', 'listDownstreams', ref, '{ items { ref } }')).items,
  };
}

function cli(server: TestServer): Surface {
  const folder = () => path.join(server.folder, 'site');
  return {
    createRepository: (name, deployment) =>
      server.cliJson('repo', 'create', name, deployment ? '--deployment' : '--no-deployment'),
    push: (repository, name, from) =>
      server.cliJson('push', from, `${repository}/${name}`, '--no-write-back'),
    clone: (repository, name, upstream) =>
      server.cliJson('clone', upstream, `${repository}/${name}`),
    rebase: async (repository, name, to) =>
      (await server.cliJson('rebase', `${repository}/${name}`, '--to', to)).revision,
    get: (ref) => server.cliJson('revision', 'get', ref),
    files: (ref) => server.cliJson('pull', ref, folder()).then(() => textFiles(folder())),
    edit: (_draft, file) => {
      writeFileSync(path.join(folder(), file.path), file.content);
      return server.cliJson('push', folder());
    },
    accept: ({ ref }) => server.cliJson('revision', 'accept-conflicts', ref),
    propose: ({ ref }) => server.cliJson('propose', ref),
    approve: ({ ref }) => server.cliJson('approve', ref),
    downstreams: async (ref) => (await server.cliJson('lineage', ref)).downstreams,
  };
}

export const SURFACES = { rest, graphql, cli };
