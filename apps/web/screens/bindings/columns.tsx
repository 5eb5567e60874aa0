import { RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Binding } from '#contract/bindings.js';
import { revisionAddress } from '#contract/web.js';
import { useOffers } from '../../data/caller.js';
import { useAction } from '../../data/hooks.js';
import { yamlOf } from '../../diff/lines.js';
import { Status } from '../../ui/badge.js';
import { TaskButton } from '../../ui/button.js';
import { Problem } from '../../ui/problem.js';
import type { Column } from '../../ui/table.js';
import { PackageLink, splitRef } from '../../ui/text.js';
import { toast } from '../../ui/toast.js';
import { bindingsAddress } from './address.js';
import './bindings.css';

function State({ package: ref, ready, reason, message, proposal }: Binding): ReactNode {
  const retry = useAction('retryBindings', () => toast('Its sources are being read again'));
  const mayRetry = useOffers('retryBindings', ref);
  return (
    <>
      <div className="row">
        <Status state={reason} />
        {proposal && <Link to={revisionAddress(proposal.id)}>Review</Link>}
        {mayRetry && !ready && (
          <TaskButton size="small" icon={RotateCw} task={retry} input={{ ref }}>
            Retry
          </TaskButton>
        )}
      </div>
      {message && <p className="reason prose">{message}</p>}
      <Problem error={retry.error} />
    </>
  );
}

function Source(source: Binding['sources'][number]): ReactNode {
  const { from, package: ref, version, publishedVersion, values } = source;
  // The link above names the package already.
  const short = (seen: string): string => (ref ? splitRef(seen)[1] || seen : seen);
  return (
    <div className="binding-source">
      {ref ? <Link to={bindingsAddress(ref)}>{from}</Link> : from}
      {values?.map(({ path, value }) => (
        <pre key={path} tabIndex={0}>
          {yamlOf({ [path]: value })}
        </pre>
      ))}
      <span className="hint">
        {version ? `Last seen at ${short(version)}` : 'Not seen yet'}
        {publishedVersion && publishedVersion !== version && `; uses ${short(publishedVersion)}`}
      </span>
    </div>
  );
}

export const bindingKey = ({ package: ref, name }: Binding): string => `${ref} ${name}`;

export const BINDING_COLUMNS: Column<Binding>[] = [
  {
    header: 'Binding',
    cell: (binding) => (
      <>
        <PackageLink to={binding.package} />
        <p className="hint">
          {binding.name}, in {binding.file}
        </p>
        <State {...binding} />
      </>
    ),
  },
  {
    header: 'Sources and values',
    cell: ({ sources }) => sources.map((source) => <Source key={source.from} {...source} />),
  },
];
