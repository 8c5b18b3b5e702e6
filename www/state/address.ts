// Keeps the page's address a link to what is on screen. See docs/links.md.
import { effect, signal } from '@preact/signals';
import { bundle, chooseModel, modelUrl, openUrl, screen } from './app';
import { onDemand } from './onDemand';
import type { Session } from './session';

const VIEW_NAMES = [
  'model',
  'target',
  'passes',
  'skip',
  'input',
  'step',
  'subgraph',
  'panes',
  'groups',
  'select',
] as const;

export type Parameter = [name: (typeof VIEW_NAMES)[number], value: string];

/** Browsers limit how often the address may change. */
const REST_MS = 350;

/** Opens the model that the address names, and says whether there is one. */
export function followAddress(): boolean {
  const link = new URLSearchParams(location.search);
  const url = link.get('url');
  if (url) openUrl(url);
  // Until its view is shown, the link stays as it came, so that a reload tries again.
  const isRestoring = signal(Boolean(url) && VIEW_NAMES.some((name) => link.has(name)));
  let source = modelUrl.value;
  let restored: Session | undefined;
  effect(() => {
    const now = screen.value;
    if (modelUrl.value !== source || (restored && now.kind === 'loading')) {
      source = modelUrl.value;
      isRestoring.value = false;
      writeAddress([]);
    }
    // A container's models are known once its first has opened, or failed to.
    const [held, model] = [bundle.peek(), link.get('model') ?? ''];
    const isChoosing = isRestoring.value && !restored && now.kind !== 'loading';
    if (isChoosing && held?.models.includes(model) && held.chosen !== model) return chooseModel(held, model);
    if (now.kind !== 'open' || source === null) return;
    if (!isRestoring.value) return writeAtRest(now.session);
    if (restored) return;
    restored = now.session;
    onDemand(now.session, import('../link/restore'), async ({ restoreView }) => {
      await restoreView(now.session, link);
      isRestoring.value = false;
    });
  });
  return Boolean(url);
}

function writeAtRest(session: Session): () => void {
  const { stage, search } = session;
  void [stage.frame.value, stage.selection.value, search.value];
  const writing = new AbortController();
  const timer = setTimeout(() => {
    onDemand(session, import('../link/describe'), async ({ describeView }) => {
      const parameters = await describeView(session, writing.signal);
      if (!writing.signal.aborted) writeAddress(parameters);
    });
  }, REST_MS);
  return () => {
    clearTimeout(timer);
    writing.abort();
  };
}

/** Parameters that are not ours stay. */
export function writeAddress(view: Parameter[]): void {
  const [address, url] = [new URL(location.href), modelUrl.peek()];
  for (const name of ['url', ...VIEW_NAMES]) address.searchParams.delete(name);
  const all = [...(url === null ? [] : [['url', url], ...view]), ...address.searchParams];
  // These three are legal in a query, and easier to read as they are.
  address.search = String(new URLSearchParams(all)).replace(/%3A|%2C|%2F/g, decodeURIComponent);
  if (address.href !== location.href) history.replaceState(null, '', address);
}
