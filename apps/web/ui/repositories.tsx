import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Output } from '#client/client.js';
import { useRolesFor } from '../data/caller.js';
import { useApi } from '../data/hooks.js';
import { SearchFilter, SelectFilter, TextField } from './fields.js';

/** This reads only the first page. */
export function useRepositories(): UseQueryResult<Output<'listRepositories'>> {
  return useApi('listRepositories', { limit: 100 });
}

/** One page of names. Where there are more, the user types. */
export function useRepositoryNames(): { names: string[]; isWhole: boolean } {
  const { data } = useRepositories();
  return { names: data?.items.map(({ name }) => name) ?? [], isWhole: !data?.next };
}

/** Lists the repositories that would take a new package from the user. */
export function useWritableRepositories(): string[] {
  const roles = useRolesFor('createRevision');
  return (useRepositories().data?.items ?? [])
    .filter(({ name }) => roles.some(({ repository }) => (repository ?? name) === name))
    .flatMap(({ name, git }) => (git?.mode === 'mirror' ? [] : name));
}

interface Props {
  readonly value: string | undefined;
  readonly onChange: (name: string) => void;
}

export function RepositoryFilter(props: Props): ReactNode {
  const { names, isWhole } = useRepositoryNames();
  return isWhole ? (
    <SelectFilter label="All repositories" options={names} {...props} />
  ) : (
    <SearchFilter label="Repository" {...props} />
  );
}

export function RepositoryField(
  props: Props & { name?: string; required?: boolean; hint?: string; suggestions?: string[] },
): ReactNode {
  const { names } = useRepositoryNames();
  return (
    <TextField
      label="Repository"
      name="repository"
      suggestions={names}
      {...props}
      value={props.value ?? ''}
    />
  );
}
