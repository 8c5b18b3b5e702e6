import { comparedFeeds, compareModels } from '../../state/comparison';
import { feedsOf } from '../../state/feeds';
import type { Session } from '../../state/session';

/** Asks for a file, and compares the open model's file with it, on the inputs that are chosen. */
export function compareWith(session: Session): void {
  const picker = Object.assign(document.createElement('input'), { type: 'file' });
  picker.onchange = async () => {
    const other = picker.files?.[0];
    if (!other) return;
    try {
      const { name, fileName, origin, source, queries } = session;
      const own = origin.bundle
        ? { name: fileName, blob: source.file, model: origin.name }
        : { name, blob: (await queries.ask('ownFile', [])).file };
      comparedFeeds.value = feedsOf(session, 0);
      compareModels(own, { name: other.name, blob: other });
    } catch (error) {
      session.report('Cannot compare', error);
    }
  };
  picker.click();
}
