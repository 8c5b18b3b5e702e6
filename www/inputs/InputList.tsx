import { useSignal } from '@preact/signals';
import { Fragment } from 'preact';
import { Link } from '../details/parts';
import { isSameInput } from '../state/assumptions';
import type { Session } from '../state/session';
import { Fold } from '../ui/Fold';
import { grouped } from '../ui/text';
import { ShapeField } from './ShapeField';
import { Conditions, SizeFailure } from './SizeVerdict';
import './inputs.css';

/** A language model has two for each layer's cache. */
const INPUTS_AT_A_TIME = 12;

/** The inputs of the subgraph that is drawn, or else of the entry point that leads to it. */
export function InputList({ session }: { session: Session }) {
  const limit = useSignal(INPUTS_AT_A_TIME);
  const all = session.assumptions.inputs.value;
  const drawn = session.drawnSubgraph.value;
  const callers = session.trail.to(drawn, session.survey.value?.calls ?? []).map((call) => call.caller);
  const subgraph = [drawn, ...callers].find((index) => all.some((input) => input.subgraph === index)) ?? 0;
  const inputs = all.filter((input) => input.subgraph === subgraph);
  if (inputs.length === 0) return null;
  const last = session.assumptions.lastResize.value?.input;
  const listed = inputs.slice(0, limit.value);
  const edited = listed.find((input) => isSameInput(last, input)) ?? inputs[0];
  const showMore = (): void => {
    limit.value *= 4;
  };
  return (
    <Fold
      title="Inputs"
      note={inputs.some((input) => input.is_resized) ? 'resized' : 'try another size'}
      isOpen
    >
      <div class="inputs">
        {listed.map((input) => (
          <Fragment key={`${subgraph} ${input.id}`}>
            <div>
              <p class="input-name">
                <span title={input.name}>{input.name || `#${input.id}`}</span>
                <span class="muted">{input.dtype}</span>
              </p>
              <ShapeField input={input} session={session} />
            </div>
            {input === edited && <SizeFailure session={session} />}
          </Fragment>
        ))}
        {inputs.length > listed.length && (
          <Link onClick={showMore}>Show more of {grouped(inputs.length)}</Link>
        )}
        <Conditions session={session} subgraph={subgraph} />
      </div>
    </Fold>
  );
}
