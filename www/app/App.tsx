import { useRef } from 'preact/hooks';
import { Slot } from '../features/registry';
import { compared } from '../state/comparison';
import { failure, isOpeningSlow, opening, type Screen, screen, shownModel } from '../state/screen';
import { FailureNotice } from './FailureNotice';
import { FileInput } from './FileInput';
import { Header } from './header/Header';
import { KeyHelp } from './help/KeyHelp';
import { Opening } from './Opening';
import { Welcome } from './welcome/Welcome';
import { Workspace } from './workspace/Workspace';

export function App() {
  const files = opening.value && isOpeningSlow.value ? null : compared.value;
  const failed = failure.value;
  return (
    <>
      {files ? <Slot name="comparison" props={{ files }} /> : <OneModel />}
      {failed && (files || shownModel.value) && <FailureNotice failed={failed} />}
      <FileInput />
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

/** Keeps the previous screen while a model opens, unless that takes long. A loading screen would only flash. */
function useShownScreen(): Screen {
  const now = screen.value;
  const shown = useRef(now);
  if (now.kind !== 'loading' || isOpeningSlow.value) shown.current = now;
  return shown.current;
}
