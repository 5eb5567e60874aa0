import type { AddedStep, Admission, KindFunction } from '#core/control/admission.js';
import type { Page, PageRequest } from '../ports/store.js';

export interface RepositoryPolicy {
  readonly mutators: readonly AddedStep[];
  readonly validators: readonly AddedStep[];
}

export type KindFunctionRecord = KindFunction & { readonly name: string };

export interface StampedAdmission {
  readonly admission: Admission;
  /** Changes with it. Null where it has no steps. */
  readonly stamp: string | null;
}

export interface AdmissionStore {
  /** By name, for those of the repositories that exist. */
  of(repositories: readonly string[]): Promise<Map<string, StampedAdmission>>;
  /** In the order of their names. */
  kindFunctions(): Promise<KindFunctionRecord[]>;
  listKindFunctions(page: PageRequest): Promise<Page<KindFunctionRecord>>;
  saveKindFunction(record: KindFunctionRecord): Promise<void>;
  deleteKindFunction(name: string): Promise<KindFunctionRecord | undefined>;
}
