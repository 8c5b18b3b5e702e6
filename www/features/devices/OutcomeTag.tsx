import { OUTCOMES, type Outcome, shadeName } from './words';
import './shades.css';

/** An outcome in the colour that it has on the graph. */
export function OutcomeTag({ outcome, text = OUTCOMES[outcome] }: { outcome: Outcome; text?: string }) {
  const name = shadeName(outcome);
  const colours = { background: `var(--graph-tint-${name})`, color: `var(--graph-on-tint-${name})` };
  return (
    <span
      class={outcome === 'defect' ? 'tag tag-warning' : 'tag outcome'}
      style={outcome === 'defect' ? undefined : colours}
    >
      {text}
    </span>
  );
}
