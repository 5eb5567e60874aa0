/** What an operation asks of its caller. */
export type Permission = 'read' | 'edit' | 'approve' | 'administer';

/** Each may do all that those before it may. */
export const ROLES = ['viewer', 'editor', 'approver', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export const LEAST_ROLE: Readonly<Record<Permission, Role>> = {
  read: 'viewer',
  edit: 'editor',
  approve: 'approver',
  administer: 'admin',
};
