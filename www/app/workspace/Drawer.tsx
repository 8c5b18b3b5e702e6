import { features } from '../../features/registry';
import { colouredBy, drawerTab, openDrawer } from '../../state/panels';
import type { Session } from '../../state/session';
import { ColourControl } from '../../views/drawer/ColourControl';
import { DrawerFrame } from '../../views/drawer/DrawerFrame';

/** The drawer of an open model, with the tabs and colourings of every feature. */
export function Drawer({ session }: { session: Session }) {
  const tabs = features
    .flatMap(({ tab }) => tab ?? [])
    .map(({ id, label, View }) => ({ id, label, content: <View session={session} /> }));
  const colourings = features
    .flatMap(({ colourings }) => colourings ?? [])
    .filter((colouring) => colouring.isOffered?.(session) ?? true)
    .map(({ id, label, View }) => ({ id, label, content: <View session={session} id={id} /> }));
  return (
    <DrawerFrame tabs={tabs} openTab={drawerTab} onOpen={openDrawer}>
      <ColourControl offered={colourings} choice={colouredBy} />
    </DrawerFrame>
  );
}
