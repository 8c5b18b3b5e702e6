// Graphs that are very wide or very deep, where work that is not linear shows first.

/**
 * @param {number} count
 * @param {(index: number) => string} line
 */
const each = (count, line) => Array.from({ length: count }, (_, index) => line(index));

/**
 * @param {number} count
 * @param {string} stem
 */
const names = (count, stem) => each(count, (index) => `${stem}${index}`).join(', ');

/**
 * Operators in a row, each of which reads the one before.
 * @param {string} type Of the input.
 * @param {(previous: string, index: number) => string} operator
 */
const chain = (type, operator) => (/** @type {number} */ count) => [
  `in t0: ${type}`,
  ...each(count, (index) => `t${index + 1} = ${operator(`t${index}`, index)}`),
  `out t${count}`,
];

/**
 * Operators `a0`, `a1` and so on, all of which one more reads.
 * @param {string} op
 * @param {(index: number) => string} operand
 * @param {(count: number) => string} options
 */
const joined =
  (op, operand, options = () => '') =>
  (/** @type {number} */ count) => [
    'in x: f32[2,4]',
    ...each(count, operand),
    `y = ${op}(${names(count, 'a')}, x) ${options(count + 1)}`,
    'out y',
  ];

/**
 * Pairs of operators that fuse, all of which read `shared`.
 * @param {string} start Computes `shared` from `x`.
 */
const fusionsAfter = (start) => (/** @type {number} */ count) => [
  `in x: f32[2,4]; ${start}`,
  ...each(count / 2, (at) => `a${at} = SUB(shared, ${at}.5); y${at} = RELU(a${at})`),
  `out ${names(count / 2, 'y')}`,
];

/**
 * Each gives the lines of a model of about that many operators, in the text notation.
 * @type {Record<string, (count: number) => string[]>}
 */
export const SHAPES = {
  'CONCATENATIONs that each add an operand': (count) => [
    'in t0: f32[1,2]',
    ...each(count, (at) => `in x${at}: f32[1,2]; t${at + 1} = CONCATENATION(t${at}, x${at}) axis=1`),
    `out t${count}`,
  ],
  'Equal operators into one ADD_N': joined('ADD_N', (at) => `a${at} = EXP(x)`),
  'One dead chain': (count) => [
    ...chain('f32[2,4]', (t) => `TANH(${t})`)(count).slice(0, -1),
    'y = EXP(t0); out y',
  ],
  'One MUL before many layers': (count) => [
    'in x: f32[1,4]; scaled = MUL(x, [0.5,2.0,3.0,4.0])',
    ...each(
      count,
      (at) =>
        `const layer_${at}/kernel: f32[2,4] = random\ny${at} = FULLY_CONNECTED(scaled, layer_${at}/kernel, _)`,
    ),
    `out ${names(count, 'y')}`,
  ],
  'Equal constants': (count) => [
    ...each(count, (at) => `const c${at}: f32[16] = 1 2 3`),
    ...chain('f32[16]', (t, at) => `ATAN2(${t}, c${at})`)(count),
  ],
  'Idle operators into one PACK': joined(
    'PACK',
    (at) => `in x${at}: f32[2,4]; a${at} = MUL(x${at}, 1.0)`,
    (count) => `values_count=${count}`,
  ),
  'Constant operators into one CONCATENATION': joined(
    'CONCATENATION',
    (at) => `const c${at}: f32[2,4] = random; a${at} = NEG(c${at})`,
  ),
  'TRANSPOSEs into one CONCATENATION': joined(
    'CONCATENATION',
    (at) => `in x${at}: f32[4,2]; a${at} = TRANSPOSE(x${at}, [1,0])`,
  ),
  'Fusions among the readers of one tensor': fusionsAfter('shared = EXP(x)'),
  'Fusions among the readers of one view': fusionsAfter('e = EXP(x); shared = RESHAPE(e, [8])'),
  'A chain of RESHAPEs': (count) => [
    ...chain(
      'f32[2,4]',
      (t, at) => `RESHAPE(${t}, ${['[8]', '[4,2]', '[1,8]'][at % 3]})`,
    )(count).slice(0, -1),
    `y = ADD(t${count}, 0.5); out y`,
  ],
  'A chain of TRANSPOSEs and TANHs': chain('f32[2,3,4]', (t, at) =>
    at % 2 ? `TANH(${t})` : `TRANSPOSE(${t}, [1,2,0])`,
  ),
  'A chain of arithmetic': chain('f32[2,4]', (t, at) => (at % 2 ? `ADD(${t}, 0.5)` : `MUL(${t}, -1.0)`)),
};
