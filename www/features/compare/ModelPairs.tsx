import type { ModelPair, PairStatus } from '../../lib';
import { compareModels } from '../../state/comparison';
import { ShowMoreList } from '../../ui/details/parts';
import type { Comparison } from './comparison';

const WORDS: Record<PairStatus, string> = {
  same: 'same',
  changed: 'changed',
  added: 'added',
  removed: 'removed',
  unknown: 'not all compared',
};

/** What became of each model of two bundles. A pair's name leads to its own comparison. */
export function ModelPairs({ comparison }: { comparison: Comparison }) {
  const [pairs, origins, files] = [comparison.pairs.value, comparison.origins.value, comparison.files];
  if (
    pairs
      ? pairs.length < 2
      : origins.some(({ name }) => !name) || origins.every(({ models }) => models.length < 2)
  )
    return null;
  const name = ({ a, b }: ModelPair) => {
    if (a === undefined || b === undefined) return <span>{a ?? b}</span>;
    const isShown = a === origins[0].name && b === origins[1].name;
    const show = () => isShown || compareModels({ ...files[0], model: a }, { ...files[1], model: b });
    return (
      <button
        type="button"
        class="link"
        title={a === b ? undefined : `${a} → ${b}`}
        aria-current={isShown}
        onClick={show}
      >
        {b}
      </button>
    );
  };
  return (
    <section class="diff-models" aria-label="Models">
      <h2 class="heading">Models</h2>
      {pairs ? (
        <ShowMoreList items={pairs}>
          {(pair) => (
            <>
              {name(pair)}
              <span class="diff-verdict" data-status={pair.status}>
                {WORDS[pair.status]}
              </span>
              {pair.error && <p class="caution">{pair.error}</p>}
            </>
          )}
        </ShowMoreList>
      ) : (
        <p class="muted">Comparing the other models…</p>
      )}
    </section>
  );
}
