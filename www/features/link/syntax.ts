// The syntax of a link's parameters. Links that people have kept must go on opening: see docs/reference/links.md.
import {
  DEFAULT_PASSES,
  isGuarded,
  type ModelInput,
  type PassInfo,
  passesOn,
  type Settings,
} from '../../lib';
import { formatId } from '../../ui/text';

/** Writes the core's `fuse-relu 0 #12` as `fuse-relu:0:12`. A tensor that a step made is given by its quoted name. */
export function formatKey(key: string): string {
  return key.replace(/^(\S+) (\d+) #?/, '$1:$2:');
}

export function parseKey(text: string): string | undefined {
  const [, pass, subgraph, id, name] = /^([\w-]+):(\d+):(?:(\d+)|(".*"))$/s.exec(text) ?? [];
  return pass && `${pass} ${subgraph} ${name ?? `#${id}`}`;
}

const namesOf = (passes: readonly PassInfo[]): string[] => passes.map(({ name }) => name);

export const wordsOf = (text: string): string[] => text.toLowerCase().match(/[^\s,]+/g) ?? [];

/** Writes the passes as a plain list or as their difference from `default`, whichever is shorter. */
export function formatPasses(catalog: readonly PassInfo[], settings: Settings): string {
  const on = passesOn(catalog, settings);
  const isNamed = ({ name }: PassInfo): boolean => settings.passes.includes(name);
  const added = on.filter((pass) => !pass.default && isNamed(pass));
  const isLeftOut = ({ name }: PassInfo): boolean => settings.passes.includes(`-${name}`);
  const dropped = catalog.filter((pass) => isGuarded(pass, settings.device) && isLeftOut(pass));
  const difference = ['default', ...namesOf(added), ...namesOf(dropped).map((name) => `-${name}`)];
  // Only `default` lets a device call on lowerings.
  const isPlain = on.length < difference.length && on.every((pass) => pass.default || isNamed(pass));
  return (isPlain ? namesOf(on) : difference).join(',') || 'none';
}

/** The default passes that no device holds back. */
export function formatInsisted(catalog: readonly PassInfo[], { passes }: Settings): string {
  return namesOf(catalog.filter((pass) => pass.default && passes.includes(pass.name))).join(',');
}

/** A default pass stays guarded even where the list names it. */
export function parsePasses(
  catalog: readonly PassInfo[],
  text: string,
): { passes: string[]; unknown: string[] } {
  const words = wordsOf(text);
  const wordFor = ({ name, default: isDefault }: PassInfo): string[] => {
    if (words.includes(`-${name}`)) return [`-${name}`];
    if (words.includes(name)) return isDefault ? [] : [name];
    return words.includes('default') ? [] : [`-${name}`];
  };
  const known = ['default', 'none', ...catalog.flatMap(({ name }) => [name, `-${name}`])];
  return {
    passes: [...DEFAULT_PASSES, ...catalog.flatMap(wordFor)],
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
