/** What was measured of one model. A figure that is missing or NaN is not known. @typedef {Record<string, number>} Figures */

const COLUMNS = {
  operators: 'Operators',
  steps: 'Steps',
  openMs: 'Open ms',
  stallMs: 'Stall ms',
  firstStepMs: 'First step ms',
  stepMs: 'Next step ms',
  saveMs: 'Save ms',
  pageMb: 'Page MB',
  optimizeMs: 'Optimize ms',
  optimizeMb: 'Optimize MB',
  inspectMs: 'Inspect ms',
  fitMs: 'Fit ms',
  fitOneMs: 'Fit one ms',
};

/** How a figure may grow from one generated size to another, or how it may compare with a `base` figure. */
/** @type {{ figure: keyof typeof COLUMNS, base?: keyof typeof COLUMNS, from: number, to: number, most: number }[]} */
const LIMITS = [
  { figure: 'openMs', from: 10_000, to: 100_000, most: 12 },
  { figure: 'stepMs', from: 1000, to: 20_000, most: 2 },
  { figure: 'optimizeMs', from: 10_000, to: 100_000, most: 12 },
  { figure: 'optimizeMb', from: 10_000, to: 100_000, most: 12 },
  { figure: 'fitMs', base: 'inspectMs', from: 100_000, to: 100_000, most: 2 },
  { figure: 'fitOneMs', base: 'inspectMs', from: 100_000, to: 100_000, most: 2 },
];

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** @param {Figures[]} runs */
export function medians(runs) {
  return Object.fromEntries(Object.keys(runs[0]).map((key) => [key, median(runs.map((run) => run[key]))]));
}

/** @param {number} value */
export const rounded = (value) => (Number.isFinite(value) ? Math.round(value).toLocaleString('en') : '–');

/**
 * In Markdown, with numbers to the right.
 * @param {string[][]} rows The first holds the headings.
 */
export function table([headings, ...rows]) {
  const widths = headings.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => row[column].length)),
  );
  /** @param {string[]} cells */
  const line = (cells) =>
    `| ${cells.map((cell, column) => (column ? cell.padStart(widths[column]) : cell.padEnd(widths[0]))).join(' | ')} |`;
  const rule = widths.map((width, column) => (column ? ':' : '-').padStart(width, '-'));
  return [headings, rule, ...rows].map(line).join('\n');
}

/** @param {{ name: string, size?: number, figures: Figures }[]} results `size` is what a generated model was asked to have. */
export function report(results) {
  const figures = table([
    ['Model', ...Object.values(COLUMNS)],
    ...results.map(({ name, figures }) => [
      name,
      ...Object.keys(COLUMNS).map((key) => rounded(figures[key])),
    ]),
  ]);
  const ratios = LIMITS.flatMap(({ figure, base = figure, from, to, most }) => {
    const [small, large] = [from, to].map((size) => results.find((result) => result.size === size));
    if (!small || !large) return [];
    const ratio = large.figures[figure] / small.figures[base];
    const outcome = Number.isNaN(ratio) ? ['–', '–'] : [ratio.toFixed(2), ratio <= most ? 'yes' : 'NO'];
    const over = base === figure ? `, ${rounded(to)} over` : ` over ${COLUMNS[base]},`;
    return [[`${COLUMNS[figure]}${over} ${rounded(from)} operators`, String(most), ...outcome]];
  });
  return ratios.length > 0
    ? `${figures}\n\n${table([['Ratio', 'At most', 'Measured', 'Holds'], ...ratios])}`
    : figures;
}
