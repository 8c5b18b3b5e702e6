// The layers of one file against those of another: the drawer of the comparison's screen, and the details.
import { useEffect, useMemo } from 'preact/hooks';
import type { LayerError, LayerErrors } from '../../../lib';
import { comparedFeeds } from '../../../state/comparison';
import { WIDE } from '../../../state/panels';
import { ColourControl } from '../../../views/drawer/ColourControl';
import { DrawerFrame } from '../../../views/drawer/DrawerFrame';
import { type Comparison, INDEX } from '../comparison';
import { ErrorLegend, type Pane } from './ErrorLegend';
import { LayerDetails } from './LayerFacts';
import { LayersPanel } from './LayersPanel';
import { prepareFiles } from './ofFiles';
import { COLOURINGS, type Place, placeOf } from './places';

const TAB = 'layers';

export function FilesDrawer({ comparison }: { comparison: Comparison }) {
  const { measuring, openTab, colouredBy } = comparison.layers;
  const [feeds, errors] = [comparedFeeds.value, measuring.result.value?.errors];
  const inputs = comparison.view.value?.inputs ?? [];
  // The subgraph that is drawn if a signature leads to it, and otherwise the first.
  const drawn = comparison.view.value?.subgraphs[comparison.frame.value?.pair ?? 0][0];
  const subgraph = inputs.find((input) => input.subgraph === drawn)?.subgraph ?? 0;
  const open = (): void => {
    openTab.value = TAB;
    if (!matchMedia(WIDE).matches) comparison.isDetailsOpen.value = false;
  };
  const start = (): void =>
    measuring.start({ feeds, prepare: (lifetime) => prepareFiles(comparison.files, subgraph, lifetime) });
  // Whoever gives two models an input wants to see where they part.
  useEffect(() => {
    if (feeds.revision.value === 0) return;
    open();
    start();
  }, [feeds, feeds.revision.value]);

  const reveal = (layer: LayerError): void => {
    const { isB, kind, id } = placeOf(layer);
    const side = isB ? 'after' : 'before';
    comparison.reveal({ side, subgraph: errors?.subgraphs[INDEX[side]] ?? 0, kind, id });
  };
  const panel = (
    <LayersPanel
      {...{ measuring, feeds }}
      ports={inputs.filter((input) => input.subgraph === subgraph)}
      onStart={start}
      hint="Runs both models on the same inputs, and shows how much error each layer of the right one (B) adds against the left one (A). Drop a photo or a folder of inputs anywhere, or start with seeded values."
      selected={errors ? selectedIn(comparison, errors) : null}
      onReveal={reveal}
    />
  );
  const colourings = COLOURINGS.map(({ id, label }) => ({
    id,
    label,
    content: errors && <Colours {...{ comparison, errors, id }} />,
  }));
  return (
    <DrawerFrame tabs={[{ id: TAB, label: 'Layer errors', content: panel }]} openTab={openTab} onOpen={open}>
      {errors && <ColourControl offered={colourings} choice={colouredBy} />}
    </DrawerFrame>
  );
}

function selectedIn(comparison: Comparison, errors: LayerErrors): Place | null {
  const selection = comparison.selection.value;
  const item = selection && comparison.itemAt(selection);
  if (!item || item.subgraph !== errors.subgraphs[INDEX[item.side]]) return null;
  return { isB: item.side === 'after', kind: item.kind, id: item.id };
}

function Colours({ comparison, errors, id }: { comparison: Comparison; errors: LayerErrors; id: string }) {
  const frame = comparison.frame.value;
  const isDrawn = frame && comparison.view.value?.subgraphs[frame.pair][0] === errors.subgraphs[0];
  const panes = useMemo(() => {
    if (!isDrawn) return {};
    const before: Pane = { isB: false, cardOf: (operator) => `node ${operator}` };
    const after: Pane = { isB: true, cardOf: (operator) => `node ${frame.node[operator]}` };
    return { before, after };
  }, [frame, isDrawn]);
  return <ErrorLegend {...{ errors, panes }} colouring={id} otherwise="The errors are of another subgraph" />;
}

export function FilesDetails({ comparison }: { comparison: Comparison }) {
  const errors = comparison.layers.measuring.result.value?.errors;
  const place = errors && selectedIn(comparison, errors);
  return errors && place ? <LayerDetails {...{ errors, place }} title="Error" /> : null;
}
