import { ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Grant } from '#contract/grants.js';
import { ROLES, type Role } from '#contract/permissions.js';
import { useFilters, type Filters } from '../../data/filters.js';
import { optional, useFields } from '../../data/form.js';
import { usePage } from '../../data/paging.js';
import { ActionDialog, confirmAction } from '../../ui/action-dialog.js';
import { Button } from '../../ui/button.js';
import { LinkedFilter, SearchFilter, SelectField, TextField } from '../../ui/fields.js';
import { Page } from '../../ui/page.js';
import { RepositoryField, RepositoryFilter } from '../../ui/repositories.js';
import { Empty } from '../../ui/states.js';
import { actionsColumn, PagedTable, type Column } from '../../ui/table.js';
import { capitalized, Time } from '../../ui/text.js';
import { NewButton } from './parts.js';

const MEANINGS: Record<Role, string> = {
  viewer: 'Reads packages and their history.',
  editor: 'Also writes drafts, and proposes them.',
  approver: 'Also approves, rejects and rolls back.',
  admin: 'Also grants roles, reads the audit log and changes settings.',
};

function NewGrant({
  user,
  group,
  repository,
}: Filters<'user' | 'group' | 'repository'>): ReactNode {
  const { bind, values } = useFields({
    to: group ? 'group' : 'user',
    subject: group ?? user ?? '',
    role: 'viewer',
    repository: repository ?? '',
    path: '',
  });
  const role = values.role as Role;
  return (
    <ActionDialog
      title="Grant a role"
      submit="Grant"
      done="Granted"
      operation="createGrant"
      input={() => ({
        role,
        [values.to]: values.subject.trim(),
        repository: optional(values.repository),
        path: optional(values.path),
      })}
    >
      <div className="columns">
        <SelectField
          label="To"
          options={[
            ['user', 'A user'],
            ['group', 'A group'],
          ]}
          {...bind('to')}
        />
        <TextField label="Name" required {...bind('subject', values.to)} />
      </div>
      <SelectField
        label="Role"
        options={ROLES.map((each) => [each, capitalized(each)])}
        hint={MEANINGS[role]}
        {...bind('role')}
      />
      <div className="columns">
        <RepositoryField hint="With none, the whole server." {...bind('repository')} />
        <TextField label="Path" hint="A package or folder of it." {...bind('path')} />
      </div>
    </ActionDialog>
  );
}

function placeOf({ repository, path }: Grant): string {
  return repository ? [repository, path].filter(Boolean).join('/') : 'the whole server';
}

const confirmRemoval = (grant: Grant): void =>
  confirmAction({
    title: 'Take the role away?',
    description: `${grant.user ?? `Each member of ${grant.group}`} loses ${grant.role} on ${placeOf(grant)}, at once.`,
    submit: 'Take away',
    danger: true,
    done: 'Taken away',
    operation: 'deleteGrant',
    input: () => ({ id: grant.id }),
  });

const COLUMNS: Column<Grant>[] = [
  {
    header: 'Who',
    cell: ({ user, group }) => (
      <span className="name">
        {group && <span className="muted">group </span>}
        {user ?? group}
      </span>
    ),
  },
  { header: 'Role', cell: ({ role }) => capitalized(role) },
  { header: 'On', cell: (grant) => <span className="anywhere">{placeOf(grant)}</span> },
  { header: 'Granted', cell: ({ createdAt }) => <Time at={createdAt} />, secondary: true },
  actionsColumn((grant) => (
    <Button size="small" onClick={() => confirmRemoval(grant)}>
      Remove
    </Button>
  )),
];

export default function Roles(): ReactNode {
  const [filters, bind] = useFilters('search', 'user', 'group', 'repository');
  const page = usePage('listGrants', { ...filters, withGroups: true });
  return (
    <Page
      title="Roles"
      description="Grants only add up. A user also holds those of their groups."
      actions={<NewButton dialog={<NewGrant {...filters} />}>Grant a role</NewButton>}
    >
      <div className="toolbar">
        <SearchFilter label="User or group" {...bind('search')} />
        <RepositoryFilter {...bind('repository')} />
        <LinkedFilter label="User" {...bind('user')} />
        <LinkedFilter label="Group" {...bind('group')} />
      </div>
      <PagedTable
        label="Grants"
        page={page}
        columns={COLUMNS}
        stacks
        rowKey={({ id }) => id}
        empty={<Empty icon={ShieldCheck} title="No grants" />}
      />
    </Page>
  );
}
