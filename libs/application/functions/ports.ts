import type { JsonObject } from '#core/yaml/json.js';
import type { Page, PageRequest } from '../ports/store.js';

export interface FunctionServiceRecord {
  readonly name: string;
  readonly image: string;
  readonly url: string;
  readonly hasToken: boolean;
  readonly summary: string | null;
  readonly configSchema: JsonObject | null;
  readonly updatedAt: Date;
}

/** A service with what it takes to call it. Only the engine is given these. */
export interface FunctionEndpoint extends FunctionServiceRecord {
  readonly token?: string;
  /** Why its token can't be read. It fails the steps that need this service, and no others. */
  readonly fault?: string;
}

export interface FunctionServiceStore {
  /** Whether the operator lets registered services run. */
  readonly isOn: boolean;
  list(page: PageRequest): Promise<Page<FunctionServiceRecord>>;
  /** None while they are off. One version of an image comes before the image as a whole. */
  endpoints(): Promise<FunctionEndpoint[]>;
  /** Replaces its namesake. False if another service has the image. */
  save(service: FunctionServiceRecord, token: string | undefined): Promise<boolean>;
  delete(name: string): Promise<FunctionServiceRecord | undefined>;
}
