/** What the catalog's functions know of Kubernetes' own kinds. */

export type Scope = 'namespaced' | 'cluster';

/** API group, its versions, its namespaced kinds and its cluster-scoped kinds. */
const GROUPS: readonly (readonly [string, string, string, string])[] = [
  [
    '',
    'v1',
    'ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount',
    'ComponentStatus Namespace Node PersistentVolume',
  ],
  [
    'admissionregistration.k8s.io',
    'v1 v1beta1',
    '',
    'MutatingWebhookConfiguration ValidatingWebhookConfiguration',
  ],
  ['apiextensions.k8s.io', 'v1 v1beta1', '', 'CustomResourceDefinition'],
  ['apiregistration.k8s.io', 'v1 v1beta1', '', 'APIService'],
  ['apps', 'v1', 'ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet', ''],
  ['autoscaling', 'v1 v2 v2beta1 v2beta2', 'HorizontalPodAutoscaler', ''],
  ['batch', 'v1', 'Job', ''],
  ['batch', 'v1 v1beta1', 'CronJob', ''],
  ['certificates.k8s.io', 'v1 v1beta1', '', 'CertificateSigningRequest'],
  ['coordination.k8s.io', 'v1 v1beta1', 'Lease', ''],
  ['discovery.k8s.io', 'v1 v1beta1', 'EndpointSlice', ''],
  ['events.k8s.io', 'v1 v1beta1', 'Event', ''],
  ['extensions', 'v1beta1', 'Ingress', ''],
  [
    'flowcontrol.apiserver.k8s.io',
    'v1 v1beta1 v1beta2 v1beta3',
    '',
    'FlowSchema PriorityLevelConfiguration',
  ],
  ['networking.k8s.io', 'v1', 'NetworkPolicy', ''],
  ['networking.k8s.io', 'v1 v1beta1', 'Ingress', 'IngressClass'],
  ['node.k8s.io', 'v1 v1beta1', '', 'RuntimeClass'],
  ['policy', 'v1 v1beta1', 'PodDisruptionBudget', ''],
  ['policy', 'v1beta1', '', 'PodSecurityPolicy'],
  ['rbac.authorization.k8s.io', 'v1 v1beta1', 'Role RoleBinding', 'ClusterRole ClusterRoleBinding'],
  ['scheduling.k8s.io', 'v1 v1beta1', '', 'PriorityClass'],
  [
    'storage.k8s.io',
    'v1 v1beta1',
    'CSIStorageCapacity',
    'CSIDriver CSINode StorageClass VolumeAttachment',
  ],
];

export function words(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}

const SCOPES = new Map<string, Map<string, Scope>>();
for (const [group, versions, namespaced, cluster] of GROUPS) {
  for (const version of words(versions)) {
    const apiVersion = group ? `${group}/${version}` : version;
    const kinds = SCOPES.get(apiVersion) ?? new Map<string, Scope>();
    for (const kind of words(namespaced)) kinds.set(kind, 'namespaced');
    for (const kind of words(cluster)) kinds.set(kind, 'cluster');
    SCOPES.set(apiVersion, kinds);
  }
}

/** Nothing for a type that isn't built in. */
export function scopeOf({
  apiVersion,
  kind,
}: {
  apiVersion: string;
  kind: string;
}): Scope | undefined {
  return SCOPES.get(apiVersion)?.get(kind);
}

/** Where a workload keeps its pod spec, as a field spec's path. */
export function podSpecPath(kind: string): string {
  if (kind === 'Pod') return 'spec';
  return kind === 'CronJob' ? 'spec/jobTemplate/spec/template/spec' : 'spec/template/spec';
}
