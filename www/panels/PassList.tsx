import type { Session } from '../state/session';
import { Icon } from '../ui/Icon';
import { grouped } from '../ui/text';

export function PassList({ session }: { session: Session }) {
  const ticked = session.settings.value.passes;
  const counts = session.search.value.countByPass.value;

  function tick(name: string, isTicked: boolean): void {
    const all = session.passes.map((pass) => pass.name);
    session.change({ passes: all.filter((other) => (other === name ? isTicked : ticked.includes(other))) });
  }

  return (
    <details class="passes" open>
      <summary>
        <Icon name="next" />
        <h2 class="heading">Passes</h2>
        <span class="muted">
          {ticked.length} of {session.passes.length} on
        </span>
      </summary>
      <ul>
        {session.passes.map(({ name, summary }) => {
          const count = counts.get(name);
          return (
            <li key={name} class={count ? 'applied' : undefined} title={summary}>
              <label>
                <input
                  type="checkbox"
                  checked={ticked.includes(name)}
                  onChange={({ currentTarget }) => tick(name, currentTarget.checked)}
                />
                {name}
              </label>
              {count && <span class="count">{grouped(count)}</span>}
            </li>
          );
        })}
      </ul>
    </details>
  );
}
