// How the processor time of `fuselens optimize` grows with graphs of each shape.
import { cpuOfOptimize } from './command.js';
import { median, rounded, table } from './figures.js';
import { assemble } from './models.js';
import { SHAPES } from './shapes.js';

const SIZES = [100, 1000, 10_000];
/** How many times as long ten times the operators may take. */
const LIMIT = 15;

/**
 * A table with a row for each shape.
 * @param {number} runs
 * @param {string} folder For the models.
 */
export function measureGrowth(runs, folder) {
  const rows = Object.entries(SHAPES).map(([name, lines]) => {
    console.error(`Growth: ${name}`);
    const stem = name.toLowerCase().replaceAll(' ', '-');
    const models = SIZES.map((size) => assemble(`${stem}-${size}`, lines(size).join('\n'), folder));
    // Sizes take turns, so that a busy spell of the machine does not fall on one alone.
    const turns = Array.from({ length: runs }, () => models.map((model) => cpuOfOptimize(model, folder)));
    const times = SIZES.map((_, at) => median(turns.map((turn) => turn[at])));
    const ratios = times.slice(1).map((time, at) => time / times[at]);
    const holds = ratios.every((ratio) => ratio <= LIMIT) ? 'yes' : 'NO';
    return [name, ...times.map(rounded), ...ratios.map((ratio) => ratio.toFixed(1)), holds];
  });
  const headings = [
    'Optimize',
    ...SIZES.map((size) => `ms at ${rounded(size)}`),
    ...SIZES.slice(1).map((size, at) => `${rounded(size)} over ${rounded(SIZES[at])}`),
    `At most ${LIMIT}`,
  ];
  return table([headings, ...rows]);
}
