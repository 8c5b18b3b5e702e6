import { allPasses, defaultPasses, type PassInfo, withPass } from '../../lib';
import type { Session } from '../../state/session';
import { Collapsible } from '../../ui/Collapsible';
import { Icon } from '../../ui/Icon';
import { formatNumber, pluralize } from '../../ui/text';
import { ExplainButton } from './PassCard';
import './passes.css';

const OPTIONAL = 'Off by default';

export function PassList({ session }: { session: Session }) {
  const { passes } = session;
  const ticked = session.settings.value.passes;
  const kinds = Map.groupBy(
    passes.toSorted((a, b) => Number(b.default) - Number(a.default)),
    (pass) => (pass.default ? pass.kind : OPTIONAL),
  );
  const shortcut = (label: string, title: string, names: string[]) => (
    <button type="button" class="link" title={title} onClick={() => session.change({ passes: names })}>
      {label}
    </button>
  );
  return (
    <Collapsible title="Passes" note={`${ticked.length} of ${passes.length} on`}>
      <div class="pass-shortcuts">
        {shortcut('Default', 'The passes that suit any model', defaultPasses(passes))}
        {shortcut('All', 'Every pass that keeps the results and undoes no other', allPasses(passes))}
        {shortcut('None', 'Untick every pass', [])}
      </div>
      {[...kinds].map(([title, own]) => (
        <Kind key={title} title={title} passes={own} session={session} />
      ))}
    </Collapsible>
  );
}

function Kind({ title, passes, session }: { title: string; passes: PassInfo[]; session: Session }) {
  const ticked = session.settings.value.passes;
  const counts = session.search.value.byPass.value;
  const total = passes.reduce((sum, { name }) => sum + (counts.get(name) ?? 0), 0);
  const on = passes.filter(({ name }) => ticked.includes(name)).length;
  const tick = (name: string, isTicked: boolean): void =>
    session.change({
      passes: isTicked ? withPass(session.passes, ticked, name) : ticked.filter((other) => other !== name),
    });
  return (
    <details class={title === OPTIONAL ? 'pass-kind pass-kind-optional' : 'pass-kind'}>
      <summary>
        <Icon name="next" />
        <span class="pass-kind-title">{title}</span>
        {on < passes.length && `${on} of ${passes.length}`}
        <StepCount count={total} />
      </summary>
      <ul class="passes">
        {passes.map(({ name, summary, is_lossy }) => (
          <li key={name} class={counts.has(name) ? 'applied' : undefined}>
            <label title={summary}>
              <input
                type="checkbox"
                checked={ticked.includes(name)}
                onChange={({ currentTarget }) => tick(name, currentTarget.checked)}
              />
              <span>{name}</span>
            </label>
            {is_lossy && <span class="tag tag-warning">lossy</span>}
            <ExplainButton pass={name} />
            <StepCount count={counts.get(name)} />
          </li>
        ))}
      </ul>
    </details>
  );
}

function StepCount({ count }: { count?: number }) {
  return count ? (
    <span class="count" title={pluralize(count, 'step')}>
      {formatNumber(count)}
    </span>
  ) : null;
}
