import type { Json } from '../yaml/json.js';

export type SchemaType = 'object' | 'array' | 'string' | 'integer' | 'number' | 'boolean';

/** What merge and validation know of a value. References are resolved, so there may be cycles. */
export interface Schema {
  /** Of a built-in type: `io.k8s.api.core.v1.EnvVar`. */
  readonly name?: string;
  readonly type?: SchemaType;
  /** OpenAPI's, and `int-or-string` or `quantity` for values that have two types. */
  readonly format?: string;
  readonly properties?: ReadonlyMap<string, Schema>;
  readonly additionalProperties?: Schema;
  readonly items?: Schema;
  /** `x-kubernetes-list-map-keys`, else the patch merge key. */
  readonly listKeys?: readonly string[];
  /** List type `set`, or scalars whose patch strategy is `merge`. */
  readonly isSet?: boolean;
  readonly default?: Json;
  readonly required?: readonly string[];
  readonly nullable?: boolean;
  readonly keepsUnknownFields?: boolean;
  /** Holds a whole resource, with `apiVersion`, `kind` and `metadata`. */
  readonly isResource?: boolean;
  /** Nothing where the type says it all, as it does for most fields. */
  readonly constraints?: Constraints;
}

export interface Constraints {
  readonly enum?: readonly Json[];
  readonly pattern?: string;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly exclusiveMinimum?: boolean;
  readonly exclusiveMaximum?: boolean;
  readonly multipleOf?: number;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly minProperties?: number;
  readonly maxProperties?: number;
  readonly allOf?: readonly Schema[];
  readonly anyOf?: readonly Schema[];
  readonly oneOf?: readonly Schema[];
  readonly not?: Schema;
}

/** The schema of a map's entry. */
export function fieldSchema(schema: Schema | undefined, key: string): Schema | undefined {
  return schema?.properties?.get(key) ?? schema?.additionalProperties;
}
