/** The answers that list refs. Each may refuse first, and then streams. */
import { MAIN, type GitRef, type ServedRepository } from '#application/serving/repository.js';
import { FLUSH, packetLines } from '#infra/git/pkt-line.js';
import type { GitRequest } from './request.js';

export type Answer = Iterable<Buffer> | AsyncIterable<Buffer>;

const COMMON = ['agent=stemma', 'object-format=sha1'];
const CAPABILITIES = [
  'multi_ack_detailed no-done thin-pack side-band-64k no-progress',
  'shallow deepen-since deepen-relative allow-tip-sha1-in-want allow-reachable-sha1-in-want',
  `symref=HEAD:${MAIN}`,
  ...COMMON,
].join(' ');

async function* withTags(
  head: readonly string[],
  tags: AsyncIterable<GitRef[]>,
): AsyncGenerator<Buffer> {
  yield packetLines(head);
  for await (const page of tags) yield packetLines(page.map(({ id, name }) => `${id} ${name}`));
  yield FLUSH;
}

/** Versions 0 and 1 list every ref here. Version 2 lists none until it is asked. */
export async function advertise(repository: ServedRepository, version: number): Promise<Answer> {
  if (version === 2)
    return [packetLines(['version 2', ...COMMON, 'ls-refs=unborn', 'fetch=shallow']), FLUSH];
  const main = await repository.main();
  const head = main
    ? [`${main} HEAD\0${CAPABILITIES}`, `${main} ${MAIN}`]
    : [`${'0'.repeat(40)} capabilities^{}\0${CAPABILITIES}`];
  return (async function* () {
    yield Buffer.concat([packetLines(['# service=git-upload-pack']), FLUSH]);
    if (version === 1) yield packetLines(['version 1']);
    yield* withTags(head, repository.tags(main ? [''] : []));
  })();
}

export async function listRefs(repository: ServedRepository, request: GitRequest): Promise<Answer> {
  const { flags } = request;
  const prefixes = request.prefixes.length > 0 ? request.prefixes : [''];
  const isAsked = (name: string): boolean => prefixes.some((prefix) => name.startsWith(prefix));
  const main = isAsked('HEAD') || isAsked(MAIN) ? await repository.main() : undefined;
  const head = [];
  if (isAsked('HEAD') && (main !== undefined || flags.has('unborn')))
    head.push(`${main ?? 'unborn'} HEAD${flags.has('symrefs') ? ` symref-target:${MAIN}` : ''}`);
  if (isAsked(MAIN) && main) head.push(`${main} ${MAIN}`);
  return withTags(head, repository.tags(prefixes));
}
