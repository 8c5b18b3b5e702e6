import { register } from '../registry';
import { ErrorCount } from './ErrorCount';
import { ProblemList } from './ProblemList';
import { SelectedProblems } from './SelectedProblems';

register({
  list: {
    id: 'problems',
    label: 'Problems',
    View: ProblemList,
    count: ({ allProblems }) => allProblems.value?.problems.length,
    tone: ({ allProblems }) => allProblems.value?.problems[0]?.severity,
  },
  slots: { toolbar: ErrorCount, detailsHeader: SelectedProblems },
});
