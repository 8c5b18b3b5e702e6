import { openUrl } from '../../state/opening';
import { openModel, showOpenModel, waitingRules } from '../../state/screen';
import { Callout } from '../../ui/Callout';
import { Icon } from '../../ui/Icon';
import { pickFile } from '../FileInput';
import { FusionPicture } from './FusionPicture';
import { SAMPLES } from './samples';
import './welcome.css';

export function Welcome({ failure }: { failure?: { title: string; cause: string } }) {
  return (
    <main class="welcome">
      <div class="welcome-column">
        <StillOpen />
        <section class="pitch">
          <div>
            <h1>See what a compiler would do to your model</h1>
            <p>
              Step through its fusions, before beside after, and learn why one did not happen. See which
              devices take it, run it on a photo, edit its inputs and outputs, and save the result.
            </p>
          </div>
          <FusionPicture />
        </section>
        {failure && <Callout tone="error" title={failure.title} lines={[failure.cause]} />}
        <WaitingRules />
        <section class="drop-zone">
          <p>
            Drop {failure ? 'another' : 'a'} <code>.tflite</code>, <code>.circle</code> or <code>.task</code>{' '}
            file anywhere
          </p>
          <button type="button" class="button button-primary" title="Ctrl+O" onClick={pickFile}>
            <Icon name="open" />
            Choose a file
          </button>
          <small>
            <Icon name="lock" />
            The model never leaves your browser.
          </small>
        </section>
        <h2 class="heading">Or try a sample</h2>
        <ul class="samples">
          {SAMPLES.map(({ name, title, shows, ...options }) => (
            <li key={name}>
              <button type="button" data-once onClick={() => openUrl(`samples/${name}.tflite`, options)}>
                <strong>{title}</strong> <span>{shows}</span>
              </button>
            </li>
          ))}
        </ul>
      </div>
    </main>
  );
}

function StillOpen() {
  const name = openModel.value?.session.name;
  if (name === undefined) return null;
  const lines = ['It stays as you left it, until another model opens'];
  const action = { label: 'Back to the model', run: showOpenModel };
  return <Callout tone="info" title={`${name} is still open`} lines={lines} action={action} />;
}

function WaitingRules() {
  const names = waitingRules.value.map((file) => file.name);
  if (names.length === 0) return null;
  const forget = (): void => {
    waitingRules.value = [];
  };
  const line = `The next model that you open gets the rules in ${names.join(', ')}`;
  return <Callout tone="info" title="Rules are waiting for a model" lines={[line]} onDismiss={forget} />;
}
