import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Store, useStore } from '../data/store.js';

const SHOWN_MS = 4000;
const shown = new Store<{ text: string } | undefined>(undefined);

/** Says that something went well. A failure belongs where it happened, as a `Problem`. */
export function toast(text: string): void {
  const message = { text };
  shown.set(message);
  setTimeout(() => shown.get() === message && shown.set(undefined), SHOWN_MS);
}

export function Toasts(): ReactNode {
  const message = useStore(shown);
  return (
    <div className="toasts" role="status" aria-live="polite">
      {message && (
        <p>
          <CircleCheck />
          {message.text}
        </p>
      )}
    </div>
  );
}
