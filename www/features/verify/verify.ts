// One verification from start to end: on the CPU, on WebGPU, and in our own interpreter.
import { type Accelerator, type FeedFile, isRefusal, type ModelSide } from '../../lib';
import { Replica, type Version } from '../../state/replica';
import type { Session } from '../../state/session';
import type { Model } from './litert.worker';
import { describeInput, type Findings, type Outcome, type Outcomes, startName } from './outcome';
import { type Attempt, attempt, downloadLiteRt } from './runtime';
import { timeInTurns } from './timing';

export interface Request {
  version: Version;
  subgraph: number;
  files: readonly FeedFile[];
}

/** Hears what is being done now, and what has been found so far. */
type Listener = (activity: string, findings?: Findings) => void;

/** Its workers live until `lifetime` aborts. It rejects if the inputs do not fit, or LiteRT.js cannot be had. */
export async function verify(
  session: Session,
  request: Request,
  lifetime: AbortSignal,
  tell: Listener,
): Promise<Findings> {
  const { version, subgraph, files } = request;
  tell('Preparing the models');
  const replica = await Replica.open(session, version, lifetime);
  const caveats = await replica.until(replica.api.beginVerification(replica.span, subgraph, files));
  let findings: Findings = {
    step: version.step,
    start: startName(version.step, version.search.start),
    input: describeInput(files),
    caveats,
    outputs: [],
  };
  const add = async (found: Partial<Findings>): Promise<void> => {
    findings = { ...findings, ...found, outputs: await replica.ask('verifiedOutputs', []) };
  };

  const sides: ModelSide[] = version.step <= version.search.start ? ['step'] : ['original', 'step'];
  const models = await Promise.all(sides.map((side) => modelFor(replica, side)));
  if (models.some((model) => 'file' in model)) {
    tell('Loading LiteRT.js');
    await replica.until(downloadLiteRt());
  }
  tell('Running on the CPU');
  await add({ cpu: await runInLiteRt(replica, models, 'wasm', lifetime) });

  tell('Running on WebGPU', findings);
  const adapter = await replica.until(findAdapter());
  const gpu = adapter && (await runInLiteRt(replica, models, 'webgpu', lifetime));
  await add({ gpu, isGpuEmulated: adapter?.info.isFallbackAdapter });

  // Where LiteRT fails, our interpreter may say why. Where LiteRT.js takes no model, it could add nothing.
  if (Object.values(findings.cpu ?? {}).every(({ kind }) => kind === 'refused')) return findings;
  tell('Running in Fuselens’s interpreter', findings);
  await add({ interpreter: await interpret(replica) });
  return findings;
}

type Prepared = { side: ModelSide } & (Model | { refusal: Outcome });

async function modelFor(replica: Replica, side: ModelSide): Promise<Prepared> {
  try {
    const { file } = await replica.ask('liteRtFile', [side]);
    return { side, file, inputs: await replica.ask('liteRtInputs', [side]) };
  } catch (error) {
    return { side, refusal: refusalOf(error) };
  }
}

function refusalOf(error: unknown): Outcome {
  if (!isRefusal(error)) throw error;
  return { kind: 'refused', cause: error.message };
}

async function findAdapter(): Promise<GPUAdapter | null> {
  return (
    (await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' }).catch(() => null)) ?? null
  );
}

async function runInLiteRt(
  replica: Replica,
  models: Prepared[],
  accelerator: Accelerator,
  lifetime: AbortSignal,
): Promise<Outcomes> {
  const over = new AbortController();
  const signal = AbortSignal.any([lifetime, over.signal]);
  try {
    const outcomes: Outcomes = {};
    const running: [Outcome, NonNullable<Attempt['ran']>['time']][] = [];
    for (const model of models) {
      const { outcome, ran }: Attempt =
        'refusal' in model ? { outcome: model.refusal } : await attempt(model, accelerator, signal);
      outcomes[model.side] = outcome;
      if (!ran) continue;
      await replica.ask('recordLiteRt', [model.side, accelerator, ran.outputs]);
      running.push([outcome, ran.time]);
    }
    // A model with state may fail in a later run. Its first results still stand.
    const times = await timeInTurns(running.map(([, time]) => time)).catch(() => []);
    lifetime.throwIfAborted();
    for (const [at, [outcome]] of running.entries()) Object.assign(outcome, { ms: times[at] });
    return outcomes;
  } finally {
    over.abort();
  }
}

function interpret(replica: Replica): Promise<Outcome> {
  return timeInTurns([(runs) => replica.ask('interpretVerified', [runs])]).then(
    ([ms]) => ({ kind: 'ran', ms }),
    refusalOf,
  );
}
