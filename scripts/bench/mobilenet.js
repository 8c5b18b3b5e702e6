// MobileNetV2 with random weights, as a converter writes it: norms are folded away. Each layer's weights are sized so
// that its results keep a known spread, which stands in for training, and for calibration in the int8 model.

/** Each stage's expansion, output channels at width 1, number of blocks and first stride. */
const STAGES = [
  [1, 16, 1, 1],
  [6, 24, 2, 2],
  [6, 32, 3, 2],
  [6, 64, 4, 2],
  [6, 96, 3, 1],
  [6, 160, 3, 2],
  [6, 320, 1, 1],
];

/** Of each layer's sums. */
const VARIANCE = 2;
/** A signed tensor's quantized range reaches this many standard deviations to each side. */
const DEVIATIONS = 4.5;
const BIAS = 0.2;

/**
 * `power` is the mean of the squares that its elements are expected to have.
 * @typedef {{ name: string, channels: number, power: number, scale: number, zero: number }} Activation
 */

/** @type {(name: string, channels: number, power: number) => Activation} */
const signed = (name, channels, power) => ({
  name,
  channels,
  power,
  scale: (DEVIATIONS * Math.sqrt(power)) / 128,
  zero: 0,
});

/** @type {(name: string, channels: number) => Activation} */
const clamped = (name, channels) => ({ name, channels, power: VARIANCE / 2, scale: 6 / 255, zero: -128 });

/**
 * Channels come in eights, and rounding takes away at most a tenth.
 * @param {number} channels
 */
const inEights = (channels) => 8 * Math.max(Math.round(channels / 8), Math.ceil((0.9 * channels) / 8));

/** The model in the text notation, for an image of 224 × 224 between −1 and 1. */
export function mobileNetV2({ width = 1, classes = 1000, isInt8 = false } = {}) {
  /** @type {(tensor: Activation, shape?: string) => string} */
  const declared = ({ name, scale, zero }, shape = '') =>
    isInt8 ? `${name}: i8${shape}@${scale},${zero}` : `${name}: f32${shape}`;
  /** @type {Activation} */
  let last = { name: 'image', channels: 3, power: 1 / 3, scale: 1 / 128, zero: 0 };
  const lines = [`in ${declared(last, '[1,224,224,3]')}`];

  /** @type {(result: Activation, call: string) => void} */
  const add = (result, call) => {
    lines.push(`${declared(result)} = ${call}`);
    last = result;
  };
  /** @type {(result: Activation, op: string, filter: number[], options: string) => void} */
  const addLayer = (result, op, filter, options) => {
    const { name, channels } = result;
    const terms = filter.reduce((count, size) => count * size) / channels;
    const bound = Math.sqrt((3 * VARIANCE) / (terms * last.power));
    const [step, axis] = [bound / 127, op === 'DEPTHWISE_CONV_2D' ? 3 : 0];
    /** @param {number} scale */
    const perChannel = (scale) => Array(channels).fill(scale).join('/');
    const biasSteps = Math.round(BIAS / (step * last.scale));
    const [weights, bias] = isInt8
      ? [
          `i8[${filter}]@${perChannel(step)},0,${axis} = random`,
          `i32[${channels}]@${perChannel(step * last.scale)} = random(${-biasSteps},${biasSteps})`,
        ]
      : [`f32[${filter}] = random(${-bound},${bound})`, `f32[${channels}] = random(${-BIAS},${BIAS})`];
    lines.push(`const ${name}/filter: ${weights}`, `const ${name}/bias: ${bias}`);
    add(result, `${op}(${last.name}, ${name}/filter, ${name}/bias) ${options}`);
  };
  /** @type {(result: Activation, options: string) => void} */
  const addPointwise = (result, options) =>
    addLayer(result, 'CONV_2D', [result.channels, 1, 1, last.channels], options);

  const stem = inEights(32 * width);
  addLayer(clamped('stem', stem), 'CONV_2D', [stem, 3, 3, 3], 'stride=2 act=RELU6');
  for (const [stage, [expansion, outputs, blocks, firstStride]] of STAGES.entries()) {
    for (let block = 0; block < blocks; block++) {
      const [scope, shortcut] = [`stage_${stage}/block_${block}`, last];
      const wide = expansion * last.channels;
      if (expansion > 1) addPointwise(clamped(`${scope}/expand`, wide), 'act=RELU6');
      const options = `stride=${block === 0 ? firstStride : 1} depth_multiplier=1 act=RELU6`;
      addLayer(clamped(`${scope}/depthwise`, wide), 'DEPTHWISE_CONV_2D', [1, 3, 3, wide], options);
      addPointwise(signed(`${scope}/project`, inEights(outputs * width), VARIANCE), '');
      if (block === 0) continue;
      const sum = signed(`${scope}/add`, last.channels, shortcut.power + last.power);
      add(sum, `ADD(${shortcut.name}, ${last.name})`);
    }
  }
  addPointwise(clamped('head', 1280), 'act=RELU6');
  add(clamped('pooled', 1280), 'MEAN(head, [1,2])');
  addLayer(signed('logits', classes, VARIANCE), 'FULLY_CONNECTED', [classes, 1280], '');
  add({ ...last, name: 'scores', scale: 1 / 256, zero: -128 }, 'SOFTMAX(logits) beta=1.0');
  return [...lines, 'out scores'].join('\n');
}
