import { useLayoutEffect, useRef } from 'preact/hooks';
import { VIEW_KEYS } from '../../canvas/viewKeys';
import { WALK_KEYS } from '../../canvas/walk/walker';
import { features } from '../../features/registry';
import { compared } from '../../state/comparison';
import { IconButton } from '../../ui/Icon';
import { handleKey, type KeyRow, type KeySection, PAGE_KEYS } from '../../ui/keys';
import { MODEL_KEYS } from '../keys';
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
  const sections = sectionsFor(compared.value ? 'comparison' : 'model');
  return (
    <dialog
      ref={dialog}
      class="key-map"
      aria-label="Keyboard shortcuts"
      onClose={onClose}
      onClick={({ target }) => target === dialog.current && close()}
      onKeyDown={(event) => handleKey(event, PAGE_KEYS, { showKeys: close })}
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

/** The features' own sections come first. Then come the frame's, to which a feature may add rows. */
function sectionsFor(screen: KeySection['only']): KeySection[] {
  const frame: KeySection[] = [MODEL_KEYS, PAGE_KEYS, WALK_KEYS, VIEW_KEYS];
  const position = ({ title }: KeySection): number => frame.findIndex((own) => own.title === title);
  const sections = [...features.flatMap(({ keys }) => keys ?? []), ...frame]
    .filter(({ only = screen }) => only === screen)
    .sort((a, b) => position(a) - position(b));
  return [...Map.groupBy(sections, ({ title }) => title).values()].map((parts) => ({
    ...parts[parts.length - 1],
    rows: parts.flatMap(({ rows }) => rows),
  }));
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
