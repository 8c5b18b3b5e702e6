import { MAX_UNFOLDED_IN_STEPS } from '../../state/groups';
import type { OpenModel } from '../../state/screen';
import { formatId } from '../../ui/text';
import { type Parameter, writeAddress } from './address';
import { formatInput, formatInsisted, formatKey, formatPasses } from './syntax';

/** The link parameters that describe what is on screen. Default values are left out. */
export async function describeView(
  { session, bundle }: OpenModel,
  abortSignal?: AbortSignal,
): Promise<Parameter[]> {
  const { display, summary, passes: catalog } = session;
  const frame = display.frame.value;
  if (!frame) return bundle ? [['model', bundle.chosen]] : [];
  const { step, since, subgraph, mode, folding } = frame;
  const { settings, steps, start } = session.search.value;
  // A link holds no edits, so it neither counts their steps nor uses the names that they gave.
  const made = step > start ? steps.value[step - 1] : undefined;
  const isEdited = start > 0;
  const inputs = session.assumptions.inputs.value;
  const parameters: Parameter[] = [];
  const add = (name: Parameter[0], value: string | number, usual?: string | number): void => {
    if (value !== usual) parameters.push([name, String(value)]);
  };

  if (bundle) add('model', bundle.chosen);
  add('target', settings.target, summary.format);
  add('device', settings.device ?? '', '');
  add('passes', formatPasses(catalog, settings), 'default');
  add('insist', formatInsisted(catalog, settings), '');
  for (const key of settings.skipped) add('skip', formatKey(key));
  for (const input of inputs.filter(({ is_resized }) => is_resized)) {
    const name = isEdited ? formatId('t', input.id, input.subgraph) : formatInput(inputs, input);
    add('input', `${name}:${input.shape.replaceAll('×', ',')}`);
  }
  if (made) add('step', `${step - start}:${formatKey(made.key)}`);
  add('subgraph', subgraph, made?.subgraph ?? 0);
  const panes = mode === 'single' || (step > 0 && !made) ? 1 : since < step - 1 ? 'pass' : 2;
  add('panes', panes, subgraph === made?.subgraph ? 2 : 1);
  const foldsByItself = step > 0 && summary.subgraphs[subgraph].operators > MAX_UNFOLDED_IN_STEPS;
  if (folding || foldsByItself) add('groups', folding ? 'on' : 'off');

  const selection = display.selection.value;
  if (!selection || isEdited) return parameters;
  const isBefore = display.isBeforeSelected.value;
  const { kind, id } = selection;
  const place = await session.queries.ask(
    'placeName',
    [subgraph, kind === 'node', id, isBefore],
    abortSignal,
  );
  if (place) add('select', isBefore ? `before:${place}` : place);
  return parameters;
}

/** Brings the page's address up to date. Gives that address, and says what of the view it lacks. */
export async function writeLink(model: OpenModel): Promise<{ address: string; lacks: string[] }> {
  const { session } = model;
  const { assumptions, display } = session;
  const parameters = await describeView(model);
  writeAddress(model, parameters);
  const lacks = [];
  if (assumptions.hasRules.value)
    lacks.push('It does not hold your rules for custom operators, so send those too');
  if (session.search.value.start > 0)
    lacks.push('It does not hold your edits, so send the saved model, or use Copy as command');
  else if (display.selection.value && !parameters.some(([name]) => name === 'select'))
    lacks.push('It does not hold the selection, which has no name of its own');
  return { address: location.href, lacks };
}
