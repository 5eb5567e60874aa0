import { builtInFunctions } from '#core/functions/built-in.js';
import { readPackage, writePackage } from '#core/package/package.js';
import { firstOf } from '#core/pipeline/function.js';
import { renderPackage } from '#core/pipeline/render.js';
import { builtInSchemas } from '#core/schema/registry.js';
import { parseAllDocuments, stringify } from 'yaml';
import { textsOf, treeOf } from './packages.js';

export function kptfile(pipeline = {}, annotations = undefined) {
  const metadata = { name: 'app', annotations };
  return stringify({ apiVersion: 'kpt.dev/v1', kind: 'Kptfile', metadata, pipeline });
}

export function resource(apiVersion, kind, metadata, rest = {}) {
  return { apiVersion, kind, metadata, ...rest };
}

export function documents(...values) {
  return values.map((value) => stringify(value, { aliasDuplicateObjects: false })).join('---\n');
}

/** Renders `{ path: text }`. `custom` holds functions of the test's own, by image. */
export async function render(contents, { custom = {}, ...options } = {}) {
  const input = readPackage(treeOf(contents));
  const functions = firstOf({ find: ({ image }) => custom[image] }, builtInFunctions);
  const outcome = await renderPackage(input, { functions, schemas: builtInSchemas, ...options });
  const texts = textsOf(writePackage(outcome.package));
  const values = (file) => parseAllDocuments(texts[file]).map((document) => document.toJS());
  const messages = outcome.results.map(({ message }) => message).join('\n');
  return { ...outcome, input, texts, values, messages };
}

/** Runs one function on the file `r.yaml`. A config with a `kind` is a file, and any other inline. */
export async function runFunction(image, config, text) {
  const isFile = config?.kind !== undefined;
  const step = { image, ...(isFile ? { configPath: 'fn.yaml' } : { configMap: config }) };
  const exclude = [{ kind: 'Kptfile' }, { name: 'fn' }];
  const rendered = await render({
    Kptfile: kptfile({ mutators: [{ ...step, exclude }] }),
    'r.yaml': text,
    ...(isFile && {
      'fn.yaml': documents({
        apiVersion: 'fn.kpt.dev/v1alpha1',
        metadata: { name: 'fn' },
        ...config,
      }),
    }),
  });
  const written = rendered.texts['r.yaml'];
  return {
    ...rendered,
    text: written,
    out: written === undefined ? [] : rendered.values('r.yaml'),
  };
}
