import { effect } from '@preact/signals';
import { compared, comparisonState } from '../state/comparison';
import { failure, isClassifyingFiles, opening, screen } from '../state/screen';

/** Keeps the title, and the root element's `data-state` and `data-step`, true to what is on screen. */
export function reflectInDocument(): void {
  const { dataset } = document.documentElement;
  effect(() => {
    const now = screen.value;
    const painted = now.kind === 'open' ? now.session.display.painted.value : null;
    const state = now.kind !== 'open' ? now.kind : painted ? 'drawn' : 'loading';
    if (isClassifyingFiles.value || opening.value) dataset.state = 'loading';
    // A script must learn that its file did not open, even though the model from before is still drawn.
    else if (failure.value) dataset.state = 'failed';
    else dataset.state = compared.value ? comparisonState.value : state;
    if (painted && !compared.value) dataset.step = String(painted.step);
    else delete dataset.step;
  });
  effect(() => {
    const now = screen.value;
    const name = compared.value?.map(({ name }) => name).join(' → ') ?? (now.kind !== 'empty' && now.name);
    document.title = name ? `${name} · Fuselens` : 'Fuselens';
  });
}
