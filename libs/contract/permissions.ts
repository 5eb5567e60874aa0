/** What an operation asks of its caller. */
export type Permission = 'read' | 'edit' | 'approve' | 'administer';
