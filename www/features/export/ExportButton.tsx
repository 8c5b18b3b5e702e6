import { IconButton } from '../../ui/Icon';
import { openExport } from './ExportDialog';

export default function ExportButton({ fileStem }: { fileStem: string }) {
  return <IconButton icon="save" label="Export a picture" onClick={() => openExport(fileStem)} />;
}
