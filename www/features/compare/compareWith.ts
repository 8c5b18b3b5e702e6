import { compareModels } from '../../state/comparison';
import type { Session } from '../../state/session';

/** Asks for a file, and compares the open model's file with it. */
export function compareWith(session: Session): void {
  const picker = Object.assign(document.createElement('input'), { type: 'file' });
  picker.onchange = async () => {
    const other = picker.files?.[0];
    if (!other) return;
    try {
      const { file } = await session.queries.ask('ownFile', []);
      compareModels({ name: session.name, blob: file }, { name: other.name, blob: other });
    } catch (error) {
      session.report('Cannot compare', error);
    }
  };
  picker.click();
}
