import { editCommand } from '../../state/editCommand';
import { openModel } from '../../state/screen';
import type { Session } from '../../state/session';
import { copyText } from '../../ui/clipboard';

export async function copyCommand(session: Session): Promise<void> {
  const model = openModel.value;
  if (model?.session !== session) return;
  const { edits, assumptions, search, display, notice } = session;
  const command = editCommand(model);
  const named = edits.list.value.flatMap(({ edit }) => ('file' in edit ? edit.file.name : []));
  const files = new Set([model.name, ...assumptions.rulesFiles.value, ...named]);
  const lines = [`Run it in the folder that holds ${new Intl.ListFormat('en').format(files)}`];
  if ((display.frame.value?.step ?? 0) > search.value.start)
    lines.push('It makes only the edits. For the passes, run fuselens optimize on its result');
  notice.value = (await copyText(command))
    ? { tone: 'info', title: 'Command copied', code: command, lines }
    : { tone: 'warning', title: 'The browser did not allow copying', code: command, lines };
}
