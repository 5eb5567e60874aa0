/** The two headers of a registry's answers that have a grammar. */

type Header = string | string[] | undefined;

export interface Challenge {
  /** It is in lower case, as the parameters' names are. */
  readonly scheme: string;
  readonly parameters: Map<string, string>;
}

const WORD = /([\w!#$%&'*+.^`|~-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

/** Reads `WWW-Authenticate`, which may hold several challenges. */
export function challengesIn(header: Header): Challenge[] {
  const challenges: Challenge[] = [];
  for (const [, word = '', quoted, bare] of [header ?? []].flat().join(', ').matchAll(WORD)) {
    const value = quoted?.replace(/\\(.)/g, '$1') ?? bare;
    if (value === undefined) challenges.push({ scheme: word.toLowerCase(), parameters: new Map() });
    else challenges.at(-1)?.parameters.set(word.toLowerCase(), value);
  }
  return challenges;
}

/** Gives the target of the `Link` whose relation is `next`. */
export function nextLinkIn(header: Header): string | undefined {
  const links = [header ?? []].flat().join(', ');
  for (const [, target, parameters = ''] of links.matchAll(/<([^<>]*)>([^<]*)/g)) {
    const [, quoted, bare] = /;\s*rel\s*=\s*(?:"([^"]*)"|([\w-]+))/i.exec(parameters) ?? [];
    if ((quoted ?? bare)?.toLowerCase().split(' ').includes('next')) return target;
  }
  return undefined;
}
