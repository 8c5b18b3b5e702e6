import { useEffect, useState } from 'preact/hooks';
import { GraphView } from '../../canvas/GraphView';
import type { Scene } from '../../lib';
import { explainedPass } from '../../state/panels';
import type { Session } from '../../state/session';
import { IconButton } from '../../ui/Icon';

/** The height that the panes' titles and the camera's margins add to the example. */
const FRAME_HEIGHT = 96;

export function ExplainButton({ pass }: { pass: string }) {
  const isOpen = explainedPass.value === pass;
  const toggle = (): void => {
    explainedPass.value = isOpen ? null : pass;
  };
  return <IconButton icon="info" label={`Explain ${pass}`} isExpanded={isOpen} onClick={toggle} />;
}

/** A card with a pass's summary, and a small example before and after it. */
export function PassCard({ session }: { session: Session }) {
  const pass = session.passes.find(({ name }) => name === explainedPass.value);
  if (!pass) return null;
  const close = (): void => {
    explainedPass.value = null;
  };
  return (
    <section class="pass-card" aria-label={`About ${pass.name}`}>
      <header>
        <h2>{pass.name}</h2>
        <span class="tag">example</span>
        <span class="spacer" />
        <IconButton icon="close" label="Close explanation" shortcut="Esc" onClick={close} />
      </header>
      <p>{pass.summary}</p>
      <Example key={pass.name} pass={pass.name} session={session} />
    </section>
  );
}

function Example({ pass, session }: { pass: string; session: Session }) {
  const [scene, setScene] = useState<Scene | Error | null>(null);
  useEffect(() => void session.core.example(pass).then(setScene, setScene), [session, pass]);
  if (scene instanceof Error) return <p class="muted">The example cannot be drawn: {scene.message}</p>;
  if (!scene) return null;
  return (
    <div class="pass-example" style={{ height: `${scene.height + FRAME_HEIGHT}px` }}>
      <GraphView scene={scene} selection={null} focus="whole" />
    </div>
  );
}
