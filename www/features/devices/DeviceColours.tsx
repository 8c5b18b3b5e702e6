import { useMemo, useRef } from 'preact/hooks';
import type { Frame } from '../../state/display';
import { Legend } from '../../state/Legend';
import type { Session } from '../../state/session';
import { type Spots, useSpots } from './spots';
import { legendOf, tintOf } from './tint';
import './shades.css';

/** Colours both panes by where each operator runs on the chosen device. */
export default function DeviceColours({ session }: { session: Session }) {
  const frame = session.display.frame.value;
  const device = session.device.value?.name;
  return frame && device ? (
    <Colours key={`${device} ${frame.subgraph}`} {...{ session, device, frame }} />
  ) : null;
}

function Colours({ session, device, frame }: { session: Session; device: string; frame: Frame }) {
  const { scene, mode } = frame;
  const answers = [useSpots(session, device, mode === 'step'), useSpots(session, device, false)];
  // Ids last through the steps, so the latest answer is nearly right while the next is on its way.
  const latest = useRef<Spots | undefined>(undefined);
  latest.current = answers[1] ?? answers[0] ?? latest.current;
  const [before, after] = answers.map((spots) => spots ?? latest.current);
  const tint = useMemo(() => tintOf(scene, { before, after }), [scene, before, after]);
  const shades = useMemo(() => (after ? legendOf(after) : []), [after]);
  return <Legend tint={tint} shades={shades} />;
}
