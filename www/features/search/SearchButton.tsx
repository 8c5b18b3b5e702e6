import { sidebarOverlay, sidebarOverlayOf } from '../../state/panels';
import type { Searchable } from '../../state/searchable';
import { Icon } from '../../ui/Icon';
import { type KeySection, useKeys } from '../../ui/keys';
import { lazy } from '../../ui/lazy';
import './search.css';

export const SEARCH_KEYS = {
  title: 'Page',
  rows: [{ does: 'Search', keys: { search: 'Ctrl+F' } }],
} as const satisfies KeySection;

const SearchPanel = lazy(() => import('./SearchPanel'));

function close(): void {
  sidebarOverlay.value = null;
  document.getElementById('search-button')?.focus();
}

/** Opens the search in the sidebar's place, so that it covers none of the graph. */
export function SearchButton({ owner, source }: { owner: object; source: Searchable }) {
  const isOpen = sidebarOverlayOf(owner) !== null;
  const open = (): void => {
    const panel = (
      <aside class="sidebar search" aria-label="Search">
        <SearchPanel source={source} onClose={close} />
      </aside>
    );
    sidebarOverlay.value = { owner, panel };
  };
  useKeys(SEARCH_KEYS, { search: open });
  return (
    <button
      id="search-button"
      type="button"
      class="button"
      aria-label="Search"
      aria-expanded={isOpen}
      title="Find operators and tensors (Ctrl+F)"
      onClick={isOpen ? close : open}
    >
      <Icon name="search" />
      <span class="wide-only">Search</span>
    </button>
  );
}
