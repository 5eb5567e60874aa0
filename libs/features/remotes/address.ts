export interface GitAddress {
  readonly protocol: string;
  readonly user: string;
  readonly hasPassword: boolean;
  readonly host: string;
  readonly port: string;
  readonly path: string;
}

const SCP_FORM = /^(?:([^@/:]+)(:[^@/]*)?@)?([^@/:]+):(?!\/\/)(.+)$/;

export function parseAddress(url: string): GitAddress | undefined {
  const [, user = '', password, host, path] = SCP_FORM.exec(url) ?? [];
  if (host && path) return { protocol: 'ssh', user, hasPassword: !!password, host, port: '', path };
  if (!URL.canParse(url)) return undefined;
  const parsed = new URL(url);
  return {
    protocol: parsed.protocol.slice(0, -1),
    user: parsed.username,
    hasPassword: parsed.password !== '',
    host: parsed.hostname,
    port: parsed.port,
    path: parsed.pathname,
  };
}

/** It says why the server won't call the URL, and never quotes it: it may hold a secret. */
export function addressFault(url: string): string | undefined {
  const address = parseAddress(url);
  if (!address || !['https', 'http', 'ssh'].includes(address.protocol)) {
    return 'must be an https://, http:// or ssh:// URL, or user@host:path';
  }
  const { protocol, user, hasPassword, host, path } = address;
  if (hasPassword || (protocol !== 'ssh' && user)) {
    return 'must hold no user, password or token: give those as the credential';
  }
  if (/[\s?#\\]/.test(url)) return 'must hold no space, backslash, query or fragment';
  if (!/^(\w[\w.-]*|\[[\da-f:.]+\])$/i.test(host)) return 'must name a host';
  if (protocol === 'ssh' && !(/^(\w[\w.-]*)?$/.test(user) && /^[\w~/][\w~/.+@-]*$/.test(path))) {
    return 'must have a user and a path of letters, digits and "._-~/+@"';
  }
  return undefined;
}

/** Every spelling of one repository, over HTTPS or SSH, gives the same text. */
export function normalisedUrl(url: string): string {
  const address = parseAddress(url);
  const path = (address?.path ?? url).split('/').filter(Boolean).join('/');
  return `${address?.host ?? ''}/${path}`.toLowerCase().replace(/\.git$/, '');
}

/** A credential may be sent only to the server that it was given for. */
export function isSameServer(a: string, b: string): boolean {
  const [one, other] = [parseAddress(a), parseAddress(b)];
  return (['protocol', 'host', 'port'] as const).every((key) => one?.[key] === other?.[key]);
}
