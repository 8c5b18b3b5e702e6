import type { Session } from '../state/session';
import { Fold } from '../ui/Fold';
import { grouped } from '../ui/text';

export function PassList({ session }: { session: Session }) {
  const ticked = session.settings.value.passes;
  const counts = session.search.value.countByPass.value;

  function tick(name: string, isTicked: boolean): void {
    const all = session.passes.map((pass) => pass.name);
    session.change({ passes: all.filter((other) => (other === name ? isTicked : ticked.includes(other))) });
  }

  return (
    <Fold title="Passes" note={`${ticked.length} of ${session.passes.length} on`}>
      <ul class="passes">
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
    </Fold>
  );
}
