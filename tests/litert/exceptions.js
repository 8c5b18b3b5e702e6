// What LiteRT.js cannot run, and why.

/** Outputs of samples that are left out of the comparison. */
export const DROPPED_OUTPUTS = {
  'warm-up': { output: 'batch', why: 'LiteRT.js cannot read an output that follows from shapes alone' },
};

/** For a pass's example, the same function written from its definition. The pass's result is compared with that. */
export const REFERENCES = {
  'resolve-custom': {
    why: 'LiteRT.js has no Flex operators',
    model: 'in a: f32[2,4]; in b: f32[4]; minus = NEG(b); y = SUB(a, minus); out y',
  },
  'fold-densify': {
    why: 'the notation cannot write the sparse constant that DENSIFY demands',
    model: 'in x: f32[2,4]; const c: f32[2,4] = 0 3 0 0 1 0 0 2; y = MUL(x, c); out y',
  },
  'fold-shapes': {
    why: 'LiteRT.js cannot read an output that is sized during the run',
    model: 'in x: f32[2,3,4]; y = RESHAPE(x, [2,12]); out y',
  },
  'lower-instance-norm': {
    why: 'only Circle has INSTANCE_NORM',
    model: `in x: f32[1,8,8,2]; mean = AVERAGE_POOL_2D(x) filter=8 padding=VALID; centred = SUB(x, mean)
      squares = SQUARE(centred); variance = AVERAGE_POOL_2D(squares) filter=8 padding=VALID
      padded = ADD(variance, 0.001); deviation = SQRT(padded); unit = DIV(centred, deviation)
      scaled = MUL(unit, [2.0,3.0]); y = ADD(scaled, [4.0,5.0]); out y`,
  },
  'lower-rms-norm': {
    why: 'only Circle has RMS_NORM',
    model: `in x: f32[1,6,2]; squares = SQUARE(x); sum = SUM(squares, [2]) keep_dims=true; mean = DIV(sum, 2.0)
      padded = ADD(mean, 0.001); root = SQRT(padded); unit = DIV(x, root); y = MUL(unit, [2.0,3.0]); out y`,
  },
  'lower-rope': {
    why: 'only Circle has ROPE',
    model: `in x: f32[1,2,1,8]; in sin: f32[1,1,1,8]; in cos: f32[1,1,1,8]
      swapped = GATHER(x, [4,5,6,7,0,1,2,3]) axis=3; turned = MUL(swapped, [-1.0,-1.0,-1.0,-1.0,1.0,1.0,1.0,1.0])
      a = MUL(x, cos); b = MUL(turned, sin); y = ADD(a, b); out y`,
  },
};
