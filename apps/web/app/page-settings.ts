import { PAGE_SETTINGS, type PageSettings } from '#contract/web.js';

const meta = document.querySelector<HTMLMetaElement>(`meta[name="${PAGE_SETTINGS}"]`)!;

export const pageSettings = JSON.parse(decodeURIComponent(meta.content)) as PageSettings;

/** The server's address as this browser knows it, with a final slash. */
export const appRoot = new URL(document.baseURI);

// The server's is relative to the first address, and the address will change.
document.querySelector('base')!.href = appRoot.href;
