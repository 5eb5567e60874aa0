/** Whether one use of an image moves to a new tag or digest, and to what. */
import { compareTags, readVersionTag } from '../package/version-tag.js';

/** This is what follows an image's name. */
export interface Pin {
  readonly tag?: string;
  readonly digest?: string;
}

/** The use stays as it is, and this says why. It names nothing of a site's, so that sites share a group. */
export interface Stay {
  readonly why: string;
}

/** This is the code of the warning for a use that stays. */
export const IMAGE_KEPT = 'IMAGE_KEPT';

const NEWER = { why: 'it is at a newer version' };
const UNORDERED = { why: "its tag can't be compared with the new one" };
const HASH = /(?<![a-z\d])g?[a-f\d]{7,}(?![a-z\d])/g;
const byNumbers = new Intl.Collator('en', { numeric: true });

export function textOfPin({ tag, digest }: Pin): string {
  return (tag ? `:${tag}` : '') + (digest ? `@${digest}` : '');
}

/** Tags that are no versions follow each other where only their numbers or hashes differ: `main-41`. */
function nextBuild(own: string, wanted: string): string | Stay {
  const counted = (tag: string): string => tag.replace(HASH, (all) => (/\D/.test(all) ? '0' : all));
  const shapeOf = (tag: string): string => counted(tag).replace(/\d+/g, '0');
  if (shapeOf(own) !== shapeOf(wanted)) return UNORDERED;
  // A hash may be all digits by chance, and then says nothing of order.
  const isOrdered = (counted(own) === own) === (counted(wanted) === wanted);
  return isOrdered && byNumbers.compare(counted(own), counted(wanted)) > 0 ? NEWER : wanted;
}

function nextTag(own: string, wanted: string): string | Stay {
  const [from, to] = [readVersionTag(own), readVersionTag(wanted)];
  if (!from || !to) return nextBuild(own, wanted);
  // A lone number is a major version, a date or a build's count, and only the first has an order here.
  const [lone, dotted] = from.precision < to.precision ? [from, to] : [to, from];
  if (lone.precision === 1 && dotted.precision > 1 && /^\d{4}/.test(lone.version)) return UNORDERED;
  const order = compareTags(from, to);
  if (order > 0) return NEWER;
  // A commit's hash in a suffix names one build, and is no variant to keep.
  const [ours, theirs] = [from, to].map(({ variant }) =>
    variant.replace(HASH, '').split(/[-.]/).filter(Boolean).join('-'),
  );
  if (ours === theirs) return wanted;
  if (order === 0) return own;
  if (from.build >= 0 || from.variant.search(HASH) >= 0)
    return { why: 'its variant has builds of its own, which must be named' };
  return to.release + (from.variant && `-${from.variant}`);
}

/** A digest belongs to one tag, so it never goes with another. No tag means `latest`. */
export function nextPin(own: Pin, wanted: Pin): Pin | Stay {
  const [from, to] = [own.tag ?? 'latest', wanted.tag ?? 'latest'];
  if (own.digest && own.digest === wanted.digest && !own.tag) return own;
  const tag = from === to ? to : nextTag(from, to);
  if (typeof tag !== 'string')
    return own.tag || !own.digest ? tag : { why: 'it has only a digest, which tells no version' };
  const digest = tag === to ? wanted.digest : undefined;
  return tag === from ? { tag: own.tag, digest: digest ?? own.digest } : { tag, digest };
}
