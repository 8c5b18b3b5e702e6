import { batch } from '@preact/signals';
import { type Blocked, withGuarded, withNamed } from '../../lib';
import { isDetailsOpen, sidebarList } from '../../state/panels';
import type { Session } from '../../state/session';

/** Selects an operator of the final graph, and marks what blocks the rewrite. */
export function showBlocker(session: Session, { subgraph, node, culprit }: Blocked, operator = node): void {
  isDetailsOpen.value = true;
  session.navigate((timeline) =>
    timeline.showInResult(subgraph, { kind: 'node', id: operator, side: 'after', blocker: culprit }),
  );
}

/** Changes the one setting that blocks all of these rewrites, and goes to the final graph, where they were missing. */
export function applyRemedy(session: Session, alike: readonly Blocked[]): void {
  const [{ remedy }] = alike;
  if (!remedy) return;
  batch(() => {
    sidebarList.value = null;
    session.display.selection.value = null;
    session.navigate((timeline) => timeline.goToEnd());
    switch (remedy.kind) {
      case 'fixed_size':
        return session.assumptions.askForFixedSize();
      case 'unskip':
        return session.skips.restore(
          alike.flatMap(({ remedy }) => (remedy?.kind === 'unskip' ? remedy.value : [])),
        );
      case 'target':
        return session.chooseTarget(remedy.value);
      case 'device':
        return session.chooseDevice(remedy.value);
      case 'pass':
      case 'insist':
        return turnOn(session, remedy.value, remedy.kind === 'insist');
    }
  });
}

function turnOn(session: Session, name: string, insists: boolean): void {
  const pass = session.passes.find((own) => own.name === name);
  if (!pass) return;
  const withPass = pass.default && !insists ? withGuarded : withNamed;
  session.change({ passes: withPass(session.passes, session.settings.value.passes, pass) });
}
