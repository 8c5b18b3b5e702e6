// The search's button and the frame of its panel. The rest is downloaded when it is first opened.
import { signal } from '@preact/signals';
import { useMemo } from 'preact/hooks';
import { isDetailsOpen, isWide } from '../../state/panels';
import { type Searchable, searchableModel } from '../../state/searchable';
import type { Session } from '../../state/session';
import { Icon } from '../../ui/Icon';
import { useKeys } from '../../ui/keys';
import { Lazy } from '../../ui/Lazy';
import './search.css';

/** The model or comparison that is being searched. Each new request puts the focus in the field again. */
export const searchRequest = signal<{ subject: object } | null>(null);

const load = () => import('./SearchPanel');

export function isSearching(subject: object): boolean {
  return searchRequest.value?.subject === subject;
}

export function closeSearch(): void {
  searchRequest.value = null;
  document.getElementById('search-button')?.focus();
}

export function SearchButton({ subject }: { subject: object }) {
  const open = (): void => {
    searchRequest.value = { subject };
  };
  useKeys({ search: open });
  return (
    <button
      id="search-button"
      type="button"
      class="button"
      aria-label="Search"
      aria-expanded={isSearching(subject)}
      title="Find operators and tensors (Ctrl+F)"
      onClick={isSearching(subject) ? closeSearch : open}
    >
      <Icon name="search" />
      <span class="wide-only">Search</span>
    </button>
  );
}

/** It takes the sidebar's place, so it covers none of the graph. */
export function SearchFrame({ source }: { source: Searchable }) {
  return (
    <aside class="sidebar search" aria-label="Search">
      <Lazy load={load} props={{ source }} />
    </aside>
  );
}

export function ModelSearchFrame({ session }: { session: Session }) {
  const showDetails = (): void => {
    if (isWide) isDetailsOpen.value = true;
  };
  return <SearchFrame source={useMemo(() => searchableModel(session, showDetails), [session])} />;
}
