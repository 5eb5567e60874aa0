/** Helm's `htpasswd` salts anew at each render, so its hash looks made up even if its password is given. */
import { compareSync } from 'bcryptjs';
import { nameOf } from '../package/resource.js';
import { itemsAt, type MapNode, type Node } from '../yaml/node.js';
import { decoded } from './made-up-text.js';

const HASH = /\$2a\$10\$[./A-Za-z\d]{53}/g;
/** Each try takes a tenth of a second, so only the texts under such keys are tried. */
const TELLING_KEY = /pass|pw|secret|token|auth|cred|user/i;
const MOST_TRIED = 100;

function toldTexts(node: Node | undefined, isTold = false): string[] {
  if (node?.kind === 'scalar') return isTold && typeof node.value !== 'boolean' ? [node.text] : [];
  if (node?.kind !== 'map') return itemsAt(node).flatMap((each) => toldTexts(each, isTold));
  return node.entries.flatMap(({ key, value }) =>
    toldTexts(value, isTold || TELLING_KEY.test(key)),
  );
}

function textsInSecrets(roots: readonly MapNode[]): string[] {
  const secrets = roots.filter((root) => nameOf(root).kind === 'Secret');
  return secrets.flatMap((root) => toldTexts(root)).map((text) => decoded(text) ?? text);
}

export class GivenPasswords {
  private readonly passwords: readonly string[];
  private readonly choices = new Map<string, string>();

  /** A password is given if it is among the values, or in a Secret of both renders. */
  constructor(values: readonly Node[], first: readonly MapNode[], second: readonly MapNode[]) {
    const again = new Set(textsInSecrets(second));
    const fixed = textsInSecrets(first).filter((text) => again.has(text));
    const all = new Set([...values.flatMap((each) => toldTexts(each)), ...fixed]);
    this.passwords = [...all].filter((text) => /^.+$/.test(text)).slice(0, MOST_TRIED);
  }

  /** It gives the kept text, with the fresh one's hash wherever a given password has changed. */
  withCurrentHashes(kept: string, fresh: string): string {
    const hashes = [...(fresh.match(HASH) ?? [])];
    return kept.replace(HASH, (old) => this.choose(old, hashes.shift() ?? old));
  }

  private choose(old: string, fresh: string): string {
    if (old === fresh) return old;
    const known = this.choices.get(old + fresh);
    if (known) return known;
    const password = this.passwords.find((each) => compareSync(each, fresh));
    const choice = password === undefined || compareSync(password, old) ? old : fresh;
    this.choices.set(old + fresh, choice);
    return choice;
  }
}
