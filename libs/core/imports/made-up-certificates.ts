/** A certificate that a chart makes up is of use only with its key, its authority and its names. */
import { createPrivateKey, X509Certificate } from 'node:crypto';

function certificateIn(pem: string | undefined): X509Certificate | undefined {
  try {
    return new X509Certificate(pem ?? '');
  } catch {
    return undefined;
  }
}

function namesOf(pem: string | undefined): string | undefined {
  const certificate = certificateIn(pem);
  return certificate && `${certificate.subject}\n${certificate.subjectAltName}`;
}

/** Names that differ between the two renders are made up too, so they tell nothing. */
export function hasOtherNames(first: string, second: string | undefined, stored: string): boolean {
  const names = namesOf(first);
  return names === namesOf(second) && names !== namesOf(stored);
}

/** It names the authority of a certificate, or of a key's certificate. A key with none stands alone. */
function authorityOf(pem: string, certificates: readonly X509Certificate[]): string {
  try {
    if (!pem.includes('PRIVATE KEY')) return new X509Certificate(pem).issuer;
    const key = createPrivateKey(pem);
    return certificates.find((each) => each.checkPrivateKey(key))?.issuer ?? pem;
  } catch {
    return '';
  }
}

/** A new certificate is signed by this render's authority, so the old ones can't stay beside it. */
export function renewedWith(all: readonly string[], isNew: (pem: string) => boolean): string[] {
  const certificates = all.flatMap((pem) => certificateIn(pem) ?? []);
  const authorities = all.map((pem) => authorityOf(pem, certificates));
  const renewed = new Set(authorities.filter((_, at) => isNew(all[at] ?? '')));
  return all.filter((_, at) => renewed.has(authorities[at] ?? ''));
}
