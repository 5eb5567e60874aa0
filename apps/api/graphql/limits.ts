/** These limit what one document may ask for. The count itself ends at the limit of fields. */
import {
  getNamedType,
  getNullableType,
  isListType,
  isObjectType,
  Kind,
  Lexer,
  SchemaMetaFieldDef,
  Source,
  TokenKind,
  TypeMetaFieldDef,
  valueFromASTUntyped,
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLField,
  type GraphQLNamedType,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  type OperationDefinitionNode,
  type SelectionNode,
  type SelectionSetNode,
} from 'graphql';
import { ProblemError } from '#contract/errors.js';
import { MOST_NESTING } from '../body.js';
import { perExecution } from './context.js';

declare module 'graphql' {
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- a merged interface repeats them
  interface GraphQLFieldExtensions<_TSource, _TContext, _TArgs> {
    /** The default is `COST.field`. */
    cost?: number;
    /** A field that gives a page has this size, where no argument says otherwise. */
    pageSize?: number;
  }
}

export const COST = { field: 1, object: 10, files: 100, operation: 100 };

export const MOST_TOKENS = 10_000;
const LIMITS = { lines: 100_000, depth: 15, fields: 2000, cost: 300_000, contentMiB: 128 };
/** A relation that is given no size takes the first of these with which its query fits. */
const RELATION_PAGES = [Infinity, 10, 5];
const LARGEST_PAGE = 1000;
/** A list that isn't paged, such as a revision's conflicts, is taken to be this long. */
const LIST_LENGTH = 5;

type Variables = Readonly<Record<string, unknown>>;

interface Parent {
  /** It is unknown in a document that validation is going to refuse. */
  readonly type: GraphQLNamedType | null | undefined;
  readonly depth: number;
  /** It is there where `type` is a page. */
  readonly pageSize?: number;
}

function refuse(message: string): never {
  throw new ProblemError('LIMIT_EXCEEDED', message);
}

function fieldAt({ type }: Parent, name: string): GraphQLField<unknown, unknown> | undefined {
  const meta = [SchemaMetaFieldDef, TypeMetaFieldDef].find((field) => field.name === name);
  return meta ?? (isObjectType(type) ? type.getFields()[name] : undefined);
}

class CostCounter {
  /** No selection has used these so far. */
  readonly unused: Set<FragmentDefinitionNode>;
  private readonly fragments: Map<string, FragmentDefinitionNode>;
  private readonly open = new Set<FragmentDefinitionNode>();
  private selections = 0;
  private variables?: Variables;

  constructor(
    private readonly schema: GraphQLSchema,
    { definitions }: DocumentNode,
    private readonly relationPage: number,
  ) {
    this.unused = new Set(definitions.filter((each) => each.kind === Kind.FRAGMENT_DEFINITION));
    this.fragments = new Map([...this.unused].map((each) => [each.name.value, each]));
  }

  /** With no variables, it gives the least that the operation can cost. */
  operation(node: OperationDefinitionNode, given: Variables | undefined): number {
    const defaults = (node.variableDefinitions ?? []).map(
      ({ variable, defaultValue }) =>
        [variable.name.value, defaultValue && valueFromASTUntyped(defaultValue)] as const,
    );
    this.variables = given && { ...Object.fromEntries(defaults), ...given };
    return this.all(node.selectionSet, { type: this.schema.getRootType(node.operation), depth: 0 });
  }

  fragment(node: FragmentDefinitionNode | undefined, parent: Parent): number {
    // Validation explains an unknown fragment and a cycle.
    if (!node || this.open.has(node)) return 0;
    this.unused.delete(node);
    this.open.add(node);
    const cost = this.all(node.selectionSet, parent);
    this.open.delete(node);
    return cost;
  }

  private all(set: SelectionSetNode | undefined, parent: Parent): number {
    let cost = 0;
    for (const selection of set?.selections ?? []) cost += this.one(selection, parent);
    return cost;
  }

  /** The schema has no interfaces or unions, so a fragment never changes the type. */
  private one(selection: SelectionNode, parent: Parent): number {
    if (++this.selections > LIMITS.fields) {
      refuse(
        `The document is over the limit of ${LIMITS.fields} fields, with its fragments written out.`,
      );
    }
    if (selection.kind === Kind.FIELD) return this.field(selection, parent);
    if (selection.kind === Kind.INLINE_FRAGMENT) return this.all(selection.selectionSet, parent);
    return this.fragment(this.fragments.get(selection.name.value), parent);
  }

  private field(node: FieldNode, parent: Parent): number {
    const depth = parent.depth + 1;
    if (depth > LIMITS.depth) {
      refuse(`${node.name.value} is nested past the depth limit of ${LIMITS.depth}.`);
    }
    const field = fieldAt(parent, node.name.value);
    const { cost = COST.field, pageSize: usual } = field?.extensions ?? {};
    const pageSize =
      usual && this.pageSize(node, depth > 1 ? Math.min(usual, this.relationPage) : usual);
    const isList = field && isListType(getNullableType(field.type));
    const inner = this.all(node.selectionSet, { type: getNamedType(field?.type), depth, pageSize });
    const times = isList ? (parent.pageSize ?? LIST_LENGTH) : 1;
    return cost + (pageSize ?? 0) * COST.object + times * inner;
  }

  private pageSize(node: FieldNode, usual: number): number {
    const asked = (node.arguments ?? []).filter(({ name }) => /^(first|limit)$/.test(name.value));
    if (!this.variables && asked.some(({ value }) => value.kind === Kind.VARIABLE)) return 1;
    const size = asked
      .map(({ value }) => valueFromASTUntyped(value, this.variables))
      .find((value) => typeof value === 'number');
    // The field refuses a size that is out of range, and so reads nothing.
    return size === undefined ? usual : size >= 1 && size <= LARGEST_PAGE ? size : 1;
  }
}

function highestCost(
  schema: GraphQLSchema,
  document: DocumentNode,
  variables: Variables | undefined,
  relationPage: number,
): number {
  const counter = new CostCounter(schema, document, relationPage);
  const costs = document.definitions
    .filter((definition) => definition.kind === Kind.OPERATION_DEFINITION)
    .map((operation) => counter.operation(operation, variables));
  for (const fragment of counter.unused) counter.fragment(fragment, { type: undefined, depth: 0 });
  return Math.max(0, ...costs);
}

/**
 * It throws `LIMIT_EXCEEDED`. Call it with no variables before validation, some of whose rules take
 * quadratic or exponential time, and with them before execution. It gives the size to which the
 * default pages of relations must be cut, if they must.
 */
export function checkLimits(
  schema: GraphQLSchema,
  document: DocumentNode,
  variables?: Variables,
): number | undefined {
  let cost = 0;
  for (const size of RELATION_PAGES) {
    cost = highestCost(schema, document, variables, size);
    if (cost <= LIMITS.cost) return size === Infinity ? undefined : size;
  }
  refuse(
    `The query costs ${cost}, over the cost limit of ${LIMITS.cost}. Ask for smaller pages or fewer fields.`,
  );
}

/** Call it before parsing, which goes by recursion, and keeps comments without counting them. */
export function checkText(source: string): void {
  if (source.split(/\r\n?|\n/, LIMITS.lines + 1).length > LIMITS.lines)
    refuse(`The document is over the limit of ${LIMITS.lines} lines. Pass files as variables.`);
  const lexer = new Lexer(new Source(source));
  for (let [tokens, depth] = [0, 0]; tokens <= MOST_TOKENS; tokens++) {
    const { kind } = lexer.advance();
    if (kind === TokenKind.EOF) return;
    if (kind === TokenKind.BRACE_R || kind === TokenKind.BRACKET_R) depth--;
    if ((kind === TokenKind.BRACE_L || kind === TokenKind.BRACKET_L) && ++depth > MOST_NESTING)
      refuse(`The document's brackets are nested past the limit of ${MOST_NESTING}.`);
  }
}

const sentIn = perExecution(() => ({ characters: 0 }));

/** A file's size shows only once it is read, so an answer's content is counted as it goes in. */
export function countContent(content: string, info: GraphQLResolveInfo): string {
  const sent = sentIn(info);
  sent.characters += content.length;
  if (sent.characters <= LIMITS.contentMiB * 2 ** 20) return content;
  refuse(`The answer is over the limit of ${LIMITS.contentMiB} MiB of file content.`);
}
