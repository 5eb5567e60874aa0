import { attempt } from '#application/attempts.js';
import type {
  FunctionEndpoint,
  FunctionServiceRecord,
  FunctionServiceStore,
} from '#application/functions/ports.js';
import type { SecretBox } from '../../secrets.js';
import { FunctionServiceEntity } from '../function-entities.js';
import { byName, readPage } from '../paging.js';
import { sql, type Session } from '../sql.js';

const COLUMNS = [
  'name',
  'image',
  'url',
  'sealedToken',
  'summary',
  'configSchema',
  'updatedAt',
] as const;
const SHOWN = sql`name, image, url, sealed_token IS NOT NULL AS has_token, summary, config_schema, updated_at`;

type Row = FunctionServiceRecord & { readonly sealedToken: string | null };

const ownerOf = ({ name }: FunctionServiceRecord): string => `the function service ${name}`;

export function functionServiceStore(
  db: Session,
  secrets: SecretBox,
  isOn: boolean,
): FunctionServiceStore {
  const remove = (name: string): Promise<FunctionServiceRecord | undefined> =>
    db.first(sql`DELETE FROM function_services WHERE name = ${name} RETURNING ${SHOWN}`);
  const endpointOf = ({ sealedToken, ...service }: Row): FunctionEndpoint => {
    if (sealedToken === null) return service;
    const token = attempt(() => secrets.open(sealedToken, ownerOf(service)));
    return typeof token === 'string' ? { ...service, token } : { ...service, fault: token.message };
  };
  return {
    isOn,
    list: (page) =>
      readPage<FunctionServiceRecord>(
        db,
        sql`SELECT ${SHOWN} FROM function_services WHERE true`,
        byName('function-services'),
        page,
      ),
    async endpoints() {
      if (!isOn) return [];
      const all = sql`SELECT ${SHOWN}, sealed_token FROM function_services ORDER BY image ~ '[:@][^/]*$' DESC, image`;
      return (await db.rows<Row>(all)).map(endpointOf);
    },
    async save(service, token) {
      const sealedToken = token === undefined ? null : secrets.seal(token, ownerOf(service));
      // Registrations take turns; readers go on.
      await db.run(sql`LOCK TABLE function_services IN SHARE ROW EXCLUSIVE MODE`);
      await remove(service.name);
      const rows = [{ ...service, sealedToken }];
      return (
        (await db.insert(FunctionServiceEntity, COLUMNS, rows, sql`ON CONFLICT DO NOTHING`)) > 0
      );
    },
    delete: remove,
  };
}
