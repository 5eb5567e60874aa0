import { Equal } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Output } from '#client/client.js';
import type { Conflict } from '#contract/conflicts.js';
import { Badge } from '../ui/badge.js';
import { Segments } from '../ui/button.js';
import { Empty } from '../ui/states.js';
import { count } from '../ui/text.js';
import { ChangeBox, ChangeRow } from './changes.js';
import { Patch, type LineExtras } from './text-diff.js';

export type FileDiff = Output<'diffRevision'>['files'][number];
export type Place = Pick<Conflict, 'file' | 'resource' | 'path'>;
/** A changed field comes with its values, which tell a removal or a new order from a new value. */
export type ChangeAt = Place & { readonly before?: unknown; readonly after?: unknown };
export type DiffMode = 'fields' | 'text';

/** Boxes after these start folded, so that a huge diff opens quickly. */
const OPEN_FILES = 40;
/** A file's heading only counts its resources where they are more than this. */
const NAMED_RESOURCES = 3;

export function DiffModeSwitch(props: {
  value: DiffMode;
  onChange: (mode: DiffMode) => void;
}): ReactNode {
  const options = [
    ['fields', 'By field'],
    ['text', 'As text'],
  ] as const;
  return <Segments<DiffMode> label="Show the changes" options={options} {...props} />;
}

interface Extras {
  /** A label stands beside a changed field, or a resource that came or went whole. */
  readonly label?: (change: ChangeAt) => ReactNode;
  readonly lineExtras?: (file: string) => LineExtras;
}

type OneProps = Extras & { readonly diff: FileDiff; readonly folded: boolean };

function AsText({
  diff,
  folded,
  lineExtras,
  label,
  subtitle,
}: OneProps & { subtitle?: string }): ReactNode {
  const { file, change, patch, executable, resources } = diff;
  const aside = (
    <>
      {change === 'added' &&
        resources.length === 1 &&
        label?.({ file, resource: resources[0]?.resource })}
      {executable !== undefined && (
        <Badge tone="warning">{executable ? 'now' : 'no longer'} executable</Badge>
      )}
    </>
  );
  return (
    <ChangeBox title={file} {...{ subtitle, change, aside, folded }}>
      {!patch ? (
        <p className="padded muted">
          {patch === undefined ? 'A binary file.' : 'Its text is the same.'}
        </p>
      ) : (
        <Patch patch={patch} {...lineExtras?.(file)} />
      )}
    </ChangeBox>
  );
}

/** A label is costly to find, so a row that stays folded never asks for one. */
function LabelledRow({ change, label }: Pick<Extras, 'label'> & { change: ChangeAt }): ReactNode {
  const { path, before, after } = change;
  return <ChangeRow {...{ path, before, after }} aside={label?.(change)} />;
}

function ByField(props: OneProps): ReactNode {
  const { diff, folded, label } = props;
  const { file, resources, executable } = diff;
  // What fields can't tell is shown as text, so that neither view passes over a file.
  if (
    resources.length === 0 ||
    executable !== undefined ||
    resources.some(({ fields }) => fields.length === 0)
  ) {
    const names = resources.map(({ resource }) => resource);
    const subtitle =
      names.length > NAMED_RESOURCES ? count(names.length, 'resource') : names.join(', ');
    return <AsText {...props} subtitle={subtitle} />;
  }
  return resources.map(({ resource, change, movedFrom, fields }, index) => (
    <ChangeBox
      key={index}
      title={resource}
      subtitle={movedFrom ? `${movedFrom} → ${file}` : file}
      {...{ change, folded }}
    >
      {fields.map(({ path, before, after }, row) => (
        <LabelledRow key={row} change={{ file, resource, path, before, after }} label={label} />
      ))}
    </ChangeBox>
  ));
}

/** A diff from the API, by resource and field or as text. */
export function FileDiffs({
  files,
  mode,
  folded,
  ...extras
}: Extras & { files: readonly FileDiff[]; mode: DiffMode; folded?: boolean }): ReactNode {
  if (files.length === 0) {
    return (
      <div className="card">
        <Empty icon={Equal} title="No file differs" />
      </div>
    );
  }
  const View = mode === 'text' ? AsText : ByField;
  return (
    <div className="stack">
      {files.map((diff, index) => (
        <View key={diff.file} diff={diff} folded={folded || index >= OPEN_FILES} {...extras} />
      ))}
    </div>
  );
}
