import { useEffect, useState } from 'preact/hooks';
import type { Attachment } from '../../lib';
import type { Session } from '../../state/session';
import { ShowMoreList, Warnings } from '../../ui/details/parts';
import { memberName } from '../../ui/fileNames';
import { Icon } from '../../ui/Icon';
import { saveAs } from '../../ui/saveAs';
import { pluralize } from '../../ui/text';
import { VirtualList } from '../../ui/VirtualList';
import { Disclosure, sizeOf } from './Entry';

const LONGEST_SHOWN = 8 << 20;
const LONGEST_LINE = 2000;
const LINE_HEIGHT = 20;
const MAX_LINES_IN_VIEW = 12;

interface Props {
  session: Session;
  file: Attachment;
  index: number;
  /** The paths of all the attached files. */
  paths: readonly string[];
}

export function Attachments({ session, files }: { session: Session; files: Attachment[] }) {
  const paths = files.map(({ name }) => name);
  return (
    <ShowMoreList items={[...files.entries()]}>
      {([index, file]) => (
        <Disclosure name={file.name} note={sizeOf(file.bytes)}>
          <Contents session={session} file={file} index={index} paths={paths} />
        </Disclosure>
      )}
    </ShowMoreList>
  );
}

function Contents({ session, file, index, paths }: Props) {
  /** The file's lines, or a sentence that says why they are not shown. */
  const [text, setText] = useState<string[] | string>();
  useEffect(() => {
    if (file.bytes > LONGEST_SHOWN) setText('It is too long to show here.');
    else
      session.queries
        .ask('attachment', [index])
        .then((answer) => linesOf(answer.file))
        .then(setText, (error: Error) => setText(error.message));
  }, [session, index]);
  const download = (): Promise<void> =>
    session.queries.ask('attachment', [index]).then(
      (answer) =>
        saveAs(new Blob([answer.file], { type: 'application/octet-stream' }), memberName(paths, index)),
      (error) => session.report('The file was not saved', error),
    );
  return (
    <>
      <p class="about-actions">
        <button type="button" class="button" data-once onClick={download}>
          <Icon name="save" />
          Download
        </button>
        {Array.isArray(text) && <span class="muted">{pluralize(text.length, 'line')}, numbered from 0</span>}
      </p>
      {typeof text === 'string' ? (
        <Warnings lines={[text]} />
      ) : (
        text?.[0] !== undefined && <Lines name={file.name} lines={text} />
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
