// A choice of passes, as the core takes it: `default`, then `-name` for each pass that is left out, and the names of
// those that run whatever a device makes of their steps.
import type { PassInfo, Settings } from '../wasm/fuselens';

type Catalog = readonly PassInfo[];

export const DEFAULT_PASSES = ['default'];

function undoEachOther(a: PassInfo, b: PassInfo): boolean {
  return a.undoes.includes(b.name) || b.undoes.includes(a.name);
}

/** Whether a chosen device may call on the pass, to bring operators onto it. */
export function isLowering(pass: PassInfo): boolean {
  return !pass.default && !pass.is_lossy;
}

/** Whether the pass runs without being named. The devices then decide which of its steps are made. */
export function isGuarded(pass: PassInfo, device: Settings['device']): boolean {
  return pass.default || (Boolean(device) && isLowering(pass));
}

/** The passes that may make steps, in the catalog's order. */
export function passesOn(
  catalog: Catalog,
  { passes, device }: Pick<Settings, 'passes' | 'device'>,
): PassInfo[] {
  const named = catalog.filter(({ name }) => passes.includes(name));
  const isOff = (pass: PassInfo): boolean =>
    passes.includes(`-${pass.name}`) || named.some((other) => undoEachOther(pass, other));
  return catalog.filter((pass) => named.includes(pass) || (isGuarded(pass, device) && !isOff(pass)));
}

/** Leaves the pass to the devices again. It is then neither named nor left out. */
export function withGuarded(catalog: Catalog, passes: readonly string[], pass: PassInfo): string[] {
  const clashing = catalog.filter((other) => undoEachOther(pass, other)).map(({ name }) => name);
  return passes.filter((word) => ![pass.name, `-${pass.name}`, ...clashing].includes(word));
}

/** Names the pass, and turns off those that undo it or that it undoes. */
export function withNamed(catalog: Catalog, passes: readonly string[], pass: PassInfo): string[] {
  const displaced = catalog.filter((other) => other.default && undoEachOther(pass, other));
  return [
    ...new Set([
      ...withGuarded(catalog, passes, pass),
      ...displaced.map(({ name }) => `-${name}`),
      pass.name,
    ]),
  ];
}

export function withLeftOut(passes: readonly string[], { name }: PassInfo): string[] {
  return [...new Set(passes.filter((word) => word !== name)).add(`-${name}`)];
}

export function noPasses(catalog: Catalog): string[] {
  return [...DEFAULT_PASSES, ...catalog.filter((pass) => !pass.is_lossy).map(({ name }) => `-${name}`)];
}

/** The default passes, and every other that keeps the results and undoes none before it. */
export function allPasses(catalog: Catalog): string[] {
  const chosen = catalog.filter((pass) => pass.default);
  for (const pass of catalog.filter(isLowering)) {
    if (!chosen.some((other) => undoEachOther(pass, other))) chosen.push(pass);
  }
  return [...DEFAULT_PASSES, ...chosen.filter(isLowering).map(({ name }) => name)];
}
