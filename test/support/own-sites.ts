/** A blueprint, and sites that each have their own labels, annotation, name prefix and image mirror. */
import type { Client } from '#client/client.js';

type Call = Client['call'];

const KPTFILE = 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: shop\n';

const configMap = (name: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  mode: ${name}\n`;

const deployment = (name: string, tag: number, settings: string) => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
spec:
  replicas: ${tag}
  minReadySeconds: 5
  selector:
    matchLabels:
      app: ${name}
  template:
    metadata:
      labels:
        app: ${name}
    spec:
      containers:
        - name: app
          image: example.com/shop:${tag}.0
          envFrom:
            - configMapRef:
                name: ${settings}
          resources:
            limits:
              memory: ${tag * 128}Mi
`;

/** The second version moves the image, adds and removes resources, and changes a reference. */
function blueprint(version: 1 | 2) {
  const settings = version === 1 ? 'legacy' : 'tuning';
  const files = {
    Kptfile: KPTFILE,
    'web.yaml': deployment('web', version, settings),
    [`${settings}.yaml`]: configMap(settings).replace('mode', settings),
    ...(version === 2 && { 'worker.yaml': deployment('worker', version, settings) }),
  };
  return Object.entries(files).map(([path, content]) => ({ path, content }));
}

const pipeline = (site: number, image: string) => `pipeline:
  mutators:
    - image: set-labels:v0.2
      configMap: {team-${site}: t${site}${site % 2 ? ', tier: edge' : ''}}
    - image: set-annotations:v0.1
      configMap: {example.com/owner: owner-${site}}
    - image: ensure-name-substring:v0.2
      configMap: {prepend: s${site}-}
    - image: set-image:v0.1
      configMap: {name: example.com/shop, newName: mirror-${site}.example.com/shop${image}}
`;

/** A second name suffix comes from an overlay, with all else that one can write. */
export const overlaid = (site: number) => ({
  edits: [],
  pipeline: `pipeline:
  mutators:
    - image: ensure-name-substring:v0.2
      configMap: {append: -z${site}}
    - image: apply-overlay
      configPath: overlay.yaml
`,
  overlay: `apiVersion: fn.kpt.dev/v1alpha1
kind: ApplyOverlay
metadata:
  name: overlay
  annotations: {config.kubernetes.io/local-config: 'true'}
namespace: shop-${site}
namePrefix: s${site}-
nameSuffix: -r${site}
labels: [{pairs: {team: t${site}}, includeSelectors: true}]
commonAnnotations: {example.com/owner: owner-${site}}
images: [{name: example.com/shop, newName: mirror-${site}.example.com/shop}]
`,
});

export interface OwnSite {
  /** It takes the place of the usual one. */
  readonly pipeline?: string;
  readonly overlay?: string;
  /** These follow `newName` in the config of its `set-image`. */
  readonly image?: string;
  readonly edits: readonly (readonly [from: string, to: string])[];
}

/** Sites have no conflict, one on replicas, one on memory, or both, by turns. */
export function mixedSite(site: number): OwnSite {
  const edits: [string, string][] = [];
  if (site % 2 === 1) edits.push(['replicas: 1', `replicas: ${site + 10}`]);
  if (site % 4 >= 2) edits.push(['128Mi', `${site + 300}Mi`]);
  if (site % 3 === 0) edits.push(['minReadySeconds: 5', `minReadySeconds: ${site + 6}`]);
  return { edits };
}

/** Publishes the sites of `repository/shop`, and then its second version. */
export async function seedOwnSites(call: Call, repository: string, sites: readonly OwnSite[]) {
  const publish = async ({ id }: { id: string }) => {
    await call('proposeRevision', { id });
    return call('approveRevision', { id });
  };
  const release = async (version: 1 | 2) =>
    publish(
      await call('createRevision', { repository, package: 'shop', files: blueprint(version) }),
    );
  const { id: upstream } = await release(1);
  for (const [site, { image = '', edits, overlay, ...own }] of sites.entries()) {
    const clone = { repository, package: `site-${site}`, clone: { upstream } };
    const { id, version } = await call('createRevision', clone);
    const files = (await call('getFiles', { id })).files.flatMap(({ path, content }) => {
      if (path === 'Kptfile')
        return { path, content: content + (own.pipeline ?? pipeline(site, image)) };
      const edited = edits.reduce((text, [from, to]) => text.replace(from, to), content);
      return path === 'web.yaml' ? { path, content: edited } : [];
    });
    if (overlay) files.push({ path: 'overlay.yaml', content: overlay });
    await publish(await call('patchFiles', { id, version, files }));
  }
  await release(2);
}
