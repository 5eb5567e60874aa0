import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import type { Revision } from '#contract/revisions.js';
import type { UpstreamUse } from '#contract/search.js';
import { groupBy } from '#core/group-by.js';
import { CommandError, USAGE } from '../../failure.js';
import { print } from '../../output.js';
import { parsePackage } from '../arguments.js';
import { TARGET_HELP, targetOf } from '../checkout.js';
import { online } from '../session.js';
import { outputLines } from '../views/views.js';
import { show, watchOption } from '../watching.js';

const limit = 1000;

interface Filters {
  readonly selector?: string;
  readonly upstream?: string;
  readonly outdated?: boolean;
}

async function list(
  client: Client,
  command: Command,
  scope: string | undefined,
  { selector, upstream, outdated }: Filters,
): Promise<void> {
  const isPackage = scope?.includes('/') === true;
  if (isPackage && (selector ?? upstream ?? outdated) !== undefined) {
    throw new CommandError(
      USAGE,
      'the filters choose among packages: name a repository, or nothing',
    );
  }
  await show(client, command, async () => {
    const value = isPackage
      ? await client.list('listRevisions', { ...parsePackage(scope), limit })
      : await client.list('listPackages', {
          repository: scope,
          labelSelector: selector,
          upstream,
          outdated,
          limit,
        });
    return { value, lines: () => outputLines(isPackage ? 'listRevisions' : 'listPackages', value) };
  });
}

/** A longer list of copies would push the chain off the screen. */
const MOST_COPIES = 20;
const FIRST_COPIES = 10;

const describe = ({ ref, lifecycle }: Revision): string => `${ref} (${lifecycle})`;

/** The copies past the first few take one line, which counts them by state. */
function copyLines(copies: readonly Revision[], isWhole: boolean): string[] {
  if (isWhole || copies.length <= MOST_COPIES) return copies.map(describe);
  const rest = copies.slice(FIRST_COPIES);
  const [first, ...others] = new Set(rest.map(({ repository }) => repository));
  const where = others.length > 0 ? `${others.length + 1} repositories` : first;
  const states = [...groupBy(rest, ({ lifecycle }) => lifecycle)]
    .map(([lifecycle, { length }]) => `${length} ${lifecycle}`)
    .join(', ');
  return [
    ...copies.slice(0, FIRST_COPIES).map(describe),
    `and ${rest.length} more in ${where} (${states}): add --full`,
  ];
}

function lineageLines(chain: readonly Revision[], copies: readonly string[]): string[] {
  const line = (text: string, depth: number, branch: string): string =>
    `${depth === 0 ? '' : '   '.repeat(depth - 1) + branch}${text}`;
  return [
    ...chain.map(
      (each, depth) =>
        line(describe(each), depth, '└─ ') + (depth === chain.length - 1 ? ' *' : ''),
    ),
    ...copies.map((each, index) =>
      line(each, chain.length, index === copies.length - 1 ? '└─ ' : '├─ '),
    ),
  ];
}

/** Copies that are behind stand on other revisions, so the tree leaves them out. */
function behindLines(use: UpstreamUse | undefined): string[] {
  if (!use?.behind) return [];
  return [
    '',
    `Copies behind ${use.latest?.ref ?? use.package}: ${use.behind} of ${use.downstreams}.`,
    `To see them: stemma list --upstream ${use.package} --outdated`,
  ];
}

async function lineage(
  client: Client,
  command: Command,
  argument: string,
  { full = false }: { full?: boolean },
): Promise<void> {
  const revision = await client.call('getRevision', { id: targetOf(argument).id });
  const upstream = `${revision.repository}/${revision.package}`;
  const [upstreams, downstreams, uses] = await Promise.all([
    client.all('listUpstreams', { id: revision.id, limit }),
    client.all('listDownstreams', { id: revision.id, limit }),
    client.call('summarizeUpstreams', { upstream, limit: 1 }),
  ]);
  print(command, { revision, upstreams, downstreams }, () => [
    ...lineageLines([...upstreams.toReversed(), revision], copyLines(downstreams, full)),
    ...behindLines(uses.items[0]),
  ]);
}

export function addBrowseCommands(program: Command): void {
  program
    .command('list')
    .description("List packages, or a package's revisions")
    .argument('[scope]', 'a repository, or repo/package')
    .option('-l, --selector <labels>', 'as in Kubernetes: tier=edge,region in (eu,us)')
    .option('--upstream <ref>', 'only copies of this package or revision')
    .option('--outdated', 'only those behind their upstream')
    .addOption(watchOption())
    .action(online(list));
  program
    .command('lineage')
    .description('Show where a revision comes from, and which revisions come straight from it')
    .argument('[revision]', TARGET_HELP, '.')
    .option('--full', 'list every copy, however many there are')
    .action(online(lineage));
}
