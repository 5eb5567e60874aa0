import type { Command } from 'commander';
import { inheritanceFrom, lockedPaths } from '#core/control/inheritance.js';
import { changesFromUpstream } from '#core/merge/changes.js';
import { readSides } from '#core/merge/merge.js';
import type { OnConflict } from '#core/merge/outcome.js';
import { layoutWarnings, requireUnambiguous, writePackage } from '#core/package/package.js';
import { changesOf } from '#core/revision/diff-changes.js';
import { diffTrees } from '#core/revision/diff.js';
import { mergeRevisions } from '#core/revision/merge.js';
import { PackageSecrets } from '#core/secrets/package.js';
import { maskChange, maskConflict, maskNote } from '#core/secrets/places.js';
import { summaryLines } from '#core/summary/lines.js';
import { CommandError } from '../failure.js';
import { readFolder } from '../folder.js';
import { isShort, reportLines, wholeReport } from '../online/views/report.js';
import { print, printLines, wantsData } from '../output.js';
import { save, type Destination } from './destination.js';

export interface MergeFlags extends Destination {
  readonly base?: string;
  readonly upstream: string;
  readonly local: string;
  readonly onConflict: OnConflict;
  readonly reveal?: boolean;
  readonly full?: boolean;
}

export function merge(flags: MergeFlags, command: Command): void {
  const base = flags.base === undefined ? new Map() : readFolder(flags.base);
  const trees = { base, upstream: readFolder(flags.upstream), local: readFolder(flags.local) };
  const sides = readSides(trees);
  for (const side of [sides.upstream, sides.local]) requireUnambiguous(side, trees.base);
  const locks = lockedPaths(inheritanceFrom([trees.upstream]), sides.upstream);
  const standing = flags.onConflict === 'upstream' ? 'upstream' : 'local';
  const outcome = mergeRevisions(sides, { standing, mode: 'folders', locks });

  const { conflicts } = outcome;
  const files = writePackage(outcome.package);
  const rewritten = layoutWarnings(files).map(({ file, message }) => ({ file, message }));
  const notes = [...outcome.notes, ...rewritten];
  const fromUpstream = changesFromUpstream(outcome, sides.local);
  const secrets = new PackageSecrets([...Object.values(trees), files]);
  const report = {
    conflicts: flags.reveal ? [...conflicts] : secrets.flagged(conflicts).map(maskConflict),
    fromUpstream: flags.reveal ? fromUpstream : secrets.flagged(fromUpstream).map(maskChange),
    notes: flags.reveal ? [...notes] : secrets.flagged(notes).map(maskNote),
  };
  const told = { ...report, fromFunctions: [], masked: [] };
  const diff = { before: trees.local, after: files, definitions: [], reveal: flags.reveal };
  const lines = (): string[] => {
    if (flags.full || isShort(told)) return wholeReport(told);
    const summary = summaryLines(changesOf(diffTrees({ ...diff, isForSummary: true })));
    return reportLines(told, { summary, rest: 'A merge with --full lists every change.' });
  };
  const open = conflicts.filter(({ resolution }) => !resolution).length;
  if (flags.onConflict === 'fail' && open > 0) {
    if (!wantsData(command)) printLines(lines().slice(1));
    const hint = 'Make the sides agree, or pass --on-conflict local or upstream.';
    throw new CommandError('MERGE_CONFLICT', `${open} in conflict, so nothing was written`, {
      hint,
      extra: report,
    });
  }
  save(files, flags.local, trees.local, flags);
  const ending = flags.dryRun
    ? 'Nothing was written (--dry-run).'
    : `Merged into ${flags.out ?? flags.local}.`;
  const advice =
    open > 0
      ? [`In each open conflict ${standing}'s side stands. Edit the file where you want the other.`]
      : [];
  print(command, report, () => [...lines().slice(1), '', ending, ...advice]);
}
