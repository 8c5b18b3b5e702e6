// MobileNetV2 at width 0.35 for ten classes, with random weights, as a converter writes it: norms are folded away.

/** Each stage's expansion, output channels, number of blocks and first stride. */
const STAGES = [
  [1, 8, 1, 1],
  [6, 8, 2, 2],
  [6, 16, 3, 2],
  [6, 24, 4, 2],
  [6, 32, 3, 1],
  [6, 56, 3, 2],
  [6, 112, 1, 1],
];

/** The model in the text notation. */
export function mobileNetV2() {
  const lines = ['in image: f32[1,224,224,3]'];
  let [last, channels] = ['image', 3];
  /** @type {(name: string, op: string, filter: number[], outputs: number, options: string) => void} */
  const addLayer = (name, op, filter, outputs, options) => {
    lines.push(
      `const ${name}/filter: f32[${filter}] = random`,
      `const ${name}/bias: f32[${outputs}] = random`,
      `${name} = ${op}(${last}, ${name}/filter, ${name}/bias) ${options}`,
    );
    [last, channels] = [name, outputs];
  };
  /** @type {(name: string, outputs: number, options: string) => void} */
  const addPointwise = (name, outputs, options) =>
    addLayer(name, 'CONV_2D', [outputs, 1, 1, channels], outputs, options);

  addLayer('stem', 'CONV_2D', [16, 3, 3, 3], 16, 'stride=2 act=RELU6');
  for (const [stage, [expansion, outputs, blocks, firstStride]] of STAGES.entries()) {
    for (let block = 0; block < blocks; block++) {
      const [scope, shortcut] = [`stage_${stage}/block_${block}`, last];
      if (expansion > 1) addPointwise(`${scope}/expand`, expansion * channels, 'act=RELU6');
      const options = `stride=${block === 0 ? firstStride : 1} depth_multiplier=1 act=RELU6`;
      addLayer(`${scope}/depthwise`, 'DEPTHWISE_CONV_2D', [1, 3, 3, channels], channels, options);
      addPointwise(`${scope}/project`, outputs, '');
      if (block === 0) continue;
      lines.push(`${scope}/add = ADD(${shortcut}, ${last})`);
      last = `${scope}/add`;
    }
  }
  addPointwise('head', 1280, 'act=RELU6');
  lines.push('pooled = MEAN(head, [1,2])');
  last = 'pooled';
  addLayer('logits', 'FULLY_CONNECTED', [10, channels], 10, '');
  return [...lines, 'scores = SOFTMAX(logits) beta=1.0', 'out scores'].join('\n');
}
