import { FileIntake } from './panels/FileIntake';
import { Header } from './panels/Header';
import { Loading, Welcome } from './panels/Welcome';
import { Workspace } from './panels/Workspace';
import { screen } from './state/app';

export function App() {
  const now = screen.value;
  return (
    <>
      <Header session={now.kind === 'open' ? now.session : undefined} />
      {now.kind === 'open' && <Workspace session={now.session} />}
      {now.kind === 'loading' && <Loading name={now.name} />}
      {now.kind === 'empty' && <Welcome />}
      {now.kind === 'failed' && <Welcome failure={now} />}
      <FileIntake />
    </>
  );
}
