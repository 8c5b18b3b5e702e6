import type { Severity } from '../lib';
import { type Picture, subjectKind } from './picture';

/** A problem of the model, or a finding of a run, at a node or else at a tensor. */
export interface Flagged {
  severity: Severity;
  node?: { id: number };
  tensor?: { id: number };
}

/** The worst problem of each node or closed group that has one, by its index in the scene. */
export type Flags = ReadonlyMap<number, Severity>;

export function flagNodes(picture: Picture, problems: readonly Flagged[]): Flags {
  const flags = new Map<number, Severity>();
  if (problems.length === 0) return flags;
  const worst = {
    node: new Map<number, Severity>(),
    tensor: new Map<number, Severity>(),
    group: new Map<number, Severity>(),
  };
  const note = (kind: keyof typeof worst, id: number | undefined, severity: Severity): void => {
    if (id !== undefined && worst[kind].get(id) !== 'error') worst[kind].set(id, severity);
  };
  for (const { node, tensor, severity } of problems) {
    if (node) {
      note('node', node.id, severity);
      note('group', picture.scene.hidingGroups[node.id], severity);
    } else note('tensor', tensor?.id, severity);
  }
  picture.scene.nodeIds.forEach((id, node) => {
    const severity = worst[subjectKind(picture.nodeLook(node).kind)].get(id);
    if (severity) flags.set(node, severity);
  });
  return flags;
}
