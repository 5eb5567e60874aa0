import type { ResourceCriteria } from '#contract/search.js';
import { ExpressionError } from '#core/cel/errors.js';
import { EngineError } from '#core/errors.js';
import { parsePath, type FieldPath } from '#core/fields/path.js';
import { parseImage } from '#core/package/image.js';
import { needsFiles, type Criteria } from '#core/search/criteria.js';
import { invalidInput } from '#platform/input.js';
import { requirementsOf } from '#revisions/lookups/package-filter.js';

/** A field that can't be parsed is refused in its parser's words. */
function read<T>(
  field: string,
  text: string | undefined,
  parse: (text: string) => T,
): T | undefined {
  try {
    return text === undefined ? undefined : parse(text);
  } catch (error) {
    const isBadText = error instanceof EngineError || error instanceof ExpressionError;
    throw isBadText ? invalidInput(field, error.message) : error;
  }
}

/** This is more lenient than a registry, since a blueprint's image may be a placeholder. */
function checkImage(field: string, image: string): string {
  const hasEmptyPart = Object.values(parseImage(image)).includes('');
  if (!hasEmptyPart && !/\s|.\*|^\*$/.test(image)) return image;
  throw invalidInput(
    field,
    'must be name, name:tag or name@digest, with no wildcard but a * before the name',
  );
}

/** `at` leads to the criteria in their operation's input. */
export async function criteriaOf(
  input: ResourceCriteria & { readonly where?: string },
  at = '',
): Promise<Criteria> {
  const { kind, name, namespace, test, where } = input;
  const criteria = {
    ...{ kind, name, namespace, test, where },
    labels: read(`${at}resourceLabels`, input.resourceLabels, (it) =>
      requirementsOf(it, `${at}resourceLabels`),
    ),
    image: read(`${at}image`, input.image, (it) => checkImage(`${at}image`, it)),
    override: read(`${at}override`, input.override, (it): FieldPath =>
      it === '*' ? [] : parsePath(it),
    ),
  };
  if (needsFiles(criteria)) {
    const { packageTest, resourceTest } = await import('#core/cel/package-test.js');
    read(`${at}test`, test, resourceTest);
    read('where', where, packageTest);
  }
  return criteria;
}
