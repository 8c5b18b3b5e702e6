// What a verification has found, and what that comes to.
import type { Agreement, Caveats, FeedFile, ModelSide, VerifiedOutput } from '../../lib';
import type { Notice } from '../../ui/Callout';

/** `refused` means that the runtime lacks something, and `failed` that it found fault with the model. */
export type Outcome =
  | { kind: 'ran'; ms?: number; gpu?: { isWhole: boolean; leftToCpu: string[] } }
  | { kind: 'refused' | 'failed'; cause: string };

/** `original` is the model that the passes start from. Until they do, there is only `step`. */
export type Outcomes = Partial<Record<ModelSide, Outcome>>;

export type StartName = 'the original' | 'the edited model';

/** Edits change the results on purpose, so the passes are held to the edited model. */
export function startName(step: number, lastEdit: number): StartName {
  return step > 0 && lastEdit > 0 ? 'the edited model' : 'the original';
}

/** Each part is missing until its turn has come. */
export interface Findings {
  step: number;
  /** What the model that the passes start from is called. */
  start: StartName;
  /** What was fed, in words. */
  input: string;
  caveats: Caveats;
  cpu?: Outcomes;
  /** Null if the browser has no WebGPU. */
  gpu?: Outcomes | null;
  isGpuEmulated?: boolean;
  interpreter?: Outcome;
  outputs: VerifiedOutput[];
}

export type Verdict = Pick<Notice, 'title' | 'lines'> & { icon: 'tick' | Notice['tone'] };

const verdict = (icon: Verdict['icon'], title: string, ...lines: string[]): Verdict => ({
  icon,
  title,
  lines,
});

export function describeInput(files: readonly FeedFile[]): string {
  return files.map(({ file }) => file.name).join(', ') || 'seeded values';
}

export function adviceToStep(start: StartName): string {
  return `Go to a step${start === 'the original' ? '' : ' of a pass'} to compare it with ${start}`;
}

/** Missing until the runs on the CPU are over. */
export function verdictOf(findings: Findings): Verdict | undefined {
  const { original, step } = findings.cpu ?? {};
  const [name, start] = [`step ${findings.step}`, findings.start];
  if (!step) return undefined;
  if (step.kind === 'ran') {
    if (!original) return verdict('tick', `LiteRT runs ${start}`, adviceToStep(start));
    if (original.kind === 'ran') return verdictOnResults(findings);
    return verdict(
      'info',
      `LiteRT runs ${name}, but not ${start}, so there is nothing to compare`,
      original.cause,
    );
  }
  if (original?.kind === 'ran') {
    return step.kind === 'failed'
      ? verdict('error', `The steps broke the model: LiteRT runs ${start}, but not ${name}`, step.cause)
      : verdict('info', `LiteRT.js cannot take ${name}, though it runs ${start}`, step.cause);
  }
  const causes = new Set([original?.cause ?? step.cause, step.cause]);
  if (step.kind === 'refused' || original?.kind === 'refused')
    return verdict('info', 'LiteRT.js cannot take this model', ...causes);
  const title = original ? `LiteRT fails on ${name}, and on ${start} too` : `LiteRT fails on ${start}`;
  return verdict('warning', title, ...causes);
}

function verdictOnResults({ step, start, gpu, outputs, caveats }: Findings): Verdict {
  const count = (where: 'on_cpu' | 'on_gpu', nearness: Agreement['nearness']): number =>
    outputs.filter((output) => output[where]?.nearness === nearness).length;
  const unchecked = count('on_cpu', 'unchecked');
  const onPurpose = caveats.lossy_passes.map((pass) => `The pass ${pass} changes results on purpose`);
  if (count('on_cpu', 'apart') > 0)
    return verdict(
      onPurpose.length > 0 ? 'warning' : 'error',
      `Step ${step} and ${start} disagree in LiteRT`,
      ...onPurpose,
    );
  if (unchecked === outputs.length)
    return verdict('warning', 'LiteRT runs both, but no output could be compared');
  const agrees = `Step ${step} agrees with ${start}`;
  const rest = unchecked > 0 ? [`${unchecked} of the ${outputs.length} outputs could not be compared`] : [];
  if (gpu?.original?.kind === 'ran' && gpu.step && gpu.step.kind !== 'ran')
    return verdict(
      'error',
      `${agrees} on the CPU, but only ${start} runs on WebGPU`,
      gpu.step.cause,
      ...rest,
    );
  if (count('on_gpu', 'apart') > 0)
    return verdict('warning', `${agrees} on the CPU, but not on WebGPU`, ...rest);
  const isWhole = (outcome?: Outcome) => outcome?.kind === 'ran' && outcome.gpu?.isWhole;
  if (isWhole(gpu?.original) && !isWhole(gpu?.step))
    return verdict('warning', `${agrees}, but only ${start} runs wholly on the GPU`, ...rest);
  return verdict('tick', `${agrees} in LiteRT`, ...rest);
}
