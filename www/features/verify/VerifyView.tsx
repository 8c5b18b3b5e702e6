import { feedsOf, portsOf } from '../../state/feeds';
import { shownVersion } from '../../state/replica';
import type { Session } from '../../state/session';
import { Callout } from '../../ui/Callout';
import { Icon } from '../../ui/Icon';
import { sentence } from '../../ui/text';
import { adviceToStep, describeInput, type Findings, startName, verdictOf } from './outcome';
import { RuntimeCards } from './RuntimeCards';
import { verifierOf } from './state';
import './verify.css';

export default function VerifyView({ session }: { session: Session }) {
  const verifier = verifierOf(session);
  const [activity, findings, failure] = [
    verifier.activity.value,
    verifier.findings.value,
    verifier.failure.value,
  ];
  const isStale = !activity && verifier.isStale;
  const isFresh = findings && !isStale;
  return (
    <div class="verify" data-state={activity ? 'running' : findings || failure ? 'done' : 'idle'}>
      <div class="verify-bar">
        {/* One button, so that the keyboard's focus stays on it. */}
        <button
          type="button"
          class={activity || isFresh ? 'button' : 'button button-primary'}
          aria-busy={!activity && !shownVersion(session)}
          onClick={() => (activity ? verifier.cancel() : void verifier.start())}
        >
          {activity ? 'Cancel' : 'Verify in LiteRT'}
        </button>
        <div role="status" class="verify-status">
          {activity ? (
            <p class="muted">{activity}…</p>
          ) : findings && !isStale ? (
            <VerdictNote findings={findings} />
          ) : (
            <p class="muted">{describeRequest(session)}</p>
          )}
        </div>
      </div>
      {failure && <Callout tone="error" title="The verification could not be finished" lines={[failure]} />}
      {findings && isStale && (
        <div class="verify-earlier">
          <span class="tag">Earlier</span>
          <VerdictNote findings={findings} />
        </div>
      )}
      {findings ? (
        <RuntimeCards findings={findings} isRunning={activity !== null} />
      ) : (
        <p class="verify-about muted">
          LiteRT.js is Google’s runtime, compiled for the browser. It is downloaded from this site on first
          use (about 3 MB), and the model stays on your computer.{' '}
          <a class="link" href="litert-license.txt" target="_blank" rel="noopener">
            Its licence
          </a>
        </p>
      )}
    </div>
  );
}

function describeRequest(session: Session): string {
  const step = session.display.frame.value?.step ?? 0;
  const files = feedsOf(session).ofSample();
  const input = describeInput(files);
  const isDynamic = files.length === 0 && portsOf(session).some(({ is_dynamic }) => is_dynamic);
  const sizes = isDynamic
    ? ' Dynamic sizes are taken as stored, often 1, unless you set them under Inputs.'
    : '';
  const lastEdit = session.search.value.start;
  const start = startName(step, lastEdit);
  return step <= lastEdit
    ? `Runs ${start} on ${input}. ${adviceToStep(start)}.${sizes}`
    : `Runs ${start} and step ${step} on ${input}, and compares their outputs.${sizes}`;
}

function VerdictNote({ findings }: { findings: Findings }) {
  const verdict = verdictOf(findings);
  if (!verdict) return null;
  return (
    <div class="verify-verdict">
      <Icon name={verdict.icon} />
      <p>
        <strong>{sentence(verdict.title)}</strong>{' '}
        <span class="muted">{[...verdict.lines, `Input: ${findings.input}`].map(sentence).join(' ')}</span>
      </p>
    </div>
  );
}
