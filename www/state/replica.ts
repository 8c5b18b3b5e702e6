// A second worker with the open model in it. Long work there never delays a step or a pan, and ending the worker
// cancels that work wherever it is.
import type { Core, ModelApi, QueryArguments, QueryName, QueryResult, StepSpan } from '../lib';
import { formatNumber } from '../ui/text';
import type { Change } from './assumptions';
import { startCore } from './cores';
import type { EditList } from './edits';
import type { Session } from './session';
import type { StepSearch } from './stepSearch';

/** Names the open model at one step, with the edits, sizes, rules, side files and settings that led to it. */
export interface Version {
  step: number;
  changes: readonly Change[];
  edits: EditList;
  search: StepSearch;
}

/** The version that is drawn. Null while the picture is catching up with a change. */
export function shownVersion({ display, assumptions, edits, search }: Session): Version | null {
  const step = display.frame.value?.step;
  if (step === undefined || display.isOutdated.value || assumptions.pending.value.length > 0) return null;
  return { step, changes: assumptions.taken.value, edits: edits.list.value, search: search.value };
}

export function isSameVersion(a: Version, b: Version): boolean {
  return a.step === b.step && a.changes === b.changes && (a.step <= a.search.start || a.search === b.search);
}

/** Completes "The results are …", unless they are of the model that is shown, or of the selection's pane. */
export function staleness(
  session: Session,
  { version }: { version: Version },
  isOfSelection = false,
): string | undefined {
  const { frame, isBeforeSelected } = session.display;
  const drawn = shownVersion(session);
  const shown =
    drawn && isOfSelection && isBeforeSelected.value ? { ...drawn, step: frame.value?.since ?? 0 } : drawn;
  if (!shown || isSameVersion(version, shown)) return undefined;
  if (version.edits !== shown.edits) return 'from before the edits changed';
  if (version.changes !== shown.changes) {
    const isRetargeted =
      shown.edits.length > 0 && version.search.settings.target !== shown.search.settings.target;
    return isRetargeted ? 'of the edits for another target' : 'of an earlier size, rules or weights';
  }
  const step = `of step ${formatNumber(version.step)}`;
  return version.step > version.search.start && version.search !== shown.search
    ? `${step} of other passes`
    : step;
}

export class Replica {
  /** For the methods that name a step. */
  readonly span: StepSpan;

  private constructor(
    readonly core: Core,
    readonly api: ModelApi,
    readonly version: Version,
    private readonly ended: Promise<never>,
  ) {
    this.span = { step: version.step, since: 0 };
  }

  /** The worker lives until `lifetime` aborts or the model is closed. Every id of a node or tensor is the same as in the session. */
  static async open({ source, closed }: Session, version: Version, lifetime: AbortSignal): Promise<Replica> {
    const signal = AbortSignal.any([lifetime, closed]);
    signal.throwIfAborted();
    const core = startCore();
    const ended = core.stopWith(signal);
    const replay = async (): Promise<ModelApi[]> => {
      const { api } = await core.open(source.file, source.options);
      for (const change of version.changes) await change(api);
      const { settings, steps } = version.search;
      await api.configure(settings);
      await api.retrace(
        steps
          .peek()
          .slice(0, version.step)
          .map(({ key }) => key),
      );
      // A promise would ask the remote object itself for a `then`.
      return [api];
    };
    const [api] = await Promise.race([replay(), ended]);
    return new Replica(core, api, version, ended);
  }

  /** Rejects if the worker ends before the call does. After an abort, the error is the signal's reason. */
  until<Result>(call: Promise<Result>): Promise<Result> {
    return Promise.race([call, this.ended]);
  }

  /** Calls a method of the model. One that takes a `StepSpan` gets this step, since step 0. */
  ask<Name extends QueryName>(name: Name, args: QueryArguments<Name>): Promise<QueryResult<Name>> {
    return this.until(this.api.ask(this.span, name, args) as Promise<QueryResult<Name>>);
  }
}
