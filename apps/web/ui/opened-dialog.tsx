import { Fragment, useEffect, type ReactNode } from 'react';
import { useLocation } from 'react-router';
import { Store, useStore } from '../data/store.js';

const opened = new Store<{ dialog: ReactNode; key: number } | undefined>(undefined);
let lastKey = 0;

/**
 * The dialog keeps what it was given: a live update neither changes what is being confirmed, nor
 * closes it by taking its button away.
 */
export function openDialog(dialog: ReactNode): void {
  opened.set({ dialog, key: ++lastKey });
}

export function closeDialog(): void {
  opened.set(undefined);
}

export function OpenedDialog(): ReactNode {
  const current = useStore(opened);
  const { pathname } = useLocation();
  useEffect(() => closeDialog, [pathname]);
  return current && <Fragment key={current.key}>{current.dialog}</Fragment>;
}
