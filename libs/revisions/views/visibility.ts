import { z } from 'zod';
import { HIDDEN_REF } from '#contract/phrases.js';
import { RevisionLink } from '#contract/revisions.js';
import { parseRef } from '#core/lifecycle/refs.js';
import { covers, isEverywhere, reachOf, type Caller, type Reach } from '#kernel/rights/caller.js';
import { narrowActions } from '../rules/actions.js';

/** It stands where a link can't be null. */
const HIDDEN: RevisionLink = { id: '', ref: HIDDEN_REF };

/** A ref that is only an id names nothing. */
export function isReadable(ref: string, readable: Reach): boolean {
  const named = parseRef(ref);
  return named !== undefined && ('id' in named || covers(readable, named));
}

function hide(schema: z.core.$ZodType, value: unknown, readable: Reach): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (schema instanceof z.ZodDefault) return hide(schema.unwrap(), value, readable);
  if (schema instanceof z.ZodNullable || schema instanceof z.ZodOptional) {
    const shown = hide(schema.unwrap(), value, readable);
    if (shown !== HIDDEN) return shown;
    return schema instanceof z.ZodNullable ? null : undefined;
  }
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item) => hide(schema.element, item, readable)).filter((it) => it !== HIDDEN);
  }
  if (!(schema instanceof z.ZodObject)) return value;
  if (schema.def === RevisionLink.def) {
    return isReadable((value as RevisionLink).ref, readable) ? value : HIDDEN;
  }
  const shape: Partial<z.core.$ZodShape> = schema.shape;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => {
      const fieldSchema = shape[key];
      return [key, fieldSchema ? hide(fieldSchema, field, readable) : field];
    }),
  );
}

/** It drops each `RevisionLink` that the caller may not follow. The schema tells links from users' data. */
function withoutHiddenLinks<View>(caller: Caller, schema: z.ZodType, view: View): View {
  const readable = reachOf(caller, 'read');
  return isEverywhere(readable) ? view : (hide(schema, view, readable) as View);
}

/** It gives an output as this caller may see it, and may change the view that it is given. */
export function shownTo<View>(caller: Caller, schema: z.ZodType, view: View): View {
  return withoutHiddenLinks(caller, schema, narrowActions(caller, schema, view));
}
