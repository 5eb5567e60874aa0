import { OIDC_PREFIX } from '#contract/users.js';
import { isGroup } from '#core/lifecycle/approval.js';
import type { Db } from '#kernel/db.js';
import { groupStore, userStore } from '#kernel/storage/access.js';
import { invalidInput } from '#platform/input.js';

async function faultOf(db: Db, entry: string): Promise<string | undefined> {
  const name = isGroup(entry) ? entry.slice(entry.indexOf(':') + 1) : entry;
  // The provider's users and groups are unknown here until they sign in.
  if (name.startsWith(OIDC_PREFIX)) return undefined;
  const isGroupsName = (await groupStore(db).find(name)) !== undefined;
  if (isGroup(entry)) {
    if (isGroupsName) return undefined;
    return `there is no group ${name}. One from single sign-on is group:${OIDC_PREFIX}NAME`;
  }
  if (await userStore(db).find(name)) return undefined;
  const hint = isGroupsName
    ? `The group is group:${name}`
    : `One from single sign-on is ${OIDC_PREFIX}NAME`;
  return `there is no user ${name}. ${hint}`;
}

/** It refuses an approver or a reviewer who doesn't exist, unless they were named already. */
export async function checkPeople(
  db: Db,
  field: string,
  entries: readonly string[] = [],
  named: readonly string[] = [],
): Promise<void> {
  for (const entry of entries) {
    const fault = named.includes(entry) ? undefined : await faultOf(db, entry);
    if (fault) throw invalidInput(field, fault);
  }
}
