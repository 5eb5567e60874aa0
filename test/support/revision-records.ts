import { DEFAULT_APPROVAL_RULE } from '#core/lifecycle/approval.js';
import { UNREVIEWED, type RevisionRecord } from '#revisions/storage/records.js';

/** It makes a draft of sites/web that has rendered well, for specs that need no database. */
export function revisionRecord({ render = {}, ...given }: Record<string, unknown> = {}) {
  return {
    ...UNREVIEWED,
    id: 'draft',
    repository: 'sites',
    package: 'web',
    packageId: 'web',
    workspace: 'next',
    number: null,
    lastNumber: 0,
    lifecycle: 'Draft',
    version: 1,
    digest: 'digest',
    labels: {},
    authors: ['ann'],
    conflicts: [],
    source: null,
    commit: null,
    upstreamId: null,
    parentId: null,
    latestId: null,
    publishedAt: null,
    admissionStamp: null,
    liveWaiverIds: [],
    approvalRule: DEFAULT_APPROVAL_RULE,
    render: {
      status: 'Succeeded',
      results: [],
      blockers: [],
      openGates: [],
      ...(render as object),
    },
    ...given,
  } as unknown as RevisionRecord;
}
