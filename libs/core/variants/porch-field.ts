/** Reads one of Porch's documents so that nothing in it goes unnoticed. */
import type { Finding } from '../findings.js';
import { toJson, type Json } from '../yaml/json.js';
import { isNull, textAt, type Node } from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';
import { literal } from './text.js';

const NO_ANNOTATIONS = 'packages have labels, but no annotations';
const REASONS = new Map([
  ['injectors', 'name the registered cluster that they read, with `cluster`'],
  ['objectSelector', 'only repositories can be selected; list the targets'],
  ['annotations', NO_ANNOTATIONS],
  ['annotationExprs', NO_ANNOTATIONS],
]);

/** Porch's expressions can read these variables, and ours can't. */
const MISSING_VARIABLE =
  /\b(upstream\.name|(upstream|repository|target)\.(annotations|namespace))\b/;

/** A part of a document. It remembers which of its own parts were read. */
export class PorchField {
  private readonly read = new Map<string, PorchField>();
  private fault: string | undefined;
  private isUsedWhole = false;

  constructor(
    private readonly node: Node | undefined,
    private readonly path = '',
    private readonly line?: number,
  ) {}

  get isGiven(): boolean {
    return this.node !== undefined && !isNull(this.node);
  }

  at(key: string): PorchField {
    const field = this.read.get(key) ?? this.parts().get(key) ?? new PorchField(undefined);
    this.read.set(key, field);
    return field;
  }

  items(): PorchField[] {
    return this.all('list').map(([, field]) => field);
  }

  /** A map of strings, as a template that gives just these. */
  literals(): [string, string][] {
    return this.all('map').map(([key, field]) => [literal(key), field.literal() ?? '']);
  }

  text(): string | undefined {
    this.isUsedWhole = this.node?.kind === 'scalar';
    return this.isGiven ? textAt(this.node) : undefined;
  }

  literal(): string | undefined {
    const text = this.text();
    return text && literal(text);
  }

  expression(): string | undefined {
    const source = this.text();
    const missing = MISSING_VARIABLE.exec(source ?? '')?.[0];
    if (missing) this.refuse(`expressions have no ${missing}`);
    return source && !missing ? `\${${source}}` : undefined;
  }

  json(): Json | undefined {
    this.isUsedWhole = true;
    return this.node && this.isGiven ? toJson(this.node) : undefined;
  }

  choice<T>(choices: Readonly<Record<string, T>>): T | undefined {
    const text = this.text();
    if (text && Object.hasOwn(choices, text)) return choices[text];
    if (text) this.refuse(`it must be one of ${Object.keys(choices).join(', ')}`);
    return undefined;
  }

  refuse(fault: string): void {
    this.fault = fault;
  }

  /** Lists every part below this one that was refused, or never read. */
  leftOut(): Pick<Finding, 'path' | 'line' | 'message'>[] {
    const { path, line, fault, node } = this;
    if (fault) return [{ path: path || undefined, line, message: fault }];
    if (this.isUsedWhole || !this.isGiven) return [];
    if (node?.kind === 'scalar') return [{ path, line, message: 'it must be a map or a list' }];
    return [...this.parts()].flatMap(([key, part]) => {
      if (!this.read.has(key) && part.isGiven)
        part.refuse(REASONS.get(key) ?? 'it has no counterpart');
      return (this.read.get(key) ?? part).leftOut();
    });
  }

  private all(kind: Node['kind']): [string, PorchField][] {
    if (this.node?.kind !== kind) return [];
    for (const [key, part] of this.parts()) if (!this.read.has(key)) this.read.set(key, part);
    return [...this.read];
  }

  private parts(): Map<string, PorchField> {
    const { node, path } = this;
    if (node?.kind === 'list') {
      return new Map(
        node.items.map((it, at) => [
          `${at}`,
          new PorchField(it.value, `${path}[${at}]`, lineOf(it, undefined)),
        ]),
      );
    }
    const entries = node?.kind === 'map' ? node.entries : [];
    const prefix = path && `${path}.`;
    return new Map(
      entries.map((it) => [
        it.key,
        new PorchField(it.value, prefix + it.key, lineOf(it, undefined)),
      ]),
    );
  }
}
