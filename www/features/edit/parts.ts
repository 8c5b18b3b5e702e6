// The parts of editing that are downloaded on first use, as one file.
import './edit.css';

export { DetailsForms } from './DetailsForms';
export { FitButton, FitOnProblem } from './FitButton';
export { EditCount, UndoButtons } from './History';
export { MetadataForms } from './MetadataForms';
export { OverviewChanges } from './OverviewChanges';
