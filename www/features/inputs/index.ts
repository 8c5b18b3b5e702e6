import { register } from '../registry';
import { InputList } from './InputList';
import { ResizeSection } from './ResizeSection';

register({ slots: { settings: InputList, detailsTop: ResizeSection } });
