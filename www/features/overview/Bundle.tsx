import type { BundleView, MemberView } from '../../lib';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { Section, ShowMoreList } from '../../ui/details/parts';
import { memberName } from '../../ui/fileNames';
import { pluralize } from '../../ui/text';
import { Disclosure, sizeOf, Tree } from './Entry';
import { DownloadButton, FileText } from './FileText';

const KIND_NAMES: Record<BundleView['kind'], string> = { zip: 'Zip', tar: 'Tar', litertlm: 'LiteRT-LM' };

interface Props {
  session: Session;
  members: readonly MemberView[];
  index: number;
}

/** All that the file around the model holds. */
export function Bundle({ session, bundle }: { session: Session; bundle: BundleView }) {
  const { kind, bytes, members } = bundle;
  return (
    <Section title="Bundle">
      <p class="muted">
        {[session.fileName, KIND_NAMES[kind], sizeOf(bytes), pluralize(members.length, 'member')].join(' · ')}
      </p>
      <ShowMoreList items={[...members.entries()]}>
        {([index, member]) => (
          <Disclosure name={member.name} note={noteOf(member)}>
            <Member session={session} members={members} index={index} />
          </Disclosure>
        )}
      </ShowMoreList>
    </Section>
  );
}

function noteOf({ name, kind, bytes, is_open }: MemberView): string {
  if (kind === 'file' || kind === name) return sizeOf(bytes);
  return `${is_open ? 'this model' : kind} · ${sizeOf(bytes)}`;
}

function Member({ session, members, index }: Props) {
  const { name, kind, bytes } = members[index];
  const paths = members.map((member) => member.name);
  const file = (asVocabulary: boolean) => ({
    session,
    get: () => session.queries.ask('memberFile', [index, asVocabulary]),
    savedAs: () => memberName(paths, index) + (asVocabulary ? '.vocabulary.txt' : ''),
  });
  if (kind === 'file') return <FileText {...file(false)} name={name} bytes={bytes} />;
  return (
    <>
      <p class="about-actions">
        <DownloadButton {...file(false)} />
      </p>
      {kind === 'tokenizer' && (
        <Disclosure name="Vocabulary" note="by id">
          <FileText {...file(true)} name={`Vocabulary of ${name}`} unit="piece" />
        </Disclosure>
      )}
      {['header', 'metadata', 'tokenizer'].includes(kind) && <Decoded session={session} index={index} />}
    </>
  );
}

function Decoded({ session, index }: Omit<Props, 'members'>) {
  const { value } = useQuery(session, 'memberContent', index);
  return value ? <Tree content={value} /> : <p class="muted">Reading…</p>;
}
