// The syntax of a link's parameters. Links that people have kept must go on opening: see docs/reference/links.md.
import { defaultPasses, type ModelInput, type PassInfo } from '../../lib';
import { formatId } from '../../ui/text';

/** Writes the core's `fuse-relu 0 #12` as `fuse-relu:0:12`. A tensor that a step made is given by its quoted name. */
export function formatKey(key: string): string {
  return key.replace(/^(\S+) (\d+) #?/, '$1:$2:');
}

export function parseKey(text: string): string | undefined {
  const [, pass, subgraph, id, name] = /^([\w-]+):(\d+):(?:(\d+)|(".*"))$/s.exec(text) ?? [];
  return pass && `${pass} ${subgraph} ${name ?? `#${id}`}`;
}

/** Writes the passes as a plain list or as their difference from `default`, whichever is shorter. */
export function formatPasses(catalog: readonly PassInfo[], ticked: readonly string[]): string {
  const usual = defaultPasses(catalog);
  const added = ticked.filter((name) => !usual.includes(name));
  const dropped = usual.filter((name) => !ticked.includes(name)).map((name) => `-${name}`);
  const difference = ['default', ...added, ...dropped];
  return (difference.length <= ticked.length ? difference : ticked).join(',') || 'none';
}

export function parsePasses(
  catalog: readonly PassInfo[],
  text: string,
): { passes: string[]; unknown: string[] } {
  const words = text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const isTicked = (pass: PassInfo): boolean =>
    (words.includes(pass.name) || (pass.default && words.includes('default'))) &&
    !words.includes(`-${pass.name}`);
  const known = ['default', 'none', ...catalog.flatMap(({ name }) => [name, `-${name}`])];
  return {
    passes: catalog.filter(isTicked).map(({ name }) => name),
    unknown: words.filter((word) => !known.includes(word)),
  };
}

/** Writes an input as its name, or as its position, such as `#0`, if the name would not single it out. */
export function formatInput(inputs: readonly ModelInput[], input: ModelInput): string {
  const isOwn = /^[^#]/.test(input.name) && inputs.filter(({ name }) => name === input.name).length === 1;
  return isOwn ? input.name : `#${inputs.indexOf(input)}`;
}

export function parseInputs(inputs: readonly ModelInput[], text: string): ModelInput[] {
  const byPosition = inputs.filter((_, position) => text === `#${position}`);
  const byName = inputs.filter(({ name }) => name === text);
  const index = text.toLowerCase().replace(/^0:/, '');
  const byIndex = inputs.filter(({ id, subgraph }) => index === formatId('t', id, subgraph));
  return [byPosition, byName].find((found) => found.length > 0) ?? byIndex;
}

export function parseNumber(text: string): number | undefined {
  return /^\s*\d+\s*$/.test(text) ? Number(text) : undefined;
}
