import { randomUUID } from 'node:crypto';

/** As JSON, with each bigint as a number with all its digits. Node 20 has no `JSON.rawJSON`. */
export function printBody(body: unknown): string {
  let mark: string | undefined;
  const text = JSON.stringify(body, (_key, value: unknown) =>
    typeof value === 'bigint' ? `${(mark ??= randomUUID())}${value}` : value,
  );
  return mark ? text.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1') : text;
}
