import { useEffect, useRef } from 'preact/hooks';
import { type Feeds, feedsOf } from '../../state/feeds';
import { runView } from '../../state/panels';
import { staleness } from '../../state/replica';
import type { Session } from '../../state/session';
import { Icon, IconButton } from '../../ui/Icon';
import { ToggleGroup } from '../../ui/ToggleGroup';
import { formatNumber, pluralize } from '../../ui/text';
import { features, type Panel } from '../registry';
import { Results } from './Results';
import { type Runs, runsOf } from './runs';
import { Values } from './Values';
import './run.css';

const OWN_VIEWS: Panel[] = [
  { id: 'results', label: 'Inputs and outputs', View: Results },
  { id: 'values', label: 'Values', View: Values },
];

export default function RunTab({ session }: { session: Session }) {
  const [runs, feeds] = [runsOf(session), feedsOf(session)];
  const views = [...OWN_VIEWS, ...features.flatMap((feature) => feature.runView ?? [])];
  const view = views.find(({ id }) => id === runView.value) ?? views[0];
  const isOwn = OWN_VIEWS.includes(view);
  const show = (id: string): void => {
    runView.value = id;
  };

  useEffect(() => {
    if (isOwn) runs.follow(feeds);
  }, [isOwn, feeds, feeds.revision.value, feeds.sample.value]);

  // Whoever selects something on the graph after a run wants to see its values.
  const selection = session.display.selection.value;
  const selected = selection && `${selection.kind} ${selection.id}`;
  const earlier = useRef(selected);
  useEffect(() => {
    if (selected && selected !== earlier.current && view === views[0] && runs.result.value) show('values');
    earlier.current = selected;
  }, [selected]);

  return (
    <div class="run">
      <div class="run-bar">
        <ToggleGroup
          label="View"
          options={views.map(({ id, label }) => ({ value: id, label }))}
          value={view.id}
          onChange={show}
        />
        {isOwn && <Controls session={session} runs={runs} feeds={feeds} />}
      </div>
      <div class="run-view">
        <view.View session={session} />
      </div>
    </div>
  );
}

function Controls({ session, runs, feeds }: { session: Session; runs: Runs; feeds: Feeds }) {
  const [progress, result] = [runs.progress.value, runs.result.value];
  const isRunning = progress !== null;
  const stale = !isRunning && result && staleness(session, result, runView.value === 'values');
  return (
    <div class="run-controls">
      <SampleField feeds={feeds} />
      <p class="muted" role="status">
        {isRunning ? (
          <progress aria-label="Running" value={progress} />
        ) : stale ? (
          <span class="tag tag-warning">The values are {stale}</span>
        ) : result ? (
          `${pluralize(result.operators, 'operator')} in ${duration(result.milliseconds)}`
        ) : (
          runs.ending.value === 'cancelled' && 'The run was cancelled.'
        )}
      </p>
      <button
        type="button"
        class={isRunning ? 'button' : 'button button-primary'}
        data-once
        onClick={() => (isRunning ? runs.cancel() : runs.start())}
      >
        <Icon name={isRunning ? 'close' : 'play'} />
        {isRunning ? 'Cancel' : result ? 'Run again' : 'Run model'}
      </button>
    </div>
  );
}

function SampleField({ feeds }: { feeds: Feeds }) {
  const [sample, count] = [feeds.sample.value, feeds.sampleCount.value];
  if (count < 2) return null;
  const turn = (by: number) => () => {
    feeds.sample.value += by;
  };
  return (
    <span class="run-sample" title={feeds.nameOfSample(sample)}>
      <IconButton icon="previous" label="Previous sample" isDisabled={sample === 0} onClick={turn(-1)} />
      Sample {formatNumber(sample + 1)} of {formatNumber(count)}
      <IconButton icon="next" label="Next sample" isDisabled={sample === count - 1} onClick={turn(1)} />
    </span>
  );
}

function duration(milliseconds: number): string {
  if (milliseconds < 1) return 'under 1 ms';
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}
