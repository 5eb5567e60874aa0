import { useEffect, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { Dialog } from '../ui/dialog.js';
import type { Destination } from './navigation.js';

const NOT_FOR_SHORTCUTS = 'input, textarea, select, [contenteditable], [role=dialog], [role=menu]';

function stepThroughRows(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('main [data-row]')];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  rows[at < 0 ? 0 : at + step]?.querySelector<HTMLElement>('a, button')?.focus();
}

export function useShortcuts(destinations: readonly Destination[], showHelp: () => void): void {
  const navigate = useNavigate();
  useEffect(() => {
    let last = '';
    const commands: Partial<Record<string, () => void>> = {
      '/': () => document.querySelector<HTMLElement>('main input[type=search]')?.focus(),
      '?': showHelp,
      j: () => stepThroughRows(1),
      k: () => stepThroughRows(-1),
    };
    const onKey = (event: KeyboardEvent): void => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof Element && event.target.closest(NOT_FOR_SHORTCUTS)) return;
      const to = last === 'g' && destinations.find(({ key }) => key === event.key)?.to;
      const command = to ? () => void navigate(to) : commands[event.key];
      last = event.key;
      if (!command) return;
      event.preventDefault();
      command();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [destinations, navigate, showHelp]);
}

interface Props {
  readonly destinations: readonly Destination[];
  readonly onClose: () => void;
}

export function ShortcutsDialog({ destinations, onClose }: Props): ReactNode {
  const shortcuts = [
    ['/', 'Search this list'],
    ['j', 'Next row'],
    ['k', 'Previous row'],
    ['Ctrl S', 'Save, in the editor'],
    ...destinations.flatMap(({ key, label }) => (key ? [[`g ${key}`, `Go to ${label}`]] : [])),
  ];
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <ul className="stack tight">
        {shortcuts.map(([keys = '', meaning]) => (
          <li key={keys} className="row">
            <span className="grow">{meaning}</span>
            {keys.split(' ').map((key, index) => (
              <kbd key={index}>{key}</kbd>
            ))}
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
