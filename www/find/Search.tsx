// The search's button and the frame of its panel. The rest is downloaded when it is first opened.
import { signal } from '@preact/signals';
import { useKeys } from '../keys/useKeys';
import type { Session } from '../state/session';
import { Icon } from '../ui/Icon';
import { Lazy } from '../ui/Lazy';
import './search.css';

/** The model that is being searched. Each new request puts the focus in the field again. */
export const searchRequest = signal<{ session: Session } | null>(null);

const load = () => import('./Finder');

export function isSearching(session: Session): boolean {
  return searchRequest.value?.session === session;
}

export function closeSearch(): void {
  searchRequest.value = null;
  document.getElementById('search-button')?.focus();
}

export function SearchButton({ session }: { session: Session }) {
  const open = (): void => {
    searchRequest.value = { session };
  };
  useKeys({ search: open });
  return (
    <button
      id="search-button"
      type="button"
      class="button"
      aria-label="Search"
      aria-expanded={isSearching(session)}
      title="Find operators and tensors (Ctrl+F)"
      onClick={isSearching(session) ? closeSearch : open}
    >
      <Icon name="search" />
      <span class="wide-only">Search</span>
    </button>
  );
}

/** It takes the sidebar's place, so it covers none of the graph. */
export function SearchPanel({ session }: { session: Session }) {
  return (
    <aside class="sidebar search" aria-label="Search">
      <Lazy load={load} props={{ session }} />
    </aside>
  );
}
