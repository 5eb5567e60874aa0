export interface ApprovalRule {
  readonly count: number;
  readonly allowSelf: boolean;
}

export const DEFAULT_APPROVAL_RULE: ApprovalRule = { count: 1, allowSelf: true };

/** What is up for approval: some content, and those who are behind it. */
export interface Proposal {
  readonly digest: string;
  readonly authors: readonly string[];
}

export function mayApprove(rule: ApprovalRule, proposal: Proposal, approver: string): boolean {
  return rule.allowSelf || !proposal.authors.includes(approver);
}

/** Each person counts once, and only for the content that they saw. */
export function meetsRule(
  rule: ApprovalRule,
  proposal: Proposal,
  approvals: readonly { readonly by: string; readonly digest: string }[],
): boolean {
  const counted = approvals.filter(
    ({ by, digest }) => digest === proposal.digest && mayApprove(rule, proposal, by),
  );
  return new Set(counted.map(({ by }) => by)).size >= rule.count;
}
