import type { Session } from './session';

/** Uses a part of the page once it is downloaded, or says that it could not be. */
export function onDemand<Part>(session: Session, part: Promise<Part>, use: (part: Part) => unknown): void {
  void part.then(use, () => {
    session.notice.value = { tone: 'error', title: 'A part of the page could not be downloaded', lines: [] };
  });
}
