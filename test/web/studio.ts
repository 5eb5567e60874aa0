import { beforeAll } from 'vitest';
import { KPTFILE } from '../support/examples.js';
import { publisher, type Web } from './world.js';

export const POD = `apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  priority: 1
  hostname: first
  initContainers:
    - {name: migrate, image: migrate}
    - {name: warm, image: warm}
  containers:
    - name: web
      image: web
      args:
        - --port=80
        - --debug
        - --quiet
  volumes:
    - name: keys
      secret:
        secretName: keys
        defaultMode: 0644
`;

export const podFiles = (content = POD) => [KPTFILE, { path: 'pod.yaml', content }];

/** A repository in which an editor works in the browser, while the admin writes through the API. */
export function useStudio({ server, visit }: Web, repository: string) {
  const editor = `${repository}-editor`;
  let token = '';
  beforeAll(async () => {
    const { client } = server;
    await client.call('createRepository', { name: repository });
    await client.call('createUser', { name: editor });
    await client.call('createGrant', { user: editor, role: 'editor', repository });
    token = (await client.call('createToken', { name: 'web', user: editor })).secret ?? '';
  });
  const fileOf = async (id: string, path = 'pod.yaml') =>
    (await server.client.call('getFiles', { id })).files.find((file) => file.path === path);
  const textOf = async (id: string, path?: string) => (await fileOf(id, path))?.content ?? '';
  return {
    editor,
    fileOf,
    textOf,
    publish: (name: string, source: object) => publisher(server)(`${repository}/${name}`, source),
    draft: (name: string, source: object) =>
      server.client.call('createRevision', { repository, package: name, ...source }),
    async change(id: string, edit: (text: string) => string, path = 'pod.yaml') {
      const { version } = await server.client.call('getRevision', { id });
      const files = [{ path, content: edit(await textOf(id, path)) }];
      return server.client.call('patchFiles', { id, version, files });
    },
    async open(address: string) {
      const visitor = await visit({ viewport: { width: 1366, height: 1200 } });
      await visitor.signIn(token, address);
      return visitor;
    },
  };
}
