import { render } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { graphOnScreen } from '../../canvas/onScreen';
import { graphTint } from '../../state/panels';
import type { Session } from '../../state/session';
import { Callout, type Notice } from '../../ui/Callout';
import { IconButton } from '../../ui/Icon';
import { ToggleGroup } from '../../ui/ToggleGroup';
import { type ExportOptions, exportPicture } from './exportPicture';
import { type Extent, hasChange } from './extents';
import { pictureStem } from './fileStem';
import './export.css';

const EXTENTS: { value: Extent; label: string }[] = [
  { value: 'view', label: 'In view' },
  { value: 'change', label: 'The change' },
  { value: 'whole', label: 'Whole graph' },
];

const THEMES = [
  { value: false, label: 'Light' },
  { value: true, label: 'Dark' },
];

/** Opens the dialog that exports the graph on screen, whether that is a model, a step or a comparison. */
export function openExport(stem: string): void {
  const shown = graphOnScreen.value;
  const rendered = shown?.viewer.rendered.value;
  if (!rendered) return;
  const host = document.body.appendChild(document.createElement('div'));
  const remove = (): void => {
    render(null, host);
    host.remove();
  };
  render(<ExportDialog stem={stem} rendered={rendered} titles={shown.titles} onClosed={remove} />, host);
}

export function openModelExport({ stem, display }: Session): void {
  if (display.frame.value) openExport(pictureStem(stem, display.frame.value));
}

interface Props extends Pick<ExportOptions, 'stem' | 'rendered' | 'titles'> {
  onClosed(): void;
}

function ExportDialog({ stem, rendered, titles, onClosed }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [closing] = useState(() => new AbortController());
  const [extent, setExtent] = useState<Extent>('view');
  const [isDark, setDark] = useState(() => matchMedia('(prefers-color-scheme: dark)').matches);
  const [busyWith, setBusyWith] = useState<ExportOptions['format'] | null>(null);
  const [notice, setNotice] = useState<Notice | null>(null);
  const close = (): void => dialog.current?.close();

  useLayoutEffect(() => {
    dialog.current?.showModal();
    // The dialog closes if another model is dropped while it is open.
    const viewer = graphOnScreen.peek()?.viewer;
    const unsubscribe = graphOnScreen.subscribe((shown) => shown?.viewer === viewer || close());
    return () => {
      unsubscribe();
      closing.abort();
    };
  }, []);

  async function save(format: ExportOptions['format']): Promise<void> {
    if (busyWith) return;
    setBusyWith(format);
    setNotice(null);
    try {
      const scale = await exportPicture({ stem, rendered, titles, extent, isDark, format }, closing.signal);
      const title = `Saved, but scaled down to ${Math.floor(scale * 100)}%`;
      const lines = ['A browser cannot draw a larger PNG. An SVG keeps every detail.'];
      if (scale < 1) setNotice({ tone: 'warning', title, lines });
      else close();
    } catch (error) {
      setNotice({ tone: 'error', title: 'Not exported', lines: [(error as Error).message] });
    }
    setBusyWith(null);
  }

  return (
    <dialog ref={dialog} class="export" aria-labelledby="export-title" onClose={onClosed}>
      <header>
        <h2 id="export-title">Export a picture</h2>
        <IconButton icon="close" label="Close" shortcut="Esc" onClick={close} />
      </header>
      <ToggleGroup
        label="What to export"
        options={EXTENTS.filter(({ value }) => value !== 'change' || hasChange(rendered))}
        value={extent}
        onChange={(value) => {
          setExtent(value);
          setNotice(null);
        }}
      />
      <ToggleGroup label="Colours" options={THEMES} value={isDark} onChange={setDark} />
      {graphTint.value && (
        <p class="muted">The picture has the operators' own colours, whatever colours the graph.</p>
      )}
      {notice && <Callout {...notice} />}
      <footer>
        <button
          type="button"
          class="button"
          data-once
          aria-busy={busyWith === 'png'}
          onClick={() => save('png')}
        >
          Save PNG
        </button>
        <button
          type="button"
          class="button button-primary"
          aria-busy={busyWith === 'svg'}
          autofocus
          data-once
          onClick={() => save('svg')}
        >
          Save SVG
        </button>
      </footer>
    </dialog>
  );
}
