// Two files, whose layers are compared.
import { signal } from '@preact/signals';
import type { ModelFile } from '../../../state/comparison';
import { startCore } from '../../../state/cores';
import { Measuring, type Prepared } from './measuring';
import { COLOURINGS } from './places';

/** What the comparison's screen keeps about layers. */
export class FileLayers {
  readonly openTab = signal<string | null>(null);
  readonly colouredBy = signal<string | null>(null);
  readonly measuring = new Measuring(() => {
    this.colouredBy.value ??= COLOURINGS[0].id;
  });
}

/** Opens both files in a second worker, so that a run never delays the graph. */
export async function prepareFiles(
  files: readonly ModelFile[],
  subgraph: number,
  lifetime: AbortSignal,
): Promise<Prepared> {
  const core = startCore();
  const ended = core.stopWith(lifetime);
  const until: Prepared['until'] = (call) => Promise.race([call, ended]);
  const { api } = await until(core.newComparison());
  for (const { blob, model, others = [] } of files) await until(api.add(blob, model, others));
  await until(api.start());
  await until(api.beginLayers(subgraph));
  return { api, until };
}
