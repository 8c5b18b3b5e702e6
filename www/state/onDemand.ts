import type { Session } from './session';

/** Calls `use` once a dynamic import has loaded, or shows a notice if it could not be downloaded. */
export function onDemand<Part>(session: Session, part: Promise<Part>, use: (part: Part) => unknown): void {
  void part.then(use, () => {
    session.notice.value = { tone: 'error', title: 'A part of the page could not be downloaded', lines: [] };
  });
}
