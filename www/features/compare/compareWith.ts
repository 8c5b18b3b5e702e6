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
      const { file } = await session.queries.ask('ownFile', []);
      comparedFeeds.value = feedsOf(session, 0);
      compareModels({ name: session.name, blob: file }, { name: other.name, blob: other });
    } catch (error) {
      session.report('Cannot compare', error);
    }
  };
  picker.click();
}
