import { useLayoutEffect, useRef } from 'preact/hooks';
import { compared } from '../../state/comparison';
import { IconButton } from '../../ui/Icon';
import { handleKey } from '../../ui/keys';
import { KEYS, type KeyRow, type KeySection } from '../../ui/keyTable';
import './keys.css';

const CAPS: Record<string, string | undefined> = {
  ArrowLeft: '←',
  ArrowRight: '→',
  ArrowUp: '↑',
  ArrowDown: '↓',
  PageUp: 'PgUp',
  PageDown: 'PgDn',
  Escape: 'Esc',
  '-': '−',
  Ctrl: /Mac|iPad|iPhone/.test(navigator.userAgent) ? '⌘' : 'Ctrl',
};

export default function KeyMap({ onClose }: { onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  const screen = compared.value ? 'comparison' : 'model';
  const sections = (KEYS as readonly KeySection[]).filter(({ only = screen }) => only === screen);
  return (
    <dialog
      ref={dialog}
      class="key-map"
      aria-label="Keyboard shortcuts"
      onClose={onClose}
      onClick={({ target }) => target === dialog.current && close()}
      onKeyDown={(event) => handleKey(event, { showKeys: close })}
    >
      <header>
        <h2>Keyboard shortcuts</h2>
        <IconButton icon="close" label="Close" shortcut="Esc" onClick={close} />
      </header>
      <div class="key-sections">
        {sections.map(({ title, note, rows }) => (
          <section key={title}>
            <h3 class="heading">{title}</h3>
            {note && <p class="muted">{note}</p>}
            <dl>
              {rows.map((row) => (
                <div key={row.does}>
                  <dt>{row.does}</dt>
                  <dd>
                    {capsOf(row).map((cap) => (
                      <kbd key={cap}>{cap}</kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </dialog>
  );
}

function capsOf({ keys, shown }: KeyRow): string[] {
  if (shown) return [shown];
  const chords = Object.values(keys).map((chords) => [chords].flat()[0]);
  return chords.map((chord) =>
    chord
      .split(/\b\+/)
      .map((key) => CAPS[key] ?? key)
      .join(' '),
  );
}
