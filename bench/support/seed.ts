/** A fleet of any size in seconds: one site is made through the API, and SQL repeats its rows. */
import type { Client } from '#client/client.js';
import type { File } from '#contract/revisions.js';
import { withConnection } from './postgres.js';

export const REVISIONS_A_SITE = 4;
/** How many sites have each rare trait, in a fleet of any size. They are spread evenly. */
export const RARE = 25;

export function packageFiles(value: string): File[] {
  const head = (version: string, kind: string): string =>
    `apiVersion: ${version}\nkind: ${kind}\nmetadata:\n  name: app\n`;
  return [
    { path: 'Kptfile', content: head('kpt.dev/v1', 'Kptfile') },
    { path: 'settings.yaml', content: `${head('v1', 'ConfigMap')}data:\n  value: ${value}\n` },
  ];
}

export async function publish(client: Client, draft: Promise<{ id: string }>): Promise<string> {
  const { id } = await draft;
  await client.call('proposeRevision', { id });
  await client.call('approveRevision', { id });
  return id;
}

export function publishBlueprint(client: Client, name: string, value: string): Promise<string> {
  const input = { repository: 'blueprints', package: name, files: packageFiles(value) };
  return publish(client, client.call('createRevision', input));
}

// $1: sites. $2: sites between two with the same rare trait. $3 to $5: the usual, old and other upstream.
const SITES = `
  CREATE TEMPORARY TABLE sites AS
  SELECT n, gen_random_uuid() AS id, 'site-' || lpad(n::text, 6, '0') AS name,
    CASE WHEN n % $2 = 0 THEN 'lab' ELSE 'sites' END AS repository,
    CASE n % $2 WHEN 1 THEN $4::uuid WHEN 2 THEN $5::uuid ELSE $3::uuid END AS upstream_id,
    jsonb_build_object('tier', 'edge', 'region', (ARRAY['eu', 'us', 'asia'])[n % 3 + 1])
      || CASE WHEN n % $2 = 3 THEN '{"canary": "true"}'::jsonb ELSE '{}' END AS labels,
    ${REVISIONS_A_SITE} - (n % $2 = 4)::int AS published
  FROM generate_series(1, $1::int) AS n`;

const idOf = (number: string): string => `md5(site.id::text || ${number})::uuid`;

// $1: the revision whose rows are repeated.
const PACKAGES = `
  INSERT INTO packages SELECT made.* FROM sites site, packages model,
    jsonb_populate_record(model, jsonb_build_object(
      'id', site.id, 'repository', site.repository, 'name', site.name, 'labels', site.labels,
      'last_number', site.published, 'latest_id', ${idOf('site.published')},
      'upstream_id', site.upstream_id,
      'upstream_package_id', (SELECT package_id FROM revisions WHERE id = site.upstream_id))) made
  WHERE model.latest_id = $1 ORDER BY site.n`;
const REVISIONS = `
  INSERT INTO revisions SELECT made.*
  FROM generate_series(1, ${REVISIONS_A_SITE}) AS step, sites site, revisions model,
    jsonb_populate_record(model, jsonb_build_object(
      'id', ${idOf('step')}, 'position', nextval('revisions_position_seq'), 'package_id', site.id,
      'repository', site.repository, 'upstream_id', site.upstream_id,
      'parent_id', CASE WHEN step > 1 THEN ${idOf('(step - 1)')} END)
      || CASE WHEN step <= site.published
        THEN jsonb_build_object('number', step, 'workspace', 'step-' || step)
        ELSE '{"number": null, "workspace": "pending", "lifecycle": "Draft", "commit": null,
               "published_at": null, "published_by": null, "approvals": []}' END) made
  WHERE model.id = $1`;

/**
 * Sites are `sites/site-000001` and so on: copies of `blueprints/webapp@v2`, with the labels `tier`
 * and `region`. The rare traits: in the repository `lab`, a copy of `webapp@v1`, a copy of
 * `blueprints/other`, the label `canary`, and a last revision that is the draft `pending`.
 */
export async function seedFleet(client: Client, databaseUrl: string, sites: number): Promise<void> {
  for (const name of ['blueprints', 'sites', 'lab'])
    await client.call('createRepository', { name });
  const old = await publishBlueprint(client, 'webapp', 'one');
  const usual = await publishBlueprint(client, 'webapp', 'two');
  const other = await publishBlueprint(client, 'other', 'one');
  const clone = { repository: 'sites', package: 'model', clone: { upstream: usual } };
  const model = await publish(client, client.call('createRevision', clone));
  await withConnection(databaseUrl, async (db) => {
    await db.query(SITES, [sites, sites / RARE, usual, old, other]);
    await db.query(PACKAGES, [model]);
    await db.query(REVISIONS, [model]);
    // As autovacuum would have, while so many were written.
    await db.query('VACUUM (ANALYZE)');
  });
}
