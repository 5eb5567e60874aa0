/** Generates small fleets whose sites make alike edits, with values that are ordinary or treacherous. */
import { blueprintTexts } from '../../bench/workload.js';

const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('');

const definition = (extra) => `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.example.org
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                depth: {type: integer, minimum: 2}
                shards: {type: integer, maximum: 50}
                region: {type: string, pattern: '^[a-m]'}
                tier: {type: string, enum: [gold, iron, zinc]}
${lines(14, (at) => `                note${at}: {type: string, description: Note ${at}${extra}} # free\n`)}`;

const board = (name, unit) => `- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: ${name}
    namespace: example
  data:
    owner: nobody
    board.json: |
      {
${lines(30, (at) => `        "panel${at}": "rate of ${at} by ${at % 9 ? 'minute' : unit}",\n`)}        "query": "${unit === 'hour' ? 'sum' : 'max'}(up{namespace=\\"example\\"})"
      }
    rules.txt: |
      the count of all requests that reach the pods with namespace="example" by ${unit}
      x{namespace="example"}
      ${unit === 'hour' ? 'or' : 'and'} nothing
`;

/** It is large enough to be read in blocks, and holds a CRD, a List, a Secret and twin values. */
const bundle = (isNew) => `# The bundle.
---
${definition(isNew ? ' of the queue' : '')}---
apiVersion: example.org/v1
kind: Queue
metadata:
  name: jobs
  namespace: example
spec:
  depth: 10
  shards: 3
  region: central
  tier: gold
  note0: ${isNew ? 'newer' : 'older'}
---
apiVersion: v1
kind: Secret
metadata:
  name: key
  namespace: example
stringData:
  password: swordfish-tango
  url: http://web.example.svc:80
---
apiVersion: v1
kind: List
items:
${board('first', isNew ? 'hour' : 'day')}${board('second', 'day')}${isNew ? board('third', 'week') : ''}`;

/** Each has the file, the old text, and the new one with a word `W` and a number `N`. */
const EDITS = [
  ['deployment.yaml', 'replicas: 2', 'replicas: N'],
  ['deployment.yaml', 'cpu: 20m', 'cpu: Nm'],
  ['deployment.yaml', 'memory: 512Mi', 'memory: NMi'],
  ['deployment.yaml', 'containerPort: 8080', 'containerPort: N'],
  ['deployment.yaml', 'redis://cache:', 'redis://cache.W:'],
  ['deployment.yaml', 'redis://cache:', 'redis://web.W.svc:'],
  ['deployment.yaml', 'value: info', 'value: W'],
  ['deployment.yaml', 'value: info', 'value: "W"'],
  ['deployment.yaml', 'name: LOG_LEVEL', 'name: W'],
  ['deployment.yaml', '--log-format=json', '--log-format=W'],
  ['deployment.yaml', 'storefront/web:', 'W/web:'],
  ['deployment.yaml', '# sized by each site', '# sized by W'],
  ['network.yaml', 'shop.example', 'W.example'],
  ['network.yaml', 'port: 80\n', 'port: N\n'],
  ['config.yaml', 'workers = 4', 'workers = W'],
  ['config.yaml', 'data:\n', 'data:\n  W: on-call\n'],
  ['config.yaml', 'data:\n', 'data:\n  team: W\n'],
  ['rbac.yaml', '[configmaps]', '[configmaps, W]'],
  ['scaling.yaml', 'maxReplicas: 10', 'maxReplicas: N'],
  ['namespace.yaml', 'part-of: storefront', 'part-of: W'],
  ['package-context.yaml', 'data:\n', 'data:\n  zone: W\n'],
  ['Kptfile', 'part-of: storefront', 'part-of: storefront\n        team: W'],
  ['bundle.yaml', 'depth: 10', 'depth: N'],
  ['bundle.yaml', 'shards: 3', 'shards: N'],
  ['bundle.yaml', 'region: central', 'region: W'],
  ['bundle.yaml', 'tier: gold', 'tier: W'],
  ['bundle.yaml', 'note0: older', 'note0: W'],
  ['bundle.yaml', 'owner: nobody', 'owner: W'],
  ['bundle.yaml', 'rate of 4 by minute', 'rate of 4 by W'],
  ['bundle.yaml', 'rate of 9 by day', 'rate of 9 by W'],
  ['bundle.yaml', 'swordfish-tango', 'W'],
  ['bundle.yaml', '# The bundle.\n', '# The bundle.\n# It has N lines.\n\n'],
];

const ODD_WORDS =
  'default kube-edge example web web-config true y inf secrets newer older hour info drain-timeout zinc swordfish swordfish-tango-2 changed upstream conf-b2c4d5f6g7 Upper under_score 007 1e3 central third'
    .split(' ')
    .concat('a'.repeat(60));
const ODD_NUMBERS = '0 1 2 3 10 20 51 80 512 768 8080 010 99999999999'.split(' ');

/** Gives two releases, and for each site its name and its edits. */
export function fleetCase({ chance, pick }, sites) {
  const [hasBundle, hasPipeline] = [chance(0.5), chance(0.7)];
  const release = (version) => {
    const { 'policy.yaml': policy, ...texts } = blueprintTexts(version);
    if (hasBundle) texts['bundle.yaml'] = bundle(version === 'v2');
    if (hasPipeline) return { ...texts, 'policy.yaml': policy };
    return { ...texts, Kptfile: texts.Kptfile.replace(/pipeline:[^]*/, '') };
  };
  const [base, upstream] = [release('v1'), release('v2')];
  const possible = EDITS.filter(([file, from]) => base[file]?.includes(from));
  const kinds = possible.filter(() => chance(2.2 / possible.length));
  let count = 0;
  const word = (odds) =>
    chance(odds) ? pick(ODD_WORDS) : `${pick(['berlin', 'oslo'])}-${count++}`;
  const number = (odds) => (chance(odds) ? pick(ODD_NUMBERS) : String(11 + (count++ % 37)));
  const site = (_, index) => {
    // The first sites are mostly ordinary, so that the others meet a stencil.
    const odds = index < 2 ? 0.02 : 0.2;
    const name = word(odds);
    const own = kinds.filter(() => !chance(0.02));
    const edits = own.map(([file, from, to]) => {
      const filled = to.replace(/\bW\b/, () => (chance(odds / 3) ? name : word(odds)));
      return [file, from, filled.replace(/\bN(?=\b|m|Mi)/, () => number(odds))];
    });
    return { name, edits };
  };
  return { base, upstream, sites: Array.from({ length: sites }, site) };
}
