import { useEffect, useState } from 'preact/hooks';
import { type Constant, MAX_IN_MEMORY } from '../../lib';
import type { Session } from '../../state/session';
import { stemAt, tensorLabel } from '../../ui/fileNames';
import { Icon } from '../../ui/Icon';
import { saveAs } from '../../ui/saveAs';
import type { Viewpoint } from './choices';
import { partsOf, sliceOf, suffixOf } from './parts';
import type { Holder, Source } from './source';

/** An export comes in parts. This size is large enough to be spooled to disk, and small enough to cancel soon. */
const PART_BYTES = MAX_IN_MEMORY + 1;

interface Props {
  session: Session;
  holder: Holder;
  source: Source;
  constant: Constant;
  viewpoint: Viewpoint;
}

export function ExportButton({ session, holder, source, constant, viewpoint }: Props) {
  const parts = partsOf(constant.shape, viewpoint.axes.value, viewpoint.cursor.value);
  const chosen = parts.find(({ key }) => key === viewpoint.part.value) ?? parts[0];
  const [running, setRunning] = useState<AbortController>();
  const [done, setDone] = useState(0);
  useEffect(() => () => running?.abort(), [running]);

  async function run(): Promise<void> {
    const asking = new AbortController();
    setRunning(asking);
    setDone(0);
    const name = fileName(stemAt(session.stem, holder.step, source[0].subgraph), source, constant).replace(
      /\.npy$/,
      `${suffixOf(chosen.indices)}.npy`,
    );
    try {
      const { file, notes } = await collectParts(
        holder,
        source,
        sliceOf(chosen.indices),
        asking.signal,
        setDone,
      );
      if (asking.signal.aborted) return;
      saveAs(file, name);
      if (notes.length > 0) session.notice.value = { tone: 'info', title: `Exported ${name}`, lines: notes };
    } catch (error) {
      session.report('The values were not exported', error);
    }
    setRunning(undefined);
  }

  return (
    <div class="field constant-export">
      {parts.length > 1 && (
        <select
          aria-label="Part to export"
          title="A channel or a plane is the one through the chosen cell"
          value={chosen.key}
          onChange={({ currentTarget }) => {
            viewpoint.part.value = currentTarget.value;
          }}
        >
          {parts.map(({ key, label }) => (
            <option key={key} value={key}>
              {label}
            </option>
          ))}
        </select>
      )}
      <button type="button" class="button" data-once onClick={running ? () => setRunning(undefined) : run}>
        {running ? <progress aria-label="Exporting" value={done} /> : <Icon name="save" />}
        {running ? 'Cancel' : 'Export .npy'}
      </button>
    </div>
  );
}

async function collectParts(
  { queries }: Holder,
  source: Source,
  slice: string,
  abortSignal: AbortSignal,
  onProgress: (done: number) => void,
) {
  const length = await queries.ask('beginExport', [source, slice], abortSignal);
  const notes: string[] = [];
  let file = new Blob();
  while (file.size < length) {
    const part = await queries.ask('advanceExport', [PART_BYTES], abortSignal);
    file = new Blob([file, part.file]);
    notes.push(...part.warnings);
    onProgress(file.size / length);
  }
  return { file, notes };
}

function fileName(start: string, [, , isDequantized]: Source, constant: Constant): string {
  return `${start}.${tensorLabel(constant)}${isDequantized ? '.dequantized' : ''}.npy`;
}
