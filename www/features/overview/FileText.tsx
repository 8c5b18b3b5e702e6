import { useEffect, useState } from 'preact/hooks';
import type { Session } from '../../state/session';
import { Warnings } from '../../ui/details/parts';
import { Icon } from '../../ui/Icon';
import { saveAs } from '../../ui/saveAs';
import { pluralize } from '../../ui/text';
import { VirtualList } from '../../ui/VirtualList';

const LONGEST_SHOWN = 8 << 20;
const LONGEST_LINE = 2000;
const LINE_HEIGHT = 20;
const MAX_LINES_IN_VIEW = 12;

interface Source {
  session: Session;
  get(): Promise<{ file: Blob }>;
  savedAs(): string;
}

interface Props extends Source {
  name: string;
  /** The file's size, if that is known before it is made. */
  bytes?: number;
  /** What each line is. */
  unit?: string;
}

export function DownloadButton({ session, get, savedAs }: Source) {
  const download = (): Promise<void> =>
    get().then(
      ({ file }) => saveAs(new Blob([file], { type: 'application/octet-stream' }), savedAs()),
      (error) => session.report('The file was not saved', error),
    );
  return (
    <button type="button" class="button" data-once onClick={download}>
      <Icon name="save" />
      Download
    </button>
  );
}

/** A file that can be downloaded, and is shown if it is text. */
export function FileText({ name, bytes = 0, unit = 'line', ...source }: Props) {
  /** The file's lines, or a sentence that says why they are not shown. */
  const [text, setText] = useState<string[] | string>();
  useEffect(() => {
    if (bytes > LONGEST_SHOWN) setText('It is too long to show here.');
    else
      source
        .get()
        .then((answer) => linesOf(answer.file))
        .then(setText, (error: Error) => setText(error.message));
  }, [source.session, source.session.edits.list.value, name, bytes]);
  return (
    <>
      <p class="about-actions">
        <DownloadButton {...source} />
        {Array.isArray(text) && <span class="muted">{pluralize(text.length, unit)}, numbered from 0</span>}
      </p>
      {typeof text === 'string' ? (
        <Warnings lines={[text]} />
      ) : (
        text?.[0] !== undefined && <Lines name={name} lines={text} />
      )}
    </>
  );
}

function Lines({ name, lines }: { name: string; lines: string[] }) {
  const [chosen, choose] = useState<number | null>(null);
  const height = Math.min(lines.length, MAX_LINES_IN_VIEW) * LINE_HEIGHT;
  return (
    <div class="about-lines" style={{ height: `${height}px`, '--digits': String(lines.length).length }}>
      <VirtualList
        label={name}
        count={lines.length}
        chosen={chosen}
        rowHeight={LINE_HEIGHT}
        onChoose={choose}
      >
        {(index) => (
          <code>
            <span class="line-number">{index}</span>
            {lines[index].slice(0, LONGEST_LINE)}
            {lines[index].length > LONGEST_LINE && '…'}
          </code>
        )}
      </VirtualList>
    </div>
  );
}

async function linesOf(file: Blob): Promise<string[] | string> {
  const text = await file.text();
  if (text.includes('\0')) return 'It is not text.';
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
}
