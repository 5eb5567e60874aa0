/** A repository's approval rule, and what a proposal still lacks under it. */

export interface ApprovalRule {
  readonly count: number;
  readonly allowSelf: boolean;
  /** Users, and groups as `group:NAME`. If there are none, anyone with the role counts. */
  readonly approvers: readonly string[];
  readonly requiredChecks: readonly string[];
  readonly autoApprove: string | null;
}

export const DEFAULT_APPROVAL_RULE: ApprovalRule = {
  count: 1,
  allowSelf: true,
  approvers: [],
  requiredChecks: [],
  autoApprove: null,
};

/** The server's own check of a publication, in a repository that has a cluster. */
export const DRY_RUN_CHECK = 'cluster-dry-run';

/** This stands in place of an `autoApprove` expression where a git remote's review counts. */
export const TRUSTED_REVIEW = 'git.trustReview';

export interface Person {
  readonly by: string;
  readonly groups: readonly string[];
}

export type CheckStatus = 'Pending' | 'Passed' | 'Failed';

/** What an `autoApprove` expression made of a proposal. */
export interface AutoApproval {
  readonly expression: string;
  readonly approved: boolean;
  readonly reason: string;
}

/** What is up for approval, with the approvals and checks that were given for exactly that. */
export interface Proposal {
  readonly authors: readonly string[];
  readonly approvals: readonly Person[];
  readonly checks: readonly { name: string; status: CheckStatus; by: string }[];
  readonly autoApproval: AutoApproval | null;
}

export interface Blocker {
  readonly code:
    | 'RENDER_FAILED'
    | 'STALE_RENDER'
    | 'WAIVER_ENDED'
    | 'NOT_PROPOSABLE'
    | 'UNRESOLVED_CONFLICTS'
    | 'STALE_PARENT'
    | 'GATE_OPEN'
    | 'CHECK_PENDING'
    | 'CHECK_FAILED'
    | 'DELETION_NOT_CONFIRMED'
    | 'OBJECTS_REMAIN'
    | 'APPROVALS_MISSING'
    | 'FROZEN';
  readonly message: string;
  /** This names the gate, the check, the freeze or the waiver. */
  readonly name?: string;
}

const GROUP = 'group:';

export function isGroup(name: string): boolean {
  return name.startsWith(GROUP);
}

/** The entries of `approvers` or `reviewers` that stand for someone. No user passes for a group. */
export function namesOf({ by, groups }: Person): string[] {
  return [...(isGroup(by) ? [] : [by]), ...groups.map((group) => GROUP + group)];
}

export function isSelfReview(rule: ApprovalRule, authors: readonly string[], by: string): boolean {
  return !rule.allowSelf && authors.includes(by);
}

export function isApprover({ approvers }: ApprovalRule, person: Person): boolean {
  return approvers.length === 0 || namesOf(person).some((name) => approvers.includes(name));
}

export function counts(rule: ApprovalRule, authors: readonly string[], person: Person): boolean {
  return isApprover(rule, person) && !isSelfReview(rule, authors, person.by);
}

/** Lists the people whose approvals count, in the order in which they approved. */
export function countedApprovers(rule: ApprovalRule, { authors, approvals }: Proposal): string[] {
  return [...new Set(approvals.filter((each) => counts(rule, authors, each)).map(({ by }) => by))];
}

export function isInForce(rule: ApprovalRule, { expression }: AutoApproval): boolean {
  return expression === rule.autoApprove || expression === TRUSTED_REVIEW;
}

/** The rule counts as it is now, so that a tighter rule holds open proposals too. */
export function missingApprovals(rule: ApprovalRule, proposal: Proposal): number {
  const { autoApproval } = proposal;
  if (autoApproval?.approved && isInForce(rule, autoApproval)) return 0;
  return Math.max(0, rule.count - countedApprovers(rule, proposal).length);
}

function approvalBlockers(rule: ApprovalRule, proposal: Proposal): Blocker[] {
  const missing = missingApprovals(rule, proposal);
  if (missing === 0) return [];
  const amount = missing === 1 ? '1 more approval' : `${missing} more approvals`;
  const from = rule.approvers.length > 0 ? ` from ${rule.approvers.join(', ')}` : '';
  const apart = rule.allowSelf ? '' : ', not from an author';
  return [{ code: 'APPROVALS_MISSING', message: `It needs ${amount}${from}${apart}.` }];
}

function checkBlockers(rule: ApprovalRule, { checks, authors }: Proposal): Blocker[] {
  return rule.requiredChecks.flatMap((name): Blocker[] => {
    const check = checks.find((each) => each.name === name);
    const pending = (state: string): Blocker[] => [
      { code: 'CHECK_PENDING', name, message: `The check ${name} ${state}.` },
    ];
    if (!check) return pending('has not been posted');
    if (check.status === 'Pending') return pending('has not finished');
    if (check.status === 'Failed') {
      return [{ code: 'CHECK_FAILED', name, message: `The check ${name} failed.` }];
    }
    return isSelfReview(rule, authors, check.by) ? pending('was passed only by an author') : [];
  });
}

export function ruleBlockers(rule: ApprovalRule, proposal: Proposal): Blocker[] {
  return [...checkBlockers(rule, proposal), ...approvalBlockers(rule, proposal)];
}
