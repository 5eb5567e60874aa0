/** A misspelt setting of a typed config would change what the function does, so it is refused. */
import { FunctionError, type FunctionInput } from '../../pipeline/function.js';
import { asList, asObject } from '../../schema/openapi.js';
import { suggestion } from '../../schema/suggestion.js';
import type { Frame } from '../../yaml/document.js';
import type { Json, JsonObject } from '../../yaml/json.js';
import { textAt, type Node } from '../../yaml/node.js';
import { lineOf } from '../../yaml/origin.js';
import { TYPED_CONFIG } from './config.js';

function check(
  node: Node,
  schema: JsonObject | undefined,
  path: string,
  frame: Frame | undefined,
): void {
  if (node.kind === 'list')
    node.items.forEach(({ value }, at) =>
      check(value, asObject(schema?.items), `${path}[${at}]`, frame),
    );
  const properties = asObject(schema?.properties);
  if (node.kind !== 'map' || !properties) return;
  for (const each of node.entries) {
    const { key, value } = each;
    const below = path ? `${path}.${key}` : key;
    if (!Object.hasOwn(properties, key)) {
      const message = `unknown field "${key}" in the config${suggestion(key, Object.keys(properties))}`;
      throw new FunctionError('INVALID_FUNCTION_CONFIG', message, {
        path: below,
        line: lineOf(each, frame),
      });
    }
    check(value, asObject(properties[key]), below, frame);
  }
}

/** `schema` is the function's. Only its forms in `fn.kpt.dev` are held to their fields. */
export function checkKnownFields({ config, configFrame }: FunctionInput, schema: JsonObject): void {
  if (!config || textAt(config, 'apiVersion') !== TYPED_CONFIG) return;
  const isItsForm = (form: Json): boolean => {
    const { apiVersion, kind } = asObject(asObject(form)?.properties) ?? {};
    return (
      asObject(apiVersion)?.const === TYPED_CONFIG &&
      asObject(kind)?.const === textAt(config, 'kind')
    );
  };
  check(config, asObject((asList(schema.anyOf) ?? [schema]).find(isItsForm)), '', configFrame);
}
