import {
  allPasses,
  DEFAULT_PASSES,
  isGuarded,
  noPasses,
  type PassInfo,
  passesOn,
  withGuarded,
  withLeftOut,
  withNamed,
} from '../../lib';
import { perSession } from '../../state/perSession';
import type { Session } from '../../state/session';
import { Collapsible } from '../../ui/Collapsible';
import { Icon } from '../../ui/Icon';
import { formatNumber, pluralize } from '../../ui/text';
import { ExplainButton } from './PassCard';
import './passes.css';

const OPTIONAL = 'Off by default';

/** The lowerings that have made steps. One stays among them when it is unticked, so that its row does not move. */
const usedLowerings = perSession(() => new Set<PassInfo>());

export function PassList({ session }: { session: Session }) {
  const { passes } = session;
  const settings = session.settings.value;
  const ticked = passesOn(passes, settings);
  const lowerings = `Lowerings for ${session.deviceNamed(settings.device)?.title}`;
  const rank = (pass: PassInfo): number => Number(pass.default) + Number(isGuarded(pass, settings.device));
  const used = usedLowerings(session);
  const counts = session.search.value.byPass.value;
  for (const pass of passes) if (rank(pass) === 1 && counts.has(pass.name)) used.add(pass);
  const kinds = Map.groupBy(
    passes.toSorted((a, b) => rank(b) - rank(a) || Number(used.has(b)) - Number(used.has(a))),
    (pass) => [OPTIONAL, lowerings, pass.kind][rank(pass)],
  );
  const shortcut = (label: string, title: string, names: string[]) => (
    <button type="button" class="link" title={title} onClick={() => session.change({ passes: names })}>
      {label}
    </button>
  );
  return (
    <Collapsible title="Passes" note={`${ticked.length} of ${passes.length} on`}>
      <div class="pass-shortcuts">
        {shortcut('Default', 'The passes that suit any model', DEFAULT_PASSES)}
        {shortcut('All', 'Every pass that keeps the results and undoes no other', allPasses(passes))}
        {shortcut('None', 'Untick every pass', noPasses(passes))}
      </div>
      {[...kinds].map(([title, own]) => (
        <Kind key={title} title={title} passes={own} ticked={ticked} session={session} />
      ))}
    </Collapsible>
  );
}

function Kind(props: { title: string; passes: PassInfo[]; ticked: PassInfo[]; session: Session }) {
  const { title, passes, ticked, session } = props;
  const counts = session.search.value.byPass.value;
  const total = passes.reduce((sum, { name }) => sum + (counts.get(name) ?? 0), 0);
  const on = passes.filter((pass) => ticked.includes(pass)).length;
  return (
    <details class={passes[0].default ? 'pass-kind' : 'pass-kind pass-kind-optional'}>
      <summary>
        <Icon name="next" />
        <span class="pass-kind-title">{title}</span>
        {on < passes.length && `${on} of ${passes.length}`}
        <StepCount count={total} />
      </summary>
      <ul class="passes">
        {passes.map((pass) => (
          <PassRow key={pass.name} pass={pass} isTicked={ticked.includes(pass)} session={session} />
        ))}
      </ul>
    </details>
  );
}

function PassRow({ pass, isTicked, session }: { pass: PassInfo; isTicked: boolean; session: Session }) {
  const { name, summary, is_lossy } = pass;
  const { passes, device } = session.settings.value;
  const count = session.search.value.byPass.value.get(name);
  const isNamed = passes.includes(name);
  const turnOn = (asNamed: boolean): void =>
    session.change({ passes: (asNamed ? withNamed : withGuarded)(session.passes, passes, pass) });
  const tick = (): void => {
    if (!isTicked) turnOn(!isGuarded(pass, device));
    else if (isGuarded(pass, device)) session.change({ passes: withLeftOut(passes, pass) });
    else turnOn(false);
  };
  return (
    <li class={count ? 'applied' : undefined}>
      <label title={summary}>
        <input type="checkbox" checked={isTicked} onChange={tick} />
        <span>{name}</span>
      </label>
      {is_lossy && <span class="tag tag-warning">lossy</span>}
      {isTicked && isGuarded(pass, device) && (
        <button
          type="button"
          class={isNamed ? 'tag tag-warning' : 'tag pass-insist'}
          aria-label={`Insist on ${name}`}
          aria-pressed={isNamed}
          title="Make its steps whatever a device makes of them"
          onClick={() => turnOn(!isNamed)}
        >
          insist
        </button>
      )}
      <ExplainButton pass={name} />
      <StepCount count={count} />
    </li>
  );
}

function StepCount({ count }: { count?: number }) {
  return count ? (
    <span class="count" title={pluralize(count, 'step')}>
      {formatNumber(count)}
    </span>
  ) : null;
}
