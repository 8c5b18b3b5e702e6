import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type FedInput, isNamedAsFeed, type Preview } from '../../lib';
import type { Feeds, Port } from '../../state/feeds';
import { droppedFolder, filesIn } from '../../state/folders';
import { useShowMore } from '../../ui/details/parts';
import { IconButton } from '../../ui/Icon';
import { Name } from '../../ui/Name';
import { pluralize } from '../../ui/text';
import { PreprocessingFields } from './PreprocessingFields';
import './feeds.css';

interface Props {
  feeds: Feeds;
  ports: readonly Port[];
  /** What became of the files, by the inputs' positions, once a worker has read them. */
  fed?: readonly FedInput[];
}

const ROWS_AT_FIRST = 8;

/** A row for each input, where its files are chosen or dropped. */
export function InputRows({ feeds, ports, fed }: Props) {
  const [shown, more] = useShowMore([...ports], ROWS_AT_FIRST);
  const archives = feeds.filesOf(undefined);
  if (ports.length === 0) return <p class="muted">The model has no inputs.</p>;
  return (
    <div class="input-rows">
      {archives.length > 0 && <ChosenFiles files={archives} onClear={() => feeds.choose(undefined, [])} />}
      {shown.map((port, input) => (
        <InputRow key={input} {...{ feeds, port, input }} fed={fed?.[input]} />
      ))}
      {more}
      {feeds.caveat.value && <p class="caution">{feeds.caveat.value}</p>}
    </div>
  );
}

function InputRow({ feeds, port, input, fed }: { feeds: Feeds; port: Port; input: number; fed?: FedInput }) {
  const files = feeds.filesOf(input);
  const [isTarget, setTarget] = useState(false);
  const [emptyFolder, setEmptyFolder] = useState<string>();
  const [filePicker, folderPicker] = [useRef<HTMLInputElement>(null), useRef<HTMLInputElement>(null)];

  function take(chosen: File[], folder?: string): void {
    const usable = folder === undefined ? chosen : chosen.filter(isNamedAsFeed);
    setEmptyFolder(usable.length === 0 ? folder : undefined);
    if (usable.length > 0) feeds.choose(input, usable);
  }

  function onPick({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    const chosen = [...(currentTarget.files ?? [])];
    const [folder] = chosen[0]?.webkitRelativePath.split('/') ?? [];
    take(
      chosen.filter((file) => file.webkitRelativePath.split('/').length <= 2),
      folder || undefined,
    );
    // Without this reset, picking the same file again would fire no change event.
    currentTarget.value = '';
  }

  function onDrop(event: DragEvent): void {
    setTarget(false);
    const [folder, dropped] = [droppedFolder(event), [...(event.dataTransfer?.files ?? [])]];
    // A model that is dropped here still opens.
    if (!folder && !dropped.every(isNamedAsFeed)) return;
    event.preventDefault();
    if (folder) void filesIn(folder).then((inside) => take(inside, folder.name));
    else take(dropped);
  }

  const isPicture = Boolean(fed?.preview) || files.some(({ type }) => type.startsWith('image/'));
  return (
    <fieldset
      class="input-row"
      aria-label={`Input ${port.name || input}`}
      data-target={isTarget}
      onDragOver={() => setTarget(true)}
      onDragLeave={() => setTarget(false)}
      onDrop={onDrop}
    >
      <div class="input-head">
        <Name of={port} />
        <span class="muted">
          {port.shape} {port.dtype}
        </span>
      </div>
      <div class="input-files">
        <button type="button" class="button" onClick={() => filePicker.current?.click()}>
          Choose files…
        </button>
        <button type="button" class="button" onClick={() => folderPicker.current?.click()}>
          Folder…
        </button>
        {files.length > 0 ? (
          <ChosenFiles files={files} current={fed?.file} onClear={() => feeds.choose(input, [])} />
        ) : (
          <span class="muted">{fed?.file ?? 'Seeded values'}</span>
        )}
        <input ref={filePicker} type="file" aria-label="Files" multiple hidden onChange={onPick} />
        <input
          ref={folderPicker}
          type="file"
          aria-label="Folder"
          {...{ webkitdirectory: true }}
          hidden
          onChange={onPick}
        />
      </div>
      {emptyFolder && (
        <p class="caution" role="status">
          {emptyFolder} holds no picture, WAV, .npy, .npz or .bin file.
        </p>
      )}
      {fed && (
        <div class="input-outcome">
          {fed.preview && <PreviewPicture preview={fed.preview} />}
          <ul class="muted">
            {fed.notes.map((note) => (
              <li key={note}>{note}</li>
            ))}
          </ul>
        </div>
      )}
      {isPicture && (
        <PreprocessingFields
          value={feeds.preprocessingOf(input)}
          onChange={(changes) => feeds.preprocess(input, changes)}
        />
      )}
    </fieldset>
  );
}

function ChosenFiles({
  files,
  current,
  onClear,
}: {
  files: readonly File[];
  current?: string;
  onClear(): void;
}) {
  const name = files.length === 1 ? files[0].name : pluralize(files.length, 'file');
  const label = files.length > 1 && current ? `${current}, of ${name}` : name;
  return (
    <span class="chosen-files">
      <Name of={{ name: label, display_name: label }} />
      <IconButton icon="close" label={`Remove ${name}`} onClick={onClear} />
    </span>
  );
}

function PreviewPicture({ preview }: { preview: Preview }) {
  const { width, height, rgb } = preview;
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const rgba = Uint8ClampedArray.from({ length: 4 * width * height }, (_, at) =>
      at % 4 === 3 ? 255 : rgb[at - (at >> 2)],
    );
    canvas.current?.getContext('2d')?.putImageData(new ImageData(rgba, width, height), 0, 0);
  }, [preview]);
  const label = 'The picture as the model sees it';
  return (
    <span role="img" aria-label={label} title={label}>
      <canvas ref={canvas} width={width} height={height} />
    </span>
  );
}
