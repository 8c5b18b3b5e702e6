import { openModel } from '../../state/screen';
import type { Session } from '../../state/session';
import { copyText } from '../../ui/clipboard';

export async function copyLink(session: Session): Promise<void> {
  const { notice } = session;
  const model = openModel.value;
  if (model?.session !== session) return;
  if (model.url === null) {
    const advice = 'Put the file on a web server, and add ?url= and its address to the address of this page';
    notice.value = { tone: 'info', title: 'A link cannot hold a file from your computer', lines: [advice] };
    return;
  }
  const link = import('./describe').then(({ writeLink }) => writeLink(model));
  try {
    const [{ lacks }, isCopied] = await Promise.all([link, copyText(link.then(({ address }) => address))]);
    const lines = isCopied ? lacks : ['The address bar holds the same link', ...lacks];
    const title = isCopied ? 'Link copied' : 'The browser did not allow copying';
    notice.value = { tone: lines.length > 0 ? 'warning' : 'info', title, lines };
  } catch (error) {
    session.report('The link was not copied', error);
  }
}
