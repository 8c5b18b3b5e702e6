// A transformer encoder of BERT-Mini's size with random weights, as a converter writes it: norms are spelled out.

const LAYERS = 4;
const WIDTH = 256;
const HEADS = 4;
const TOKENS = 128;
const VOCABULARY = 8192;

/**
 * @param {string} scope
 * @param {string} x
 */
const layerNorm = (scope, x) => [
  `const ${scope}/gamma: f32[${WIDTH}] = random(0.8,1.2)`,
  `const ${scope}/beta: f32[${WIDTH}] = random(-0.1,0.1)`,
  `${scope}/mean = MEAN(${x}, [2]) keep_dims=true`,
  `${scope}/squares = SQUARED_DIFFERENCE(${x}, ${scope}/mean)`,
  `${scope}/variance = MEAN(${scope}/squares, [2]) keep_dims=true`,
  `${scope}/guarded = ADD(${scope}/variance, 0.00001)`,
  `${scope}/inverse = RSQRT(${scope}/guarded)`,
  `${scope}/centred = SUB(${x}, ${scope}/mean)`,
  `${scope}/unit = MUL(${scope}/centred, ${scope}/inverse)`,
  `${scope}/scaled = MUL(${scope}/unit, ${scope}/gamma)`,
  `${scope} = ADD(${scope}/scaled, ${scope}/beta)`,
];

/**
 * Its weights are sized so that the results spread as the operand does.
 * @param {string} name
 * @param {string} x
 */
function dense(name, x, from = WIDTH, to = WIDTH) {
  const bound = Math.sqrt(3 / from);
  return [
    `const ${name}/kernel: f32[${to},${from}] = random(${-bound},${bound})`,
    `const ${name}/bias: f32[${to}] = random(-0.1,0.1)`,
    `${name} = FULLY_CONNECTED(${x}, ${name}/kernel, ${name}/bias) keep_num_dims=true`,
  ];
}

/**
 * @param {string} scope
 * @param {string} x
 */
const attention = (scope, x) => [
  ...['query', 'key', 'value'].flatMap((part) => [
    ...dense(`${scope}/${part}`, x),
    `${scope}/${part}/split = RESHAPE(${scope}/${part}, [1,${TOKENS},${HEADS},${WIDTH / HEADS}])`,
    `${scope}/${part}/heads = TRANSPOSE(${scope}/${part}/split, [0,2,1,3])`,
  ]),
  `${scope}/scores = BATCH_MATMUL(${scope}/query/heads, ${scope}/key/heads) adj_y=true`,
  `${scope}/scaled = MUL(${scope}/scores, ${Math.sqrt(HEADS / WIDTH)})`,
  `${scope}/weights = SOFTMAX(${scope}/scaled) beta=1.0`,
  `${scope}/mixed = BATCH_MATMUL(${scope}/weights, ${scope}/value/heads)`,
  `${scope}/tokens = TRANSPOSE(${scope}/mixed, [0,2,1,3])`,
  `${scope}/joined = RESHAPE(${scope}/tokens, [1,${TOKENS},${WIDTH}])`,
  ...dense(scope, `${scope}/joined`),
];

/** @param {number} index */
function layer(index) {
  const [scope, x] = [`layer_${index}`, index === 0 ? 'embedding/norm' : `layer_${index - 1}/mlp_norm`];
  return [
    ...attention(`${scope}/attention`, x),
    `${scope}/attended = ADD(${x}, ${scope}/attention)`,
    ...layerNorm(`${scope}/attention_norm`, `${scope}/attended`),
    ...dense(`${scope}/mlp/up`, `${scope}/attention_norm`, WIDTH, 4 * WIDTH),
    `${scope}/mlp/active = GELU(${scope}/mlp/up)`,
    ...dense(`${scope}/mlp/down`, `${scope}/mlp/active`, 4 * WIDTH, WIDTH),
    `${scope}/sum = ADD(${scope}/attention_norm, ${scope}/mlp/down)`,
    ...layerNorm(`${scope}/mlp_norm`, `${scope}/sum`),
  ];
}

/** The model in the text notation. */
export function encoder() {
  return [
    `in tokens: i32[1,${TOKENS}]`,
    `const embedding/words: f32[${VOCABULARY},${WIDTH}] = random`,
    `const embedding/positions: f32[1,${TOKENS},${WIDTH}] = random`,
    'embedding/found = GATHER(embedding/words, tokens)',
    'embedding/sum = ADD(embedding/found, embedding/positions)',
    ...layerNorm('embedding/norm', 'embedding/sum'),
    ...Array.from({ length: LAYERS }, (_, index) => layer(index)).flat(),
    `out layer_${LAYERS - 1}/mlp_norm`,
  ].join('\n');
}
