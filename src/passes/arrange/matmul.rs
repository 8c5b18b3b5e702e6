use super::{batch_matmul, fully_connected};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "absorb-into-matmul",
    summary: "BATCH_MATMUL and FULLY_CONNECTED take over the TRANSPOSEs and RESHAPEs that their options or weights can express.",
    example: "in queries: f32[2,6,8]; in keys: f32[2,6,8]; columns = TRANSPOSE(keys, [0,2,1])
        y = BATCH_MATMUL(queries, columns); out y",
    role: Role::Default,
    anchors: &[
        Op::BATCH_MATMUL,
        Op::FULLY_CONNECTED,
        Op::RESHAPE,
        Op::SQUEEZE,
        Op::EXPAND_DIMS,
        Op::PACK,
        Op::STRIDED_SLICE,
        Op::TRANSPOSE,
    ],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let forms: &[fn(&Site) -> Attempt] = match site.anchor.op {
        Op::BATCH_MATMUL => &[batch_matmul::transposed_operand, batch_matmul::folded_batches],
        Op::FULLY_CONNECTED => &[fully_connected::transposed_input, fully_connected::reshaped_input],
        _ => &[batch_matmul::transposed_result, fully_connected::reshaped_result],
    };
    let mut miss = NoMatch;
    for form in forms {
        match form(site) {
            Err(NoMatch) => {}
            Err(blocked @ Miss::Blocked(_)) => miss = blocked,
            rewrite => return rewrite,
        }
    }
    Err(miss)
}
