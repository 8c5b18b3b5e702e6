// How a run's findings are named and marked, and whether they still hold for what is drawn.
import type { Flagged } from '../../canvas/flags';
import type { FindingKind, Severity } from '../../lib';
import { isSameVersion, shownVersion } from '../../state/replica';
import type { Session } from '../../state/session';
import type { Result } from './result';

export const KINDS: Record<FindingKind, { label: string; severity: Severity }> = {
  nan: { label: 'NaN', severity: 'error' },
  infinity: { label: 'infinity', severity: 'error' },
  saturated: { label: 'saturated', severity: 'warning' },
  few_steps: { label: 'few steps', severity: 'warning' },
};

/** Whether the result is of the drawn subgraph, as it is at this step. */
export function holdsAt(session: Session, { version, subgraph }: Result, step?: number): boolean {
  const shown = shownVersion(session);
  if (!shown || subgraph !== session.drawnSubgraph.value) return false;
  return isSameVersion(version, { ...shown, step: step ?? shown.step });
}

export function marksOf(session: Session, result: Result | null): Flagged[] {
  if (!result || !holdsAt(session, result)) return [];
  const { findings, stopped_at } = result.report;
  const marks = findings.map(({ kind, operator, tensor }): Flagged => {
    const node = operator === undefined ? undefined : { id: operator };
    return { severity: KINDS[kind].severity, node, tensor: { id: tensor } };
  });
  return stopped_at === undefined ? marks : [...marks, { severity: 'error', node: { id: stopped_at } }];
}
