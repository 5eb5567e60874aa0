import { Store } from '../data/store.js';

export const THEMES = ['system', 'light', 'dark'] as const;
export type Theme = (typeof THEMES)[number];

const KEY = 'stemma.theme';

export const theme = new Store<Theme>(
  THEMES.find((name) => name === localStorage.getItem(KEY)) ?? 'system',
);

export function applyTheme(): void {
  document.documentElement.dataset.theme = theme.get();
}

export function chooseTheme(chosen: Theme): void {
  localStorage.setItem(KEY, chosen);
  theme.set(chosen);
  applyTheme();
}
