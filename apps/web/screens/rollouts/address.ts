/** Of a rollout's id, or of a package's ref for its latest. */
export const rolloutAddress = (id: string): string => `/rollouts/${encodeURIComponent(id)}`;
