//! Broadcasting as an operator of its own.

use crate::ops::prelude::*;
use crate::schema::Op;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::BROADCAST_TO, Category::Transform, &["input", "shape"])
        .carries(0)
        .shape(broadcast_to, "The values of the shape.")
        .moves(movement::broadcast),
    OpDef::new(Op::BROADCAST_ARGS, Category::Shape, &["left shape", "right shape"])
        .shape(longer, "The length of the longer shape.")
        .accepts(INDEX_TYPES)
        .values(|call, _| Some(common(call).ok()?.into_iter().map(Element::Int).collect())),
];

fn broadcast_to(call: &Call) -> Inferred {
    let mut dims = spelled_shape(call, 1)?;
    let input = if_known(call.rank_within(0, 0, dims.len()))?.unwrap_or_default();
    for (target, size) in dims.iter_mut().rev().zip(input.iter().rev()) {
        // Only the input may stretch.
        if size.surely_differs(1) || *target == 1 {
            *target = call.equal(target, size, "a size in the shape and the input's, unless that is 1,")?;
        } else {
            call.broadcast(std::slice::from_ref(size), std::slice::from_ref(target))?;
        }
    }
    Ok(dims)
}

fn longer(call: &Call) -> Inferred {
    call.same_type([0, 1])?;
    let ([left], [right]) = (call.ranked(0)?, call.ranked(1)?);
    if_known(common(call))?;
    Ok(vec![left.at_least(right)])
}

fn common(call: &Call) -> Inferred {
    call.broadcast(&call.sizes(0)?, &call.sizes(1)?)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn only_the_input_stretches() {
        check("in x: f32[1,3]; y = BROADCAST_TO(x, i64[4,2,3])", "f32 4×2×3");
        check("in x: f32[1,3]; in s: i32[2]; y = BROADCAST_TO(x, s)", "f32 ?×3");
        check(
            "in x: f32[2,3]; y = BROADCAST_TO(x, [1,3])",
            "error: a size in the shape and the input's, unless that is 1, must be equal, but are 1 and 2",
        );
    }

    #[test]
    fn shapes_broadcast_together() {
        check("in a: i32[3]; y = BROADCAST_ARGS(a, [1])", "i32 3");
        check("y = BROADCAST_ARGS([2,3], [4])", "error: 2×3 and 4 do not broadcast");
    }
}
