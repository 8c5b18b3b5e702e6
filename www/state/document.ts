import { effect } from '@preact/signals';
import { isSorting, screen } from './app';

/** Keeps the title, and the root element's `data-state` and `data-step`, true to what is on screen. */
export function reflectInDocument(): void {
  const { dataset } = document.documentElement;
  effect(() => {
    const now = screen.value;
    const painted = now.kind === 'open' ? now.session.stage.painted.value : null;
    const state = now.kind !== 'open' ? now.kind : painted ? 'drawn' : 'loading';
    dataset.state = isSorting.value ? 'loading' : state;
    if (painted) dataset.step = String(painted.step);
    else delete dataset.step;
  });
  effect(() => {
    const now = screen.value;
    document.title = now.kind === 'empty' ? 'Fuselens' : `${now.name} · Fuselens`;
  });
}
