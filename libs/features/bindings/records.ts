import type { SourceRef } from '#core/bindings/source.js';
import type { PackageKey, RevisionName } from '#core/lifecycle/refs.js';
import type { Reach } from '#kernel/rights/caller.js';
import type { RecordOf } from '#platform/database/columns.js';
import type { WriteNeeds } from '#revisions/writes/write.js';
import type { ClusterClients } from '../clusters/clients.js';
import type {
  BindingEntity,
  BindingSourceEntity,
  BindingUseEntity,
  ConsumerEntity,
} from './entities.js';

export type Consumer = RecordOf<ConsumerEntity> & { readonly latestId: string | null };
export type BindingRecord = RecordOf<BindingEntity>;
export type ListedBinding = BindingRecord & { readonly proposal: RevisionName | null };
export type SourceUse = RecordOf<BindingUseEntity> & { readonly ref: SourceRef };

/** An observation is what a source's watch has last told. */
export type Observation = Pick<RecordOf<BindingSourceEntity>, 'version' | 'seen' | 'outage'>;
export type SourceRecord = Observation & Pick<RecordOf<BindingSourceEntity>, 'key' | 'ref'>;

export interface BindingFilter extends Partial<PackageKey> {
  readonly name?: string;
  readonly ready?: boolean;
  readonly source?: PackageKey;
  readonly within?: Reach;
}

export interface BindingNeeds extends WriteNeeds {
  readonly clusters: ClusterClients;
}
