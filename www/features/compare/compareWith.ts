import { comparedFeeds, compareModels, type ModelFile } from '../../state/comparison';
import { feedsOf } from '../../state/feeds';
import type { Session } from '../../state/session';
import { stemAt } from '../../ui/fileNames';

/** Kept here, so that the garbage collector cannot take it, and its listener, while its dialog is open. */
let picker: HTMLInputElement;

/** Asks for a file, and compares the open model with it, on the inputs that are chosen. */
export function compareWith(session: Session): void {
  picker = Object.assign(document.createElement('input'), { type: 'file' });
  picker.onchange = async () => {
    const other = picker.files?.[0];
    if (!other) return;
    try {
      const own = await ownModel(session);
      comparedFeeds.value = feedsOf(session, 0);
      compareModels(own, { name: other.name, blob: other });
    } catch (error) {
      session.report('Cannot compare', error);
    }
  };
  picker.click();
}

/** The model ahead of the passes, with the edits up to the step that is drawn. */
async function ownModel(session: Session): Promise<ModelFile> {
  const { name, fileName, stem, origin, source, queries, search, display } = session;
  const step = Math.min(display.frame.value?.step ?? 0, search.value.start);
  if (step > 0) {
    const { file } = await queries.ask('save', [step, undefined]);
    return { name: `${stemAt(stem, step)}.${search.value.settings.target}`, blob: file };
  }
  if (origin.bundle) return { name: fileName, blob: source.file, model: origin.name };
  return { name, blob: (await queries.ask('ownFile', [])).file };
}
