import { render } from 'preact';
import { Header } from './panels/Header';
import { Workspace } from './panels/Workspace';
import type { Session } from './state/session';

/**
 * Builds, lays out and paints a workspace, and takes it away before the browser can show it. The first time
 * costs several times what later ones do: code is compiled, styles are matched and fonts are loaded.
 */
export function rehearse(session: Session): void {
  const room = document.createElement('div');
  room.style.cssText = 'position: fixed; inset: 0; display: flex; flex-direction: column';
  document.body.append(room);
  try {
    render(
      <>
        <Header session={session} />
        <Workspace session={session} />
      </>,
      room,
    );
  } finally {
    render(null, room);
    room.remove();
  }
}
