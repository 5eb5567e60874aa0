/** `ctx.open_api`: the built-in Kubernetes types, each parsed when a script first opens it. */
import { Dict } from '#starlark/values/tables.js';
import { KINDS, KUBERNETES_VERSION, TYPES } from '../../schema/kubernetes.generated.js';
import { fromJson, type JsonObject } from '../../yaml/json.js';
import { toValue } from './nodes.js';

export function openApi(): Dict {
  return new Dict(() => [
    ['swagger', '2.0'],
    ['info', toValue(fromJson({ title: 'Kubernetes', version: KUBERNETES_VERSION }))],
    [
      'definitions',
      new Dict(() => Array.from(TYPES, ([name, text]) => [name, definition(name, text)])),
    ],
  ]);
}

function definition(name: string, text: string): Dict {
  return new Dict(() => {
    const schema = JSON.parse(text.replaceAll('"$ref":"', '$&#/definitions/')) as JsonObject;
    const kinds = kindsOf(name);
    if (kinds.length > 0) schema['x-kubernetes-group-version-kind'] = kinds;
    return Object.entries(schema).map(([key, value]) => [key, toValue(fromJson(value))]);
  });
}

function kindsOf(name: string): JsonObject[] {
  return [...KINDS].flatMap(([key, versions]) => {
    const [group = '', kind = ''] = key.split('/');
    return versions
      .filter(([, type]) => type === name)
      .map(([version]) => ({ group, kind, version }));
  });
}
