import { useRef } from 'preact/hooks';
import { compared, loadComparison } from './diff/entry';
import { KeyHelp } from './keys/KeyHelp';
import { FailureNotice } from './panels/FailureNotice';
import { FileIntake } from './panels/FileIntake';
import { Header } from './panels/Header';
import { Opening } from './panels/Opening';
import { Welcome } from './panels/Welcome';
import { Workspace } from './panels/Workspace';
import { failure, isOpeningSlow, opening, type Screen, screen, shownModel } from './state/app';
import { Lazy } from './ui/Lazy';

export function App() {
  const files = opening.value && isOpeningSlow.value ? null : compared.value;
  const failed = failure.value;
  return (
    <>
      {files ? <Lazy load={loadComparison} props={{ files }} /> : <OneModel />}
      {failed && (files || shownModel.value) && <FailureNotice failed={failed} />}
      <FileIntake />
      <KeyHelp />
    </>
  );
}

function OneModel() {
  const now = useShownScreen();
  return (
    <>
      <Header session={now.kind === 'open' ? now.session : undefined} />
      {now.kind === 'open' && <Workspace key={now.session} session={now.session} />}
      {now.kind === 'loading' && (
        <main class="opening-screen">
          <Opening name={now.name} />
        </main>
      )}
      {now.kind === 'empty' && <Welcome />}
      {now.kind === 'failed' && <Welcome failure={now} />}
    </>
  );
}

/** The screen from before stays while a model opens, unless that takes long: an empty one would only flash. */
function useShownScreen(): Screen {
  const now = screen.value;
  const shown = useRef(now);
  if (now.kind !== 'loading' || isOpeningSlow.value) shown.current = now;
  return shown.current;
}
