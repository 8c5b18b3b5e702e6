import type { PassInfo } from '../wasm/fuselens';

function undoEachOther(a: PassInfo, b: PassInfo): boolean {
  return a.undoes.includes(b.name) || b.undoes.includes(a.name);
}

/** Adds a pass to the chosen ones, and removes those that undo it or that it undoes. */
export function withPass(catalog: readonly PassInfo[], ticked: readonly string[], name: string): string[] {
  const added = catalog.find((pass) => pass.name === name);
  const stays = (pass: PassInfo): boolean =>
    ticked.includes(pass.name) && !(added && undoEachOther(added, pass));
  return catalog.filter((pass) => pass === added || stays(pass)).map((pass) => pass.name);
}

export function defaultPasses(catalog: readonly PassInfo[]): string[] {
  return catalog.filter((pass) => pass.default).map((pass) => pass.name);
}

/** The default passes, and every other that keeps the results and undoes none before it. */
export function allPasses(catalog: readonly PassInfo[]): string[] {
  const chosen = catalog.filter((pass) => pass.default);
  for (const pass of catalog.filter((pass) => !pass.default && !pass.is_lossy)) {
    if (!chosen.some((other) => undoEachOther(pass, other))) chosen.push(pass);
  }
  return chosen.map((pass) => pass.name);
}
