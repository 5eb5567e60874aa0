import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { stringify } from 'yaml';

export type ChartFiles = Record<string, string>;

export async function chartArchive(name: string, version: string, files: ChartFiles) {
  const archive = pack();
  const all = { 'Chart.yaml': stringify({ apiVersion: 'v2', name, version }), ...files };
  for (const [file, text] of Object.entries(all)) archive.entry({ name: `${name}/${file}` }, text);
  archive.finalize();
  return gzipSync(await buffer(archive));
}

/** A small chart with a CRD, hooks, and resources that name no namespace. */
export function webChart(more: ChartFiles = {}, port = 80): ChartFiles {
  return {
    'values.yaml': 'replicas: 1\n',
    'crds/widget.yaml': stringify({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'widgets.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Cluster',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            schema: { openAPIV3Schema: { type: 'object' } },
          },
        ],
      },
    }),
    'templates/widget.yaml': 'apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: web\n',
    'templates/test.yaml': `apiVersion: v1
kind: Pod
metadata:
  name: probe
  annotations: {helm.sh/hook: test}
`,
    'templates/deployment.yaml': `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    chart: web-{{ .Chart.Version }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: example.com/web:{{ .Chart.Version }}
          ports:
            - containerPort: ${port}
          env:
            - name: MODE
              value: plain
`,
    ...more,
  };
}

/** A chart repository on loopback. */
export class ChartHost {
  url = '';
  /** Each request's path, and whether it carried a credential. */
  readonly requests: { path: string; authorization?: string }[] = [];
  /** It may answer in the host's place, and says whether it has. */
  intercept?: (request: IncomingMessage, response: ServerResponse) => unknown;
  private readonly entries: Record<string, object[]> = {};
  private readonly archives = new Map<string, Buffer>();
  private readonly server = createServer((request, response) => {
    const { url: path = '', headers } = request;
    this.requests.push({ path, authorization: headers.authorization });
    if (this.intercept?.(request, response)) return;
    const index = () =>
      stringify({ apiVersion: 'v1', entries: this.entries }, { indentSeq: false });
    const body = path === '/index.yaml' ? index() : this.archives.get(path);
    response.writeHead(body ? 200 : 404).end(body);
  });

  async start(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  async release(name: string, version: string, files: ChartFiles, entry = {}): Promise<void> {
    const [archive, file] = [await chartArchive(name, version, files), `${name}-${version}.tgz`];
    this.archives.set(`/${file}`, archive);
    const digest = createHash('sha256').update(archive).digest('hex');
    const created = new Date().toISOString();
    const listed = {
      annotations: { version: 'none' },
      created,
      digest,
      name,
      urls: [file],
      version,
    };
    (this.entries[name] ??= []).unshift({ ...listed, ...entry });
  }

  downloadsOf(name: string): number {
    return this.requests.filter(({ path }) => path.startsWith(`/${name}-`)).length;
  }
}
