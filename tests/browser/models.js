import { assemble } from './harness.js';

/** `count` convolutions with a RELU after each: `2 * count` operators, and `count` steps of fuse-relu. */
export function chain(count) {
  const layer = (n) => `conv${n} = CONV_2D(x${n}, w, b) padding=SAME\nx${n + 1} = RELU(conv${n})`;
  return assemble(`
    in x0: f32[?,8,8,4]
    const w: f32[4,1,1,4] = random
    const b: f32[4] = random
    ${Array.from({ length: count }, (_, n) => layer(n)).join('\n')}
    out x${count}`);
}

/** A model with an IF, whose one rewrite is in subgraph 1. */
export function branches() {
  return assemble(`
    in flag: bool[1]
    in x: f32[2,3]
    y = IF(flag, x) then_subgraph_index=1 else_subgraph_index=2
    out y
    graph doubled
    in a: f32[2,3]
    sum = ADD(a, a)
    positive = RELU(sum)
    out positive
    graph negated
    in b: f32[2,3]
    minus = NEG(b)
    out minus`);
}

/** Two steps of fuse-rsqrt, which needs operands above 0, and then three of fuse-relu. */
function twoPasses() {
  return assemble(`
    in x: f32[4]
    const one: f32[] = 1
    size = ABS(x)
    above1 = ADD(size, one)
    root1 = SQRT(above1)
    inverse1 = DIV(one, root1)
    above2 = ADD(inverse1, one)
    root2 = SQRT(above2)
    inverse2 = DIV(one, root2)
    sum = ADD(inverse2, x)
    first = RELU(sum)
    difference = SUB(first, x)
    second = RELU(difference)
    product = MUL(second, x)
    third = RELU6(product)
    out third`);
}

export async function openTwoPasses(app) {
  await app.open(twoPasses());
  await app.tickOnly('fuse-rsqrt', 'fuse-relu');
  await app.settles(5);
}
