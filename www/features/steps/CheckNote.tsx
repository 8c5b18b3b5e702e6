import type { Checks, Verdict } from '../../state/checks';
import { Icon } from '../../ui/Icon';
import { formatNumber } from '../../ui/text';

/** Says how the checks of the steps from `first` to `last` came out. */
export function CheckNote({ checks, first, last }: { checks: Checks; first: number; last: number }) {
  const verdict = verdictOfAll(checks, first, last);
  const check = verdict?.check ?? 'pending';
  return (
    <span class="check" data-check={check} title={verdict?.check_note}>
      {verdict && <Icon name={check === 'unchecked' ? 'warning' : 'tick'} />}
      <span>{verdict?.check_note ?? (checks.isStopped.value ? 'not checked yet' : 'checking…')}</span>
    </span>
  );
}

/** Sums up the verdicts of several steps. Returns undefined until all of them have been checked. */
function verdictOfAll(checks: Checks, first: number, last: number): Verdict | undefined {
  if (first === last) return checks.of(first);
  const counts = checks.tally(first, last);
  if (!counts) return undefined;
  const words = [
    [counts.exact, 'exact'],
    [counts.close, 'close'],
    [counts.unchecked, 'not checked'],
  ] as const;
  const parts = words.filter(([count]) => count > 0).map(([count, word]) => `${formatNumber(count)} ${word}`);
  const check = counts.unchecked > 0 ? 'unchecked' : counts.close > 0 ? 'close' : 'exact';
  return { check, check_note: parts.join(', ') };
}
