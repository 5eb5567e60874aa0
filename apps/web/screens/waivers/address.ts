export const waiverAddress = (id: string): string => `/waivers/${encodeURIComponent(id)}`;
