import type { ReactNode } from 'react';
import type { Problem } from '#contract/common.js';
import { Findings } from './problem.js';
import { capitalized, count } from './text.js';

/** Why one row of a list failed. Its findings are folded away. */
export function Reason({ message, results }: Omit<Problem, 'code'>): ReactNode {
  return (
    <div className="reason">
      <p className="prose">{capitalized(message)}</p>
      {results.length > 0 && (
        <details>
          <summary>{count(results.length, 'finding')}</summary>
          <Findings findings={results} />
        </details>
      )}
    </div>
  );
}
