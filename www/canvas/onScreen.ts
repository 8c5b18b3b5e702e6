import { signal } from '@preact/signals';
import type { Viewer } from './viewer';

/** The page's main graph, whatever it shows, with the titles of its panes. */
export const graphOnScreen = signal<{ viewer: Viewer; titles: string[] } | null>(null);
