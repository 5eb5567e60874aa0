import { expect } from 'vitest';
import { inheritanceFrom } from '#core/control/inheritance.js';
import { EngineError } from '#core/errors.js';
import { builtInFunctions } from '#core/functions/built-in.js';
import { readPackage, writePackage } from '#core/package/package.js';
import { renderWrite } from '#core/revision/write.js';
import { parseYaml } from '#core/yaml/parse.js';
import { printYaml } from '#core/yaml/print.js';
import { KPTFILE } from '../support/examples.js';
import { mergeTexts } from '../support/merging.js';
import { ODD_YAML } from '../support/odd-yaml.js';
import { treeOf } from '../support/packages.js';
import { fuzz } from './fuzz.js';

fuzz('YAML, which prints as it was read', {
  samples: ODD_YAML,
  read(text) {
    const bytes = Buffer.from(text);
    const printed = printYaml(parseYaml(bytes, 'a.yaml'), 'a.yaml');
    expect(Buffer.from(printed.bytes).toString()).toBe(bytes.toString());
    return printed;
  },
  refusals: [EngineError],
  runs: 300,
});

const APP = `apiVersion: apps/v1
kind: Deployment
metadata: # kpt-merge: shop/web
  name: web # kpt-set: \${app}
  annotations:
    internal.kpt.dev/upstream-identifier: 'apps|Deployment|shop|web'
    stemma.dev/overrides: spec.template.spec.containers[name=web].image
spec:
  template:
    spec:
      containers:
        - name: web
          image: example.com:80/web:v1 # kpt-set: \${image}:\${tag}
          args: [a, b] # kpt-set: \${args}
`;

const GOVERNANCE = {
  functions: builtInFunctions,
  inheritance: inheritanceFrom([]),
  admission: {},
  definitions: [],
};

/** Nothing for a render that failed. What it writes must be a package again. */
async function rendered(steps: string, files: object) {
  const Kptfile = `${KPTFILE.content}pipeline:\n  mutators:\n${steps}\n`;
  const read = readPackage(treeOf({ Kptfile, 'app.yaml': APP, ...files }));
  const outcome = await renderWrite(read, undefined, GOVERNANCE);
  return outcome.status === 'Failed' ? undefined : readPackage(writePackage(outcome.package));
}

const SETTERS = '  - {image: apply-setters, configMap: {app: a, tag: v2, args: "[c]"}}';
const RENDERING = { refusals: [EngineError], runs: 100 };

fuzz('setter patterns, marks and overrides', {
  ...RENDERING,
  samples: [APP],
  read: (text) => rendered(SETTERS, { 'app.yaml': text }),
});

fuzz('pipelines', {
  ...RENDERING,
  samples: [
    SETTERS,
    '  - {image: set-image, configMap: {name: "example.com:80/web", newTag: v3}}',
    '  - {image: create-setters, configMap: {a: web, l: "[a, b]"}, selectors: [{name: web}]}',
    '  - {image: search-replace, configMap: {by-path: "spec.**.args[*]", put-value: x}}',
    '  - {image: search-replace, configMap: {by-path: spec.a.b, put-value: x, put-comment: c}}',
    '  - {image: search-replace, configMap: {by-value-regex: "(w)eb", put-value: "${1}"}}',
  ],
  read: (text) => rendered(text, {}),
});

const configured = (image: string, kind: string, text: string) =>
  rendered(`  - {image: ${image}, configPath: fn.yaml}`, {
    'fn.yaml': `apiVersion: fn.kpt.dev/v1alpha1\nkind: ${kind}\nmetadata: {name: fn}\n${text}\n`,
  });

fuzz("replacements' paths", {
  ...RENDERING,
  samples: ['spec.template.spec.containers.[name=web].args.0', String.raw`spec.a\.b.[c.d].*.[=e]`],
  read(path) {
    const targets = [{ select: { name: 'web' }, fieldPaths: [path], options: { create: true } }];
    const replacements = JSON.stringify([{ source: { name: 'web' }, targets }]);
    return configured('apply-replacements', 'ApplyReplacements', `replacements: ${replacements}`);
  },
});

fuzz('field specs', {
  ...RENDERING,
  samples: [String.raw`spec/template/spec/containers[]/a\/b/c`],
  read(path) {
    const specs = JSON.stringify([{ path, create: true }]);
    const config = `annotations: {a: b}\nadditionalAnnotationFields: ${specs}`;
    return configured('set-annotations', 'SetAnnotations', config);
  },
});

fuzz('a damaged copy, in a merge', {
  ...RENDERING,
  samples: [APP],
  read(text) {
    const side = (app: string) => ({ Kptfile: KPTFILE.content, 'app.yaml': app });
    return mergeTexts(
      side(APP),
      side(APP.replace('[a, b]', '[a, c]\n          tty: true')),
      side(text),
    );
  },
});
