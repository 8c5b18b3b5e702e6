import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadCore } from '../lib/core.js';

const core = await loadCore();

const WIDTH = 8;
const TOKENS = 8;
const STREAM = `f32[1,${TOKENS},${WIDTH}]`;

/**
 * A spelled-out RMS norm, whose square root and division fuse.
 * @param {string} scope
 * @param {string} x
 */
function norm(scope, x) {
  return [
    `const ${scope}/gain: f32[${WIDTH}] = random(0.5,2)`,
    `${scope}/square = MUL(${x}, ${x})`,
    `${scope}/mean = MEAN(${scope}/square, last_axis) keep_dims=true`,
    `${scope}/guarded = ADD(${scope}/mean, epsilon)`,
    `${scope}/root = SQRT(${scope}/guarded)`,
    `${scope}/inverse = DIV(one, ${scope}/root)`,
    `${scope}/unit = MUL(${x}, ${scope}/inverse)`,
    `${scope}/out = MUL(${scope}/unit, ${scope}/gain)`,
  ];
}

/**
 * @param {string} name
 * @param {string} x
 * @param {number} from
 * @param {number} to
 */
function dense(name, x, from = WIDTH, to = WIDTH) {
  return [
    `const ${name}/kernel: f32[${to},${from}] = random`,
    `${name} = FULLY_CONNECTED(${x}, ${name}/kernel, _) keep_num_dims=true`,
  ];
}

/** @param {number} index */
function block(index) {
  const scope = `decoder/layer_${index}`;
  const x = index === 0 ? 'tokens' : `decoder/layer_${index - 1}/out`;
  const [attention, mlp] = [`${scope}/attention`, `${scope}/mlp`];
  return [
    ...norm(`${scope}/attention_norm`, x),
    ...['query', 'key', 'value'].flatMap((part) =>
      dense(`${attention}/${part}`, `${scope}/attention_norm/out`),
    ),
    `${attention}/scores = BATCH_MATMUL(${attention}/query, ${attention}/key) adj_y=true`,
    `${attention}/masked = ADD(${attention}/scores, mask)`,
    `${attention}/weights = SOFTMAX(${attention}/masked) beta=1.0`,
    `${attention}/mixed = BATCH_MATMUL(${attention}/weights, ${attention}/value)`,
    ...dense(`${attention}/out`, `${attention}/mixed`),
    `${scope}/attended: ${STREAM} = ADD(${x}, ${attention}/out)`,
    ...norm(`${scope}/mlp_norm`, `${scope}/attended`),
    ...dense(`${mlp}/up`, `${scope}/mlp_norm/out`, WIDTH, 4 * WIDTH),
    `const ${mlp}/bias: f32[${4 * WIDTH}] = random`,
    `${mlp}/biased = ADD(${mlp}/up, ${mlp}/bias)`,
    `${mlp}/active = RELU(${mlp}/biased)`,
    ...dense(`${mlp}/down`, `${mlp}/active`, 4 * WIDTH, WIDTH),
    `${scope}/out: ${STREAM} = ADD(${scope}/attended, ${mlp}/down)`,
  ];
}

/**
 * A decoder of about this many operators, in the text notation. Its mask feeds every block.
 * @param {number} operators
 */
function decoder(operators) {
  const perBlock = block(0).filter((line) => !line.startsWith('const ')).length;
  const blocks = Math.max(1, Math.round(operators / perBlock));
  return [
    `in tokens: ${STREAM}`,
    `in mask: f32[1,${TOKENS},${TOKENS}]`,
    'const last_axis: i32[1] = 2',
    'const one: f32[] = 1',
    'const epsilon: f32[] = 0.00001',
    ...Array.from({ length: blocks }, (_, index) => block(index)).flat(),
    `out decoder/layer_${blocks - 1}/out`,
  ].join('\n');
}

/**
 * Writes a model in the text notation into a folder, and gives its path.
 * @param {string} name
 * @param {string} text
 * @param {string} folder
 */
export function assemble(name, text, folder) {
  const path = join(folder, `${name}.tflite`);
  writeFileSync(path, core.assemble(text));
  return path;
}

/**
 * Writes a decoder into a folder, and gives its path.
 * @param {number} operators
 * @param {string} folder
 */
export function generate(operators, folder) {
  return assemble(`decoder-${operators}`, decoder(operators), folder);
}
