import type { ReactNode } from 'react';
import {
  VARIANT_EFFECTS,
  type VariantEffect,
  type VariantSetPreview,
} from '#contract/variant-sets.js';
import { Notice } from '../../ui/problem.js';
import { count } from '../../ui/text.js';

const NAMES_SHOWN = 8;
const HARMLESS: readonly VariantEffect[] = ['create', 'adopt', 'take-back'];

export function SavePreview({ changes, faults }: VariantSetPreview): ReactNode {
  return (
    <>
      {changes.map(({ effect, count: size, packages }) => (
        <Notice
          key={effect}
          tone={HARMLESS.includes(effect) ? 'info' : 'warning'}
          title={`${count(size, 'package')} ${VARIANT_EFFECTS[effect]}`}
        >
          <div className="anywhere">
            {packages.slice(0, NAMES_SHOWN).map((ref) => (
              <p key={ref}>{ref}</p>
            ))}
            {size > NAMES_SHOWN && <p>and {(size - NAMES_SHOWN).toLocaleString('en')} more</p>}
          </div>
        </Notice>
      ))}
      {faults.length > 0 && (
        <Notice tone="warning" title="Some targets give no package. Until they do, none leaves">
          <p>{faults[0]}</p>
        </Notice>
      )}
    </>
  );
}
