import { useMemo } from 'preact/hooks';
import { register } from '../registry';
import { SEARCH_KEYS, SearchButton } from './SearchButton';
import { searchableModel } from './searchableModel';

register({
  keys: SEARCH_KEYS,
  slots: {
    header: ({ session }) => (
      <SearchButton owner={session} source={useMemo(() => searchableModel(session), [session])} />
    ),
    comparisonHeader: ({ searchable }) => <SearchButton owner={searchable} source={searchable} />,
  },
});
