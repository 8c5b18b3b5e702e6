import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Nearness, VerifiedOutput } from '../../lib';
import { Icon, type IconName } from '../../ui/Icon';
import { Name } from '../../ui/Name';
import { pluralize, sentence } from '../../ui/text';
import type { Findings, Outcome, Outcomes } from './outcome';

const MOST_OUTPUTS = 6;
const ICONS: Record<Nearness, IconName> = {
  exact: 'tick',
  close: 'tick',
  apart: 'warning',
  unchecked: 'minus',
};

/** For each runtime, how long its runs took and whether their outputs agree. */
export function RuntimeCards({ findings, isRunning }: { findings: Findings; isRunning: boolean }) {
  const { step, start, cpu, gpu, interpreter, outputs } = findings;
  const name = step === 0 ? 'Original' : `Step ${step}`;
  const waiting = <p class="muted">{isRunning ? 'Waiting…' : 'Not run.'}</p>;
  // The verdict gives the causes on the CPU.
  const causeOf = (outcome?: Outcome) => (outcome?.kind === 'ran' ? undefined : outcome?.cause);
  const runs = ({ original, step }: Outcomes) => {
    const isTold = (outcome: Outcome) => [cpu?.original, cpu?.step].map(causeOf).includes(causeOf(outcome));
    return (
      <dl>
        {original && (
          <Run
            name={start === 'the original' ? 'Original' : 'Edited'}
            outcome={original}
            isExplained={isTold(original) || causeOf(original) === causeOf(step)}
          />
        )}
        {step && <Run name={name} outcome={step} isExplained={isTold(step)} />}
      </dl>
    );
  };
  const hasRun = gpu?.original?.kind === 'ran' || gpu?.step?.kind === 'ran';
  const left = (gpu?.step?.kind === 'ran' && gpu.step.gpu?.leftToCpu) || [];
  const isRounding = (of: AgreementsProps['of']) =>
    findings.caveats.is_quantized && outputs.some((output) => output[of]?.nearness === 'apart');
  const reference = cpu?.step?.kind === 'ran' ? 'LiteRT on the CPU' : `${start} in LiteRT`;
  return (
    <div class="verify-cards">
      <Card title="LiteRT on the CPU">
        {cpu ? runs(cpu) : waiting}
        <Agreements outputs={outputs} of="on_cpu" against={start} />
      </Card>
      <Card title="LiteRT on WebGPU">
        {gpu ? runs(gpu) : gpu === null ? <p class="muted">This browser offers no WebGPU.</p> : waiting}
        <Agreements outputs={outputs} of="on_gpu" against={start} />
        <Agreements outputs={outputs} of="across" against="the CPU" />
        {isRounding('across') && (
          <small>The GPU computes quantized layers in floats, so it rounds differently.</small>
        )}
        {left.length > 0 && (
          <small>
            The GPU refuses {left.join(', ')}
            {step > 0 && ` in step ${step}`}.
          </small>
        )}
        {hasRun && findings.isGpuEmulated && <small>This GPU is emulated, so its times say little.</small>}
      </Card>
      <Card title="Fuselens’s interpreter">
        {interpreter ? runs({ step: interpreter }) : waiting}
        <Agreements outputs={outputs} of="interpreted" against={reference} />
        {isRounding('interpreted') && (
          <small>
            Fuselens rounds as LiteRT’s reference kernels do. LiteRT.js uses faster ones, which round
            quantized values differently, and that adds up over many layers.
          </small>
        )}
      </Card>
    </div>
  );
}

function Card({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="verify-card" aria-label={title}>
      <h3 class="heading">{title}</h3>
      {children}
    </section>
  );
}

/** `isExplained` says that the cause of a failure stands elsewhere. */
function Run({ name, outcome, isExplained }: { name: string; outcome: Outcome; isExplained: boolean }) {
  return (
    <div>
      <dt>{name}</dt>
      {outcome.kind === 'ran' ? (
        <dd>
          {outcome.gpu && (
            <span class={outcome.gpu.isWhole ? 'tag' : 'tag tag-warning'}>
              {outcome.gpu.isWhole ? 'all on the GPU' : 'not all on the GPU'}
            </span>
          )}{' '}
          {outcome.ms === undefined ? 'ran' : <data value={outcome.ms}>{formatTime(outcome.ms)}</data>}
        </dd>
      ) : (
        <>
          <dd class="muted">{outcome.kind === 'failed' ? 'fails' : 'cannot run'}</dd>
          {!isExplained && <dd class="verify-cause">{sentence(outcome.cause)}</dd>}
        </>
      )}
    </div>
  );
}

function formatTime(ms: number): string {
  if (ms < 0.01) return 'under 0.01 ms';
  return ms < 1000 ? `${ms.toFixed(ms < 1 ? 2 : ms < 100 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

interface AgreementsProps {
  outputs: VerifiedOutput[];
  of: Exclude<keyof VerifiedOutput, 'port'>;
  against: string;
}

function Agreements({ outputs, of, against }: AgreementsProps) {
  const [isWhole, setWhole] = useState(false);
  const all = outputs.flatMap(({ port, [of]: agreement }, position) =>
    agreement ? [{ port, position, ...agreement }] : [],
  );
  if (all.length === 0) return null;
  const apartFirst = [...all].sort((a, b) => Number(b.nearness === 'apart') - Number(a.nearness === 'apart'));
  const shown = isWhole || all.length <= MOST_OUTPUTS ? all : apartFirst.slice(0, MOST_OUTPUTS);
  return (
    <>
      <h4>Outputs against {against}</h4>
      <dl>
        {shown.map(({ port, position, nearness, note }) => (
          <div key={position}>
            <dt>
              <Name of={port} />
            </dt>
            <dd class="verify-agreement">
              {note}
              <Icon name={ICONS[nearness]} />
            </dd>
          </div>
        ))}
      </dl>
      {all.length > MOST_OUTPUTS && (
        <button type="button" class="link" onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Show fewer' : `Show all ${pluralize(all.length, 'output')}`}
        </button>
      )}
    </>
  );
}
