/** A revision's saved files, with the user's edits laid over them. */
import { useQuery, type UseMutationResult, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useMemo, useState } from 'react';
import type { Input, Output } from '#client/client.js';
import type { Finding } from '#contract/common.js';
import type { File } from '#contract/revisions.js';
import { call } from '../../data/call.js';
import { refusal } from '../../data/form.js';
import { useTask } from '../../data/hooks.js';
import { toast } from '../../ui/toast.js';
import { changeEdits, useEdits, type Edits } from './edits.js';
import { fileOf, textOf } from './encodings.js';
import { lineBeforePatch, markerLine, mergeTexts } from './texts.js';

export type Snapshot = Output<'getFiles'>;
export type Preview = Output<'previewFiles'>;

const PREVIEW_PAUSE_MS = 600;

/** A file that is not text has no `text`. */
type SavedFiles = ReadonlyMap<string, File & { readonly text?: string }>;

export interface Workspace {
  readonly saved: SavedFiles;
  readonly edits: Edits;
  /** Edited files that someone else has saved since the edit began. */
  readonly overtaken: readonly string[];
  readonly save: UseMutationResult<unknown, Error, void>;
  readonly write: (path: string, text: string | null) => void;
  /** Adds an empty file, unless the server would refuse its path. */
  readonly add: (path: string) => Promise<void>;
  readonly revert: (paths: readonly string[]) => void;
  readonly mergeOvertaken: () => void;
}

function patchOf(edits: Edits, saved: SavedFiles): Pick<Input<'patchFiles'>, 'files' | 'delete'> {
  return {
    files: [...edits].flatMap(([path, { text }]) =>
      text === null ? [] : fileOf(path, text, saved.get(path)),
    ),
    delete: [...edits].flatMap(([path, { text }]) => (text === null ? path : [])),
  };
}

function checkMerged(edits: Edits): void {
  for (const [path, { text, base }] of edits) {
    const line = markerLine(text ?? '');
    if (line && !markerLine(base ?? '')) {
      throw new Error(
        `${path}:${line} still holds both sides of a merge. Keep one, and delete the markers.`,
      );
    }
  }
}

export function useWorkspace(id: string, fetched: Snapshot, onSaved: () => void): Workspace {
  // A save reads the files back at once, so that the old text never shows in between.
  const [readBack, setReadBack] = useState(fetched);
  const { version, files } = readBack.version > fetched.version ? readBack : fetched;
  const saved = useMemo(
    () => new Map(files.map((file) => [file.path, { ...file, text: textOf(file) }])),
    [files],
  );
  const savedText = (path: string): string | null =>
    saved.get(path)?.text ?? saved.get(path)?.content ?? null;
  const edits = useEdits(id);
  const moved = [...edits].filter(([path, { base }]) => base !== savedText(path));

  const save = useTask(async () => {
    checkMerged(edits);
    const written = await call('patchFiles', { id, version, ...patchOf(edits, saved) });
    setReadBack(await call('getFiles', { id }));
    // What was typed meanwhile is an edit of what was sent.
    changeEdits(id, (now) => {
      for (const [path, sent] of edits)
        now.set(path, { base: sent.text, text: now.has(path) ? now.get(path)!.text : sent.base });
    });
    onSaved();
    toast(written.render.status === 'Failed' ? 'Saved, but its render failed' : 'Saved');
  });

  const write: Workspace['write'] = (path, text) =>
    changeEdits(id, (all) =>
      all.set(path, { base: all.has(path) ? all.get(path)!.base : savedText(path), text }),
    );

  return {
    saved,
    edits,
    overtaken: save.isPending ? [] : moved.map(([path]) => path),
    save,
    write,
    async add(path) {
      if (path === '') throw refusal('path', 'give the file a name');
      if (saved.has(path) || edits.has(path)) return;
      const wanted = new Map(edits).set(path, { base: null, text: '' });
      const answer = await call('previewFiles', { id, ...patchOf(wanted, saved) });
      if (answer.refusal?.code === 'INVALID_PATH')
        throw refusal('path', answer.refusal.results[0]?.message ?? answer.refusal.message);
      write(path, '');
    },
    revert(paths) {
      changeEdits(id, (all) => paths.forEach((path) => all.delete(path)));
      save.reset();
    },
    mergeOvertaken() {
      changeEdits(id, (all) => {
        for (const [path, { base, text }] of moved) {
          const theirs = savedText(path);
          // Where one side deleted the file, the other's text is kept.
          const merged =
            text === null || theirs === null
              ? (text ?? theirs)
              : mergeTexts(text, base ?? '', theirs);
          all.set(path, { base: theirs, text: merged });
        }
      });
      save.reset();
    },
  };
}

export interface Previewed {
  readonly query: UseQueryResult<Preview>;
  /** The preview is of the text as it now stands. */
  readonly isCurrent: boolean;
}

/** What saving would come to, asked whenever typing pauses. */
export function usePreview(
  id: string,
  version: number,
  { edits, saved }: Workspace,
  isWanted: boolean,
): Previewed {
  const [asked, setAsked] = useState({ edits, at: Date.now() });
  useEffect(() => {
    if (edits === asked.edits) return;
    const timer = setTimeout(() => setAsked({ edits, at: Date.now() }), PREVIEW_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [edits, asked]);
  const query = useQuery({
    queryKey: ['previewFiles', id, version, asked.at],
    queryFn: ({ signal }) =>
      call('previewFiles', { id, ...patchOf(asked.edits, saved) }, { signal }),
    enabled: isWanted && edits.size > 0 && asked.edits === edits,
    meta: { isFixed: true },
    staleTime: Infinity,
    gcTime: 0,
    placeholderData: (previous) => previous,
  });
  return {
    query,
    isCurrent: asked.edits === edits && !query.isPlaceholderData && !query.isPending,
  };
}

/** The findings get the lines of the typed text, since the pipeline may move them. */
export function findingsOf({ refusal, render, files }: Preview): Finding[] {
  if (refusal)
    return refusal.results.length > 0
      ? refusal.results
      : [{ severity: 'error', message: refusal.message }];
  return [...(render?.results ?? []), ...(render?.blockers ?? [])].map((finding) => {
    const patch = files.find(({ file }) => file === finding.file)?.patch;
    return patch && finding.line
      ? { ...finding, line: lineBeforePatch(patch, finding.line) }
      : finding;
  });
}
