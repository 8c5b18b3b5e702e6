import { useEffect, useMemo } from 'preact/hooks';
import { GraphView } from '../../canvas/GraphView';
import { compareModels, comparisonState, leaveComparison, type ModelFile } from '../../state/comparison';
import { graphTint, isSidebarOpen, sidebarOverlayOf } from '../../state/panels';
import { showStart } from '../../state/screen';
import type { Searchable } from '../../state/searchable';
import { Brand } from '../../ui/Brand';
import { Callout } from '../../ui/Callout';
import { modelStem } from '../../ui/fileNames';
import { Icon, IconButton } from '../../ui/Icon';
import { PAGE_KEYS, useKeys } from '../../ui/keys';
import { ModelPicker } from '../../ui/ModelPicker';
import { PanelToggle } from '../../ui/PanelToggle';
import { formatNumber } from '../../ui/text';
import { Slot } from '../registry';
import { ComparedDetails } from './ComparedDetails';
import { Comparison } from './comparison';
import { DifferenceList, titleOf } from './DifferenceList';
import { DIFFERENCE_KEYS } from './keys';
import { FilesDrawer } from './layers/FilesDrawer';
import { searchableComparison } from './searchable';
import '../../ui/playback.css';
import './compare.css';

export default function ComparisonScreen({ files }: { files: readonly [ModelFile, ModelFile] }) {
  const comparison = useMemo(() => new Comparison(files), [files]);
  useEffect(() => () => comparison.close(), [comparison]);
  const searchable = useMemo(() => searchableComparison(comparison), [comparison]);
  const [a, b] = files;
  const asShown = (side: number): ModelFile => ({
    ...files[side],
    model: comparison.origins.value[side]?.name || files[side].model,
  });
  const failure = comparison.failure.value;
  return (
    <>
      <header class="header">
        <Brand onClick={showStart} />
        <div class="model-summary">
          <h1 title={`${a.name} → ${b.name}`}>
            {a.name} <span class="muted">→</span> {b.name}
          </h1>
          {comparison.origins.value.map(
            ({ models, name }, side) =>
              models.length > 1 && (
                <ModelPicker
                  key={side}
                  label={`Model in ${files[side].name}`}
                  models={models}
                  chosen={name}
                  onChoose={(model) =>
                    side === 0 ? compareModels({ ...a, model }, b) : compareModels(a, { ...b, model })
                  }
                />
              ),
          )}
        </div>
        {comparison.frame.value && !failure && <Slot name="comparisonHeader" props={{ searchable }} />}
        <button
          type="button"
          class="button"
          aria-label="Swap"
          title="Swap the two models"
          onClick={() => compareModels(asShown(1), asShown(0))}
        >
          <Icon name="swap" />
          <span class="wide-only">Swap</span>
        </button>
        <button type="button" class="button" aria-label="Close comparison" onClick={leaveComparison}>
          <Icon name="close" />
          <span class="wide-only">Close comparison</span>
        </button>
      </header>
      {comparison.frame.value && !failure ? (
        <Panels comparison={comparison} searchable={searchable} />
      ) : (
        <main class="diff-wait">
          {failure ? (
            <Callout tone="error" title={failure.title} lines={[failure.cause]} />
          ) : (
            <>
              <span class="spinner" />
              <strong role="status">Comparing operators and weights</strong>
            </>
          )}
        </main>
      )}
    </>
  );
}

function pictureStem({ files, origins }: Comparison, pair: number): string {
  const stems = files.map(({ name }, side) => modelStem(name, origins.value[side]));
  return stems.join('-vs-') + (pair > 0 ? `-subgraph-${pair}` : '');
}

function Panels({ comparison, searchable }: { comparison: Comparison; searchable: Searchable }) {
  const { isDetailsOpen } = comparison;
  const showDetails = (isOpen: boolean): void => {
    isDetailsOpen.value = isOpen;
  };
  const count = comparison.differences.value.length;
  useKeys(DIFFERENCE_KEYS, {
    nextDifference: () => comparison.move(1),
    previousDifference: () => comparison.move(-1),
    firstDifference: () => comparison.choose(0),
    lastDifference: () => comparison.choose(count - 1),
  });
  useKeys(PAGE_KEYS, { close: () => showDetails(false) });
  const frame = comparison.frame.value;
  if (!frame) return null;
  return (
    <>
      <main class="workspace">
        {sidebarOverlayOf(searchable) ??
          (isSidebarOpen.value && (
            <DifferenceList comparison={comparison} onOpen={() => showDetails(true)} />
          ))}
        <section class="graph-area" aria-label="Graph">
          <div class="toolbar">
            <PanelToggle icon="sidebar" label="Differences" isOpen={isSidebarOpen} />
            <SubgraphChoice comparison={comparison} pair={frame.pair} />
            <span class="spacer" />
            <Slot name="comparisonToolbar" props={{ fileStem: pictureStem(comparison, frame.pair) }} />
            <PanelToggle icon="details" label="Details" isOpen={isDetailsOpen} />
          </div>
          <div class="graph-frame">
            <GraphView
              scene={frame.scene}
              titles={comparison.files.map(({ name }, side) =>
                [name, comparison.origins.value[side].name].filter(Boolean).join(' / '),
              )}
              subgraph={frame.pair}
              hasMinimap
              tint={graphTint.value}
              selection={comparison.selection.value}
              focus={comparison.focus.value}
              onSelect={(selection) => {
                comparison.select(selection);
                if (selection) showDetails(true);
              }}
              onWalk={(selection) => comparison.select(selection)}
              onEnter={(pair) => comparison.showPair(pair)}
              onPainted={() => {
                comparisonState.value = 'drawn';
              }}
            />
          </div>
          <FilesDrawer comparison={comparison} />
        </section>
        {isDetailsOpen.value && (
          <ComparedDetails comparison={comparison} onClose={() => showDetails(false)} />
        )}
      </main>
      <DifferenceBar comparison={comparison} />
    </>
  );
}

function SubgraphChoice({ comparison, pair }: { comparison: Comparison; pair: number }) {
  const view = comparison.view.value;
  if (!view || view.subgraphs.length < 2) return null;
  const label = (indices: (number | undefined)[]): string => {
    const sides = indices.flatMap((index, side) => (index === undefined ? [] : [{ index, side }]));
    const names = sides.map(
      ({ index, side }) => view.models[side].subgraphs[index].name || `subgraph ${index}`,
    );
    const only = sides.length === 1 ? (sides[0].side === 0 ? ' (removed)' : ' (added)') : '';
    return [...new Set(names)].join(' → ') + only;
  };
  return (
    <label class="field diff-subgraph">
      <span>Subgraph</span>
      <select value={pair} onChange={({ currentTarget }) => comparison.showPair(Number(currentTarget.value))}>
        {view.subgraphs.map((indices, index) => (
          <option key={index} value={index}>
            {label(indices)}
          </option>
        ))}
      </select>
    </label>
  );
}

function DifferenceBar({ comparison }: { comparison: Comparison }) {
  const differences = comparison.differences.value;
  const at = comparison.chosen.value ?? -1;
  const difference = differences[at];
  const count = formatNumber(differences.length);
  return (
    <footer class="playback">
      <div class="playback-buttons">
        <IconButton
          icon="previous"
          label="Previous difference"
          shortcut="←"
          isDisabled={at <= 0}
          onClick={() => comparison.move(-1)}
        />
        <IconButton
          icon="next"
          label="Next difference"
          shortcut="→"
          isDisabled={at >= differences.length - 1}
          onClick={() => comparison.move(1)}
        />
      </div>
      <span class="playback-position" role="status">
        {difference ? `Difference ${formatNumber(at + 1)} of ${count}` : 'No differences in the graph'}
      </span>
      {difference && (
        <p class="playback-sentence">
          <span class="tag">{difference.heading}</span>{' '}
          {difference.status === 'changed' && titleOf(difference)}{' '}
          <span class="muted">{(difference.a ?? difference.b)?.display_name}</span>
        </p>
      )}
    </footer>
  );
}
