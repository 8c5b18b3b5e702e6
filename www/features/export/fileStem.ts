import type { Frame } from '../../state/display';

/** How an exported picture's name begins: with the model's, and the words that tell this view from its others. */
export function pictureStem(modelStem: string, { step, since, subgraph, mode, folding }: Frame): string {
  return [
    modelStem,
    step > 0 && (mode === 'step' && since < step - 1 ? `steps-${since + 1}-to-${step}` : `step-${step}`),
    step > 0 && mode === 'single' && 'after',
    mode === 'inference' && 'stored-and-inferred',
    subgraph > 0 && `subgraph-${subgraph}`,
    folding !== null && 'groups',
  ]
    .filter((word) => word !== false)
    .join('-');
}
