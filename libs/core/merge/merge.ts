/** The three-way merge of packages. */
import { EngineError, refusal } from '../errors.js';
import { comparePaths, folderOf, isInside } from '../package/files.js';
import type { FileTree, PackageFile } from '../package/files.js';
import { visibilityOf } from '../package/krmignore.js';
import { inWrittenOrder } from '../package/lists.js';
import { ownIdentity } from '../package/marks.js';
import { holdsNothing, mayHoldResources, readPackage, type Package } from '../package/package.js';
import { isKptfile, isNamed, type Resource } from '../package/resource.js';
import { schemasOf } from '../package/schemas.js';
import { oldFileNames } from './file-renames.js';
import { hashedNamesOf } from './hashed-names.js';
import { Ledger } from './ledger.js';
import { candidatesOf, matchResources, type Candidate } from './match.js';
import type { MergeSetting } from './matched.js';
import type { MergeOptions } from './options.js';
import { mergeOtherFile } from './other-files.js';
import type { Conflict, Note, Side } from './outcome.js';
import { ResourceFiles } from './resource-files.js';
import { ResourceMerge } from './resource.js';
import { sealedPaths, sealedSides } from './sealed-files.js';
import { allSides, eachSide, type Three } from './sides.js';
import { filesIn, settleSubpackages } from './subpackages.js';
import { Wrappers } from './wrappers.js';

export interface MergeOutcome {
  /** The package is not text yet: render it or write it. */
  readonly package: Package;
  readonly conflicts: readonly Conflict[];
  readonly notes: readonly Note[];
  /** A `rendering` could change the result, even where nothing is in conflict. */
  readonly wantsRendering: boolean;
  /** So could one of upstream's resources. */
  readonly wantsUpstreamRendered: boolean;
  /** Each resource of any side, and what became of it. */
  readonly resources: ReadonlyMap<ResourceMerge, Resource | undefined>;
  /** The paths that merged as plain files. */
  readonly otherFiles: readonly string[];
}

/** Reads the three sides. An error says which of them doesn't parse. */
export function readSides(trees: Three<FileTree>): Three<Package> {
  return eachSide(trees, (files, side) => {
    try {
      return readPackage(files);
    } catch (error) {
      if (!(error instanceof EngineError)) throw error;
      throw refusal(
        error.code,
        error.results.map((each) => ({ ...each, message: `in ${side}: ${each.message}` })),
      );
    }
  });
}

/** The paths that hold named resources on some side, and nothing else on any. */
function resourcePaths(sides: Three<Package>, sealed: ReadonlySet<string>): Set<string> {
  const named = eachSide(
    sides,
    ({ resources }) =>
      new Set(
        resources.filter((each) => isKptfile(each) || isNamed(each.root)).map(({ file }) => file),
      ),
  );
  const hidden = eachSide(sides, ({ files }) => visibilityOf(files).isHidden);
  const fits = (path: string, side: keyof Three<Package>): boolean => {
    const file = sides[side].files.get(path);
    if (hidden[side](path) || !mayHoldResources(path) || sealed.has(path)) return false;
    return !file || named[side].has(path) || holdsNothing(path, file);
  };
  const paths = new Set(allSides(named).flatMap((each) => [...each]));
  return new Set(
    [...paths].filter(
      (path) => fits(path, 'base') && fits(path, 'upstream') && fits(path, 'local'),
    ),
  );
}

function restricted(pkg: Package, keeps: (path: string) => boolean): Package {
  const files = new Map([...pkg.files].filter(([path]) => keeps(path)));
  return { ...pkg, files, resources: pkg.resources.filter(({ file }) => keeps(file)) };
}

interface MergedFiles {
  readonly files: Map<string, PackageFile>;
  /** Holds each file's resources, in order. */
  readonly placed: Map<string, readonly Resource[]>;
  readonly resources: Map<ResourceMerge, Resource | undefined>;
  readonly otherFiles: string[];
}

/** Local may have renamed a resource to the name of one that upstream now adds. Only a person can part them. */
function noteNamesakes(results: ReadonlyMap<ResourceMerge, Resource>): void {
  const merges = [...results.keys()];
  const added = merges.filter(({ sides }) => !sides.base && !sides.local);
  if (added.length === 0) return;
  const nameIn = ({ folder, own }: Candidate): string =>
    `${folder}/${own.group}|${own.kind}|${own.name}`;
  const renamed = new Map<string, ResourceMerge>();
  for (const merge of merges) {
    const { base, local } = merge.match;
    if (base && local && base.own.name !== local.own.name) renamed.set(nameIn(local), merge);
  }
  for (const { match, file } of added) {
    const message = `upstream added a resource of this kind and name in ${file}; rename one of them`;
    if (match.upstream) renamed.get(nameIn(match.upstream))?.note([], message);
  }
}

function mergeFiles(sides: Three<Package>, setting: MergeSetting): MergedFiles {
  const { ledger, options } = setting;
  const trees = eachSide(sides, ({ files }) => files);
  const sealed = sealedPaths(sides);
  const paths = resourcePaths(sides, sealed);
  const documents = eachSide(sides, ({ resources }) =>
    resources.filter(({ file }) => paths.has(file)),
  );
  const { base, upstream, local } = eachSide(documents, (all, side) =>
    candidatesOf(all, sides[side].folders),
  );
  const { rendering } = options;
  const renderedName =
    rendering &&
    (({ resource, own }: Candidate) => {
      const root = rendering(resource);
      return root && !isKptfile(resource) && isNamed(root) ? ownIdentity(root) : own;
    });
  const matches = matchResources(base, upstream, local, renderedName);
  const withNames = { ...setting, hashedNames: hashedNamesOf(matches) };
  const merges = matches.map((match) => new ResourceMerge(match, withNames));

  const layouts = new ResourceFiles(trees, documents, merges, ledger, options.mode !== 'carry');
  const wrappers = new Wrappers(trees, paths, merges, setting, (path) => layouts.isUpstreams(path));
  const merged: MergedFiles = {
    files: new Map(),
    placed: new Map(),
    resources: new Map(),
    otherFiles: [],
  };
  const results = new Map<ResourceMerge, Resource>();
  for (const merge of merges) {
    const { base: old, local: own } = merge.sides;
    const loose = merge.run(
      own !== undefined && own.file === old?.file && layouts.isUpstreams(own.file),
      layouts.holdsLocalComments(merge),
    );
    const result = loose && wrappers.placed(loose, merge);
    merged.resources.set(merge, result);
    if (result) results.set(merge, result);
  }
  noteNamesakes(results);
  wrappers.noteLostComments();
  const oldNames = oldFileNames(trees, results);
  const newNames = new Map([...oldNames].map(([name, old]) => [old, name]));
  for (const path of [...new Set(allSides(trees).flatMap((tree) => [...tree.keys()]))].sort(
    comparePaths,
  )) {
    const placed = paths.has(path) ? inWrittenOrder(layouts.ordered(path, results)) : [];
    let file: PackageFile | undefined;
    if (placed.length > 0) {
      merged.placed.set(path, placed);
      file = layouts.layout(path, oldNames.get(path));
    } else if (paths.has(path)) {
      layouts.noteLostComments(path, newNames.get(path));
      file = mergeOtherFile(path, layouts.remains(path), ledger);
    } else {
      merged.otherFiles.push(path);
      const files = sealed.has(path)
        ? sealedSides(path, sides, setting)
        : eachSide(trees, (tree) => tree.get(path));
      file = mergeOtherFile(path, files, ledger);
    }
    if (file) merged.files.set(path, file);
  }
  return merged;
}

/** One side made a file where the other made a folder: only one of them can stand. */
function settleFileOrFolder({ files, placed }: MergedFiles, local: FileTree, ledger: Ledger): void {
  const folders = new Set<string>();
  for (const path of files.keys()) {
    for (
      let folder = folderOf(path);
      folder !== '' && !folders.has(folder);
      folder = folderOf(folder)
    )
      folders.add(folder);
  }
  for (const path of [...folders].filter((folder) => files.has(folder))) {
    const fileSide: Side = local.has(path) ? 'local' : 'upstream';
    const values = {
      base: undefined,
      upstream: 'a folder',
      local: 'a folder',
      [fileSide]: 'a file',
    };
    const choice = ledger.decide({
      identity: `${path}/`,
      file: path,
      reason: 'a file on one side and a folder on the other',
      values,
    });
    for (const lost of choice === fileSide ? filesIn(files, path).keys() : [path]) {
      files.delete(lost);
      placed.delete(lost);
    }
  }
}

/** Tells whether a side changed anything in a folder: it did if deleting the folder leaves a trace. */
function editsFolder(
  sides: Three<Package>,
  side: Side,
  folder: string,
  setting: MergeSetting,
): boolean {
  const inside = eachSide(sides, (pkg) => restricted(pkg, (path) => isInside(path, folder)));
  const ledger = new Ledger(side);
  const { files } = mergeFiles(inside, {
    ...setting,
    ledger,
    options: { ...setting.options, choices: undefined },
  });
  return files.size > 0 || ledger.conflicts.length > 0;
}

export function mergePackages(sides: Three<Package>, options: MergeOptions): MergeOutcome {
  const ledger = new Ledger(options.standing, options.choices);
  const schemas = schemasOf([sides.upstream, sides.local, sides.base], options.definitions);
  const setting = { options, schemas, ledger, writtenKeys: options.writtenKeys?.(sides, schemas) };
  const settled = settleSubpackages(
    sides,
    (side, folder) => editsFolder(sides, side, folder, setting),
    ledger,
  );
  // A side that keeps a settled folder is, to the merge, the one that added it.
  const open = eachSide(sides, (pkg, side) =>
    settled.length === 0
      ? pkg
      : restricted(pkg, (path) =>
          settled.every((each) => each.side === side || !isInside(path, each.folder)),
        ),
  );
  const merged = mergeFiles(open, setting);
  settleFileOrFolder(merged, sides.local.files, ledger);

  const read = readPackage(merged.files);
  const untouched = read.resources.filter(({ file }) => !merged.placed.has(file));
  const resources = [...untouched, ...[...merged.placed.values()].flat()];
  if (untouched.length > 0) resources.sort((a, b) => comparePaths(a.file, b.file));
  const { conflicts, notes, wantsRendering, wantsUpstreamRendered } = ledger;
  return {
    package: { ...read, resources },
    conflicts,
    notes,
    wantsRendering,
    wantsUpstreamRendered,
    resources: merged.resources,
    otherFiles: merged.otherFiles,
  };
}
