import { useSignal } from '@preact/signals';
import { createRef } from 'preact';
import { feedFolder } from '../state/feeding';
import { droppedFolder } from '../state/folders';
import { receiveFiles } from '../state/incomingFiles';
import { refuseFolder } from '../state/opening';
import { useKeys } from '../ui/keys';
import { useWindowEvent } from '../ui/useWindowEvent';
import { MODEL_KEYS } from './keys';

const input = createRef<HTMLInputElement>();

export function pickFile(): void {
  input.current?.click();
}

const holdsFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes('Files') ?? false;

/** Takes a model, its side files, rules and inputs from the picker, from Ctrl+O, or from a drop anywhere in the window. */
export function FileInput() {
  // A child's dragenter fires before its parent's dragleave, so only a count tells whether the drag is in the window.
  const dragDepth = useSignal(0);

  useWindowEvent('dragenter', (event) => {
    if (holdsFiles(event)) dragDepth.value += 1;
  });
  useWindowEvent('dragleave', () => {
    dragDepth.value = Math.max(dragDepth.value - 1, 0);
  });
  useWindowEvent('dragover', (event) => {
    if (holdsFiles(event)) event.preventDefault();
  });
  useWindowEvent('drop', (event) => {
    dragDepth.value = 0;
    const files = [...(event.dataTransfer?.files ?? [])];
    // An input's row may have taken the files.
    if (files.length === 0 || event.defaultPrevented) return;
    event.preventDefault();
    const folder = droppedFolder(event);
    if (folder) void feedFolder(folder).then((isFed) => isFed || refuseFolder(folder.name));
    else void receiveFiles(files);
  });
  useKeys(MODEL_KEYS, { open: pickFile });

  function onChange({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    void receiveFiles([...(currentTarget.files ?? [])]);
    // Without this reset, picking the same file again would fire no change event.
    currentTarget.value = '';
  }

  return (
    <>
      <input
        ref={input}
        id="model-file"
        type="file"
        aria-label="Model file"
        multiple
        hidden
        onChange={onChange}
      />
      {dragDepth.value > 0 && <div class="drop-overlay">Drop to open</div>}
    </>
  );
}
