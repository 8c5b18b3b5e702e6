import type { Finding, Severity } from '../wasm/fuselens';
import { type Picture, subjectKind } from './picture';

/** The worst problem of each node that has one, by its index in the scene. */
export type Flags = ReadonlyMap<number, Severity>;

export function flagNodes(picture: Picture, problems: readonly Finding[]): Flags {
  const flags = new Map<number, Severity>();
  if (problems.length === 0) return flags;
  const [operators, tensors] = [new Map<number, Severity>(), new Map<number, Severity>()];
  for (const { node, tensor, severity } of problems) {
    const [worst, place] = node ? [operators, node] : [tensors, tensor];
    if (place && worst.get(place.id) !== 'error') worst.set(place.id, severity);
  }
  picture.scene.nodeIds.forEach((id, node) => {
    const subject = subjectKind(picture.nodeLook(node).kind);
    const severity = subject !== 'group' && (subject === 'tensor' ? tensors : operators).get(id);
    if (severity) flags.set(node, severity);
  });
  return flags;
}
