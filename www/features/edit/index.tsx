import { openModel } from '../../state/screen';
import { lazy } from '../../ui/lazy';
import { register } from '../registry';
import { copyCommand } from './copyCommand';
import { EditFold } from './EditFold';
import { EDIT_KEYS } from './keys';

// Nothing is downloaded until the user edits, or opens a form.
const load = () => import('./parts');
const DetailsForms = lazy(async () => ({ default: (await load()).DetailsForms }));
const MetadataForms = lazy(async () => ({ default: (await load()).MetadataForms }));
const FitButton = lazy(async () => ({ default: (await load()).FitButton }));
const FitOnProblem = lazy(async () => ({ default: (await load()).FitOnProblem }));
const UndoButtons = lazy(async () => ({ default: (await load()).UndoButtons }));
const EditCount = lazy(async () => ({ default: (await load()).EditCount }));
const OverviewChanges = lazy(async () => ({ default: (await load()).OverviewChanges }));

register({
  start: () =>
    addEventListener('beforeunload', (event) => {
      if (openModel.peek()?.session.edits.areUnsaved.peek()) event.preventDefault();
    }),
  hasUnsavedWork: ({ edits }) => edits.list.value.length > 0,
  keys: EDIT_KEYS,
  menu: [
    {
      label: 'Copy as command',
      group: 'share',
      isOffered: ({ edits }) => edits.list.value.length > 0,
      run: copyCommand,
    },
  ],
  slots: {
    toolbar: ({ session }) =>
      session.edits.canUndo.value || session.edits.canRedo.value ? <UndoButtons session={session} /> : null,
    stepsHeader: ({ session }) =>
      session.edits.list.value.length > 0 ? <EditCount session={session} /> : null,
    overlay: ({ session }) => (session.search.value.start > 0 ? <OverviewChanges session={session} /> : null),
    sizeActions: ({ session, input }) =>
      input.is_resized || session.assumptions.typedFor(input) ? <FitButton session={session} /> : null,
    detailsHeader: (props) =>
      props.session.allProblems.value?.failure === undefined ? null : <FitOnProblem {...props} />,
    detailsTop: (props) =>
      props.details.kind === 'node' && props.details.options.length === 0 ? null : (
        <EditFold title="Edit">
          <DetailsForms {...props} />
        </EditFold>
      ),
    overviewMetadata: (props) => (
      <EditFold title="Edit metadata">
        <MetadataForms {...props} />
      </EditFold>
    ),
  },
});
