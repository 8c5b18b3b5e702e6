//! A text notation for models, used by tests and to make the page's samples.
//!
//! ```text
//! graph main                            # starts a subgraph; the first needs none
//! in x: f32[?,8,8,3]                    # ? is dynamic; ?8 stores the placeholder 8
//! const w: f32[4,1,1,3] = random        # seeded by the name; `random(0.5,2)` gives the range
//! const b: i32[4]@0.5,0 = 1 2           # values repeat to fill; @scale,zero_point
//! const k: i8[2,2]@0.5/0.25,0,1 = 3     # a scale for each index of axis 1
//! const words: string[2] = one|and two
//! var state: f32[1,4]
//! tensor gate: i16[0]@0.5,0             # no operator writes it; for `intermediates=gate,gate`
//! y = CONV_2D(x, w, _) stride_w=1 stride_h=1 padding=VALID act=RELU
//! low, high: f32[1,8,8,2] = SPLIT(3, y) num_splits=2
//! z = CUSTOM:Name(low, [[0,0],[1,1]], 0.5, i64[1,2])
//! out z
//! ```
//!
//! `; ` also ends a statement. `_` is an omitted operand, and a literal is a constant: INT32, or FLOAT32 if it has a point. An output
//! without an annotation has no stored shape. Strides are 1 unless given, and `stride` and `filter` set
//! both directions. `bytes=01ff` gives a custom operator's options, and `version=2` the operator's version.

mod parse;
#[cfg(test)]
mod print;

pub use parse::{Parsed, parse};
#[cfg(test)]
pub use print::print;
