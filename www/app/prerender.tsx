import { render } from 'preact';
import type { Session } from '../state/session';
import { Header } from './header/Header';
import { Workspace } from './workspace/Workspace';

/**
 * Builds, lays out and paints a workspace, and takes it away before the browser can show it. The first time
 * costs several times what later ones do: code is compiled, styles are matched and fonts are loaded.
 */
export function prerender(session: Session): void {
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
