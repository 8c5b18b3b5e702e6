import { signal } from '@preact/signals';
import type { SubgraphCall } from '../lib';

/** Remembers through which operator the user entered each subgraph, since several operators may call the same one. */
export class CallPath {
  readonly #entered = signal<ReadonlyMap<number, { caller: number; node: number }>>(new Map());

  enter(callee: number, caller: number, node: number): void {
    this.#entered.value = new Map(this.#entered.value).set(callee, { caller, node });
  }

  /** The calls that lead to a subgraph, outermost first. Where the user followed no call, the first one is taken. */
  to(subgraph: number, calls: readonly SubgraphCall[]): SubgraphCall[] {
    const path: SubgraphCall[] = [];
    const seen = new Set([subgraph]);
    for (;;) {
      const callee = path[0]?.caller ?? subgraph;
      const entered = this.#entered.value.get(callee);
      const ways = calls.filter((call) => call.callee === callee && !seen.has(call.caller));
      const call =
        ways.find((way) => way.caller === entered?.caller && way.node.id === entered.node) ?? ways[0];
      if (!call) return path;
      path.unshift(call);
      seen.add(call.caller);
    }
  }
}
