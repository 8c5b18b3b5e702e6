// What a feature can add to the page. A feature's `index` calls `register`, and `app/features.ts` imports each index.
import type { ComponentType } from 'preact';
import type { Details, ModelInput, Severity } from '../lib';
import type { ModelFile } from '../state/comparison';
import type { Searchable } from '../state/searchable';
import type { Session } from '../state/session';
import type { KeySection } from '../ui/keys';

export interface Feature {
  /** A tab of the drawer below the graph. */
  tab?: Panel;
  /** A view of the Run tab, which puts the inputs chosen there to another use. It has the tab's whole width. */
  runView?: Panel;
  /** One of the lists that the sidebar switches between. */
  list?: SidebarList;
  /** Choices of the one control that colours the graph. */
  colourings?: readonly Colouring[];
  /** Items of the header's More menu. */
  menu?: readonly MenuItem[];
  /** Shortcuts to list in the keyboard map. The feature handles them itself, with `useKeys`. */
  keys?: KeySection;
  slots?: { [Name in keyof Slots]?: ComponentType<Slots[Name]> };
  /** Runs once, before the page is first rendered. */
  start?(): void;
  /** Whether closing the model would lose work that a link cannot bring back. */
  hasUnsavedWork?(session: Session): boolean;
}

export interface Panel {
  /** What `openDrawer`, `openRunView` or `sidebarList` calls it. */
  id: string;
  label: string;
  /** Wrap it in `lazy` to download it only when it is first shown. */
  View: ComponentType<{ session: Session }>;
}

export interface SidebarList extends Panel {
  /** The number beside the label, once it is known. */
  count(session: Session): number | undefined;
  tone?(session: Session): Severity | undefined;
}

export interface Colouring {
  /** What `colouredBy` calls it. */
  id: string;
  label: string;
  isOffered?(session: Session): boolean;
  /** Shown while the colouring is chosen. It colours the graph by rendering a `Legend`. */
  View: ComponentType<{ session: Session; id: string }>;
}

export interface MenuItem {
  label: string;
  /** Items of one group stand together, and a line separates the groups. */
  group: string;
  isOffered?(session: Session): boolean;
  run(session: Session): void;
}

/** The places where features can show a component, each with the props that it gets. */
export interface Slots {
  /** In the header, before the Open button. */
  header: { session: Session };
  /** In the sidebar, above its lists. */
  settings: { session: Session };
  /** In the bar above the graph. */
  toolbar: { session: Session };
  /** On top of the graph. */
  overlay: { session: Session };
  /** Across the bottom of the page. */
  footer: { session: Session };
  /** Beside the name of a pass, in the list of steps. */
  passActions: { pass: string };
  /** Above the list of steps. */
  stepsHeader: { session: Session };
  /** Below the field for an input's shape, and any problem of that size. */
  sizeActions: { session: Session; input: ModelInput };
  /** In the Overview, above the attached files and the metadata. */
  overviewMetadata: { session: Session };

  /** In the details of an operator or a tensor: notes and buttons below its title. */
  detailsHeader: { session: Session; details: Details };
  /** Links, below those notes and buttons. */
  detailsLinks: { session: Session; details: Details };
  /** Sections near the top of the details. */
  detailsTop: { session: Session; details: Details };
  /** Sections near the end of the details. A comparison shows these too, and has no session. */
  detailsBottom: { session?: Session; details: Details };

  /** The whole page, while two models are compared. */
  comparison: { files: readonly [ModelFile, ModelFile] };
  comparisonHeader: { searchable: Searchable };
  /** `fileStem` is how the name of a download of this view should begin. */
  comparisonToolbar: { fileStem: string };
}

const registered: Feature[] = [];

/** Every feature, in the order of `app/features.ts`. */
export const features: readonly Feature[] = registered;

export function register(feature: Feature): void {
  registered.push(feature);
}

/** Renders what each feature puts in a slot. */
export function Slot<Name extends keyof Slots>({ name, props }: { name: Name; props: Slots[Name] }) {
  return features.map(({ slots }, index) => {
    const View = slots?.[name] as ComponentType<Slots[Name]> | undefined;
    return View && <View key={index} {...props} />;
  });
}
