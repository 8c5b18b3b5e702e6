// Keeps the page's address a link to what is on screen, and follows Back and Forward.
// See docs/reference/links.md.

import { computed, effect, signal } from '@preact/signals';
import { onDemand } from '../../state/onDemand';
import { openUrl } from '../../state/opening';
import { type OpenModel, openModel, screen, showOpenModel, showStart } from '../../state/screen';
import { features } from '../registry';

const VIEW_NAMES = [
  'model',
  'target',
  'device',
  'passes',
  'insist',
  'skip',
  'input',
  'step',
  'subgraph',
  'panes',
  'groups',
  'select',
] as const;

export type Parameter = [name: (typeof VIEW_NAMES)[number], value: string];

/** The address is written after this pause, since browsers limit how often it may change. */
const IDLE_MS = 350;

/** The id of the `Source` that the current history entry stands for. The start page's entries have none. */
const entryId = (): string | undefined => history.state?.id;

/** Opens the model that the address names, and from then on keeps the address and the page in step. */
export function followAddress(): void {
  const link = new URLSearchParams(location.search);
  const url = link.get('url');
  if (url) openUrl(url, { linkedModel: link.get('model') || undefined });
  const first = screen.peek();
  const linkId = first.kind === 'empty' ? undefined : first.id;
  history.replaceState(linkId ? { id: linkId } : null, '');
  effect(recordEntry);
  addEventListener('popstate', followEntry);

  // Until its view is shown, the link stays as it came, so that a reload tries again.
  const isRestored = signal(!VIEW_NAMES.some((name) => link.has(name)));
  const linked = computed(() => (openModel.value?.id === linkId ? openModel.value : null));
  effect(() => {
    const model = linked.value;
    if (!model || isRestored.peek()) return;
    onDemand(model.session, import('./restore'), async ({ restoreView }) => {
      await restoreView(model, link);
      isRestored.value = true;
    });
  });
  effect(() => {
    const now = screen.value;
    if (now.kind === 'open' && now.url !== null && (now.id !== linkId || isRestored.value))
      return writeWhenIdle(now);
  });
}

/** Going from the start page to a model, or the other way, adds an entry. Another model takes the entry over. */
function recordEntry(): void {
  const now = screen.value;
  // A local file has no address, so it gets no history entry unless it opens.
  if (now.kind === 'loading' && (now.url === null || now.bundle)) return;
  const source = now.kind === 'empty' || (now.kind === 'failed' && now.url === null) ? undefined : now;
  if (source?.id === entryId()) return;
  const view: Parameter[] = source?.bundle ? [['model', source.bundle.chosen]] : [];
  const method = source && entryId() ? 'replaceState' : 'pushState';
  history[method](source ? { id: source.id } : null, '', addressOf(source?.url ?? null, view));
}

function followEntry(): void {
  const model = openModel.peek();
  const hasLink = Boolean(new URLSearchParams(location.search).get('url'));
  if (model && model.id === entryId()) showOpenModel();
  // A page that was loaded without a link may not reach other sites, so the link gets a page of its own.
  else if (hasLink && !(model && holdsUnlinkedWork(model))) location.reload();
  else {
    history.replaceState(null, '', addressOf(null, []));
    showStart();
  }
}

/** Whether closing the model would lose something that its history entry cannot bring back. */
function holdsUnlinkedWork({ url, session }: OpenModel): boolean {
  if (session.assumptions.hasRules.value || (url === null && session.hasChoices())) return true;
  return features.some((feature) => feature.hasUnsavedWork?.(session));
}

function writeWhenIdle(model: OpenModel): () => void {
  const { display, search } = model.session;
  void [display.frame.value, display.selection.value, search.value];
  const writing = new AbortController();
  const timer = setTimeout(() => {
    onDemand(model.session, import('./describe'), async ({ describeView }) => {
      const parameters = await describeView(model, writing.signal);
      if (!writing.signal.aborted) writeAddress(model, parameters);
    });
  }, IDLE_MS);
  return () => {
    clearTimeout(timer);
    writing.abort();
  };
}

export function writeAddress({ id, url }: OpenModel, view: Parameter[]): void {
  const address = addressOf(url, view);
  if (id === entryId() && address !== location.href) history.replaceState({ id }, '', address);
}

/** The page's address for a model and a view. It keeps any parameters that Fuselens does not know. */
function addressOf(url: string | null, view: Parameter[]): string {
  const address = new URL(location.href);
  for (const name of ['url', ...VIEW_NAMES]) address.searchParams.delete(name);
  const all = [...(url === null ? [] : [['url', url], ...view]), ...address.searchParams];
  // Colons, commas and slashes are legal in a query, and easier to read unescaped.
  address.search = String(new URLSearchParams(all)).replace(/%3A|%2C|%2F/g, decodeURIComponent);
  return address.href;
}
