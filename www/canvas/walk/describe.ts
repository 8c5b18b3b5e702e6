import { isInPane, isPill, type Picture } from '../picture';
import type { Side } from '../selection';
import type { RenderedView } from '../viewer';
import { inputsOf, outputsOf } from './neighbours';

/** At most this many shapes are read aloud. */
const MAX_SHAPES = 6;
const KINDS: Record<string, string | undefined> = {
  input: 'Input ',
  output: 'Output ',
  constant: 'Constant ',
  group: 'Closed group ',
};

/** All that a node's card and edges show, as sentences to be read aloud. */
export function describeNode({ picture, flags }: RenderedView, node: number, side: Side): string {
  const { strings, nodeTitles, nodeFooters, rowNames, rowValues } = picture.scene;
  const { kind, status } = picture.nodeLook(node);
  const [first, end] = picture.rowsOf(node);
  const rows = [...rowNames.subarray(first, end)].map((name, row) =>
    `${strings[name]} ${strings[rowValues[first + row]]}`.trim(),
  );
  const marks = [strings[nodeFooters[node]], status !== 'same' && status, flags.get(node)];
  const shapes = (verb: string, tensors: number[]): string | false => {
    const told = tensors.slice(0, MAX_SHAPES).map((tensor) => shapeOf(picture, tensor, side));
    if (tensors.length > MAX_SHAPES) told.push(`${tensors.length - MAX_SHAPES} more`);
    return told.length > 0 && `${verb} ${told.join(' and ')}`;
  };
  return [
    [(KINDS[kind] ?? '') + strings[nodeTitles[node]], ...marks].filter(Boolean).join(', '),
    shapes(isPill(kind) ? 'Is' : 'Takes', inputsOf(picture, node, side)),
    rows.length > 0 && `With ${rows.join(', ')}`,
    shapes(isPill(kind) ? 'Is' : 'Gives', outputsOf(picture, node, side)),
  ]
    .filter(Boolean)
    .map((sentence) => `${sentence}.`)
    .join(' ');
}

function shapeOf(picture: Picture, id: number, side: Side): string {
  const { labels } = picture.partsOf({ kind: 'tensor', id, side });
  const label = labels.find((label) => isInPane(picture.labelLook(label), side));
  return label === undefined ? 'a tensor' : picture.scene.strings[picture.scene.labelTexts[label]];
}
