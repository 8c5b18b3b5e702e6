import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { LayerError, LayerErrors } from '../../../lib';
import type { Feeds, Port } from '../../../state/feeds';
import { Callout } from '../../../ui/Callout';
import { Section } from '../../../ui/details/parts';
import { Icon } from '../../../ui/Icon';
import { Name } from '../../../ui/Name';
import { formatNumber, pluralize } from '../../../ui/text';
import { InputRows } from '../../../views/feeds/InputRows';
import { ErrorChart } from './ErrorChart';
import { Cause, Ratios } from './LayerFacts';
import type { Measured, Measuring } from './measuring';
import { layerAt, type Place } from './places';
import './layers.css';

interface Props {
  measuring: Measuring;
  feeds: Feeds;
  ports: readonly Port[];
  /** Absent while there is nothing to compare. */
  onStart?(): void;
  /** What stands in place of a result. */
  hint: ComponentChildren;
  /** Says so if the result is not of the models that are shown. */
  staleness?: string;
  selected: Place | null;
  onReveal(layer: LayerError): void;
}

/** The inputs, beside the errors that they bring out. */
export function LayersPanel(props: Props) {
  const { measuring, feeds, ports, onStart } = props;
  const [result, progress, ending] = [
    measuring.result.value,
    measuring.progress.value,
    measuring.ending.value,
  ];
  const isRunning = progress !== null;
  const isFed = result?.job.feeds === feeds && result.revision === feeds.revision.value;
  const staleness = result && (props.staleness ?? (isFed ? undefined : 'of earlier inputs'));
  const failure = ending !== 'cancelled' && ending;
  return (
    <div class="layers">
      <div class="layers-start">
        <button
          type="button"
          class={isRunning || (result && !staleness) ? 'button' : 'button button-primary'}
          aria-disabled={!isRunning && !onStart}
          data-once
          onClick={() => (isRunning ? measuring.cancel() : onStart?.())}
        >
          <Icon name={isRunning ? 'close' : 'play'} />
          {isRunning ? 'Cancel' : 'Compare layers'}
        </button>
        <p class="muted" role="status">
          {isRunning ? (
            <progress aria-label="Comparing" value={progress} />
          ) : staleness ? (
            <span class="tag tag-warning">The errors are {staleness}</span>
          ) : result ? (
            extent(result)
          ) : (
            ending === 'cancelled' && 'Cancelled.'
          )}
        </p>
      </div>
      <div class="layers-outcome" aria-busy={isRunning}>
        {failure && <Callout tone="error" title={failure.title} lines={[failure.cause]} />}
        {result ? (
          <Outcome {...props} errors={result.errors} />
        ) : (
          !failure && <p class="layers-hint muted">{props.hint}</p>
        )}
      </div>
      <Section title="Inputs">
        <InputRows feeds={feeds} ports={ports} fed={isFed ? result.fed : undefined} />
      </Section>
    </div>
  );
}

function extent({ errors: { layers, runs }, samples }: Measured): string {
  const inputs =
    runs < samples ? `${formatNumber(runs)} of ${pluralize(samples, 'input')}` : pluralize(runs, 'input');
  return `${pluralize(layers.length, 'layer')}, ${inputs}`;
}

function Outcome({ errors, selected, onReveal }: Props & { errors: LayerErrors }) {
  const { layers, worst, stopped, notes } = errors;
  const [chosen, setChosen] = useState<{ errors: LayerErrors; position: number }>();
  const atSelection = selected ? layerAt(errors, selected) : -1;
  useEffect(() => {
    if (atSelection >= 0) setChosen({ errors, position: atSelection });
  }, [selected?.isB, selected?.kind, selected?.id]);
  const position = chosen?.errors === errors ? chosen.position : (worst ?? layers.length - 1);
  const layer: LayerError | undefined = layers[position];
  const choose = (at: number): void => {
    setChosen({ errors, position: at });
    onReveal(layers[at]);
  };
  return (
    <>
      {[...(stopped ? [stopped] : []), ...notes].map((note) => (
        <p key={note} class="caution">
          {note}
        </p>
      ))}
      {layer ? (
        <>
          <div class="layers-chosen">
            <span>
              <strong>{layer.op}</strong> <Name of={{ display_name: layer.name, name: layer.name }} />
            </span>
            {worst === undefined ? (
              <span class="tag">No layer adds any error</span>
            ) : (
              <button
                type="button"
                class="button"
                aria-current={position === worst}
                onClick={() => choose(worst)}
              >
                <Icon name="warning" />
                Show the worst layer
              </button>
            )}
          </div>
          <div class="layers-facts">
            {position === worst && <span class="tag tag-warning">Worst layer</span>}
            <Ratios layer={layer} />
            <Cause layer={layer} />
          </div>
          <ErrorChart layers={layers} position={position} onChoose={(at) => at === position || choose(at)} />
        </>
      ) : (
        <p class="layers-hint muted">No layer of the two models could be compared.</p>
      )}
    </>
  );
}
