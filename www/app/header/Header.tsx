import { Slot } from '../../features/registry';
import { chooseModel } from '../../state/opening';
import { screen, showStart } from '../../state/screen';
import type { Session } from '../../state/session';
import { Brand } from '../../ui/Brand';
import { Icon } from '../../ui/Icon';
import { ModelPicker } from '../../ui/ModelPicker';
import { FORMAT_NAMES, formatNumber, pluralize } from '../../ui/text';
import { pickFile } from '../FileInput';
import { MoreMenu } from './MoreMenu';
import './header.css';

export function Header({ session }: { session?: Session }) {
  return (
    <header class="header">
      <Brand onClick={showStart} />
      <ModelSummary session={session} />
      {session && (
        <>
          <Slot name="header" props={{ session }} />
          <button
            type="button"
            class="button"
            aria-label="Open"
            title="Open another model, an input to run, or rules for custom operators (Ctrl+O)"
            onClick={pickFile}
          >
            <Icon name="open" />
            <span class="wide-only">Open</span>
          </button>
          <button
            type="button"
            class="button button-primary"
            title="Download the model as of the current step"
            data-once
            aria-busy={session.saving.isBusy.value}
            onClick={() => session.saving.start()}
          >
            <Icon name="save" />
            Save model
          </button>
          <MoreMenu session={session} />
        </>
      )}
    </header>
  );
}

/** The model's name and facts. A container's model picker stays, and keeps the focus, while the next model opens. */
function ModelSummary({ session }: { session?: Session }) {
  const now = screen.value;
  const { bundle: held = null, url = null } = now.kind === 'empty' ? {} : now;
  const name = held?.name ?? session?.name;
  if (name === undefined) return null;
  return (
    <div class="model-summary">
      <h1 title={name}>{name}</h1>
      {held && <ModelPicker label="Model" {...held} onChoose={(model) => chooseModel(held, url, model)} />}
      {session && <ModelFacts session={session} />}
    </div>
  );
}

function ModelFacts({ session }: { session: Session }) {
  const { format, operators } = session.summary;
  const left = session.operatorsAt(session.display.frame.value?.step ?? 0);
  return (
    <>
      <span class="tag wide-only">{FORMAT_NAMES[format]}</span>
      <span class="muted wide-only" data-testid="operators">
        {left !== operators && `${formatNumber(operators)} → `}
        {pluralize(left, 'operator')}
      </span>
    </>
  );
}
