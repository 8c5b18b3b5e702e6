import type { Attachment } from '../../lib';
import type { Session } from '../../state/session';
import { ShowMoreList } from '../../ui/details/parts';
import { memberName } from '../../ui/fileNames';
import { Disclosure, sizeOf } from './Entry';
import { FileText } from './FileText';

export function Attachments({ session, files }: { session: Session; files: Attachment[] }) {
  const paths = files.map(({ name }) => name);
  return (
    <ShowMoreList items={[...files.entries()]}>
      {([index, file]) => (
        <Disclosure name={file.name} note={sizeOf(file.bytes)}>
          <FileText
            session={session}
            {...file}
            get={() => session.queries.ask('attachment', [index])}
            savedAs={() => memberName(paths, index)}
          />
        </Disclosure>
      )}
    </ShowMoreList>
  );
}
