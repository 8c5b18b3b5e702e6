//! Pools over the height and width of an image.

use super::window::{Axis, HEIGHT, WIDTH};
use crate::infer::{Call, Category, Dim, Fusing, Inferred, Rule};
use crate::schema::Op;

const POOL: Rule = Rule::new(Op::MAX_POOL_2D, Category::Pool, &["input"])
    .shape(pool, "The input's batch and channels, with a row and a column for each position of the window.")
    .fusing(Fusing::Clamps);

pub const RULES: &[Rule] =
    &[POOL.for_op(Op::AVERAGE_POOL_2D), POOL.for_op(Op::L2_POOL_2D), POOL.for_op(Op::MAX_POOL_2D)];

fn pool(call: &Call) -> Inferred {
    let [batch, height, width, channels] = call.ranked(0)?;
    // The kernel sizes the width first, and from the first axis that fails it leaves zeros.
    let columns = along(call, WIDTH, &width)?;
    let rows = along(call, HEIGHT, &height)?.filter(|_| columns.is_some());
    Ok(vec![batch, rows.unwrap_or(0.into()), columns.unwrap_or(0.into()), channels])
}

fn along(call: &Call, axis: Axis, size: &Dim) -> Inferred<Option<Dim>> {
    let span: Dim = call.node.int(axis.filter).into();
    if axis.is_overrun(call, size, &span)? || span.surely_below(1) {
        return Ok(None);
    }
    axis.positions(call, size, &span).map(Some)
}

#[cfg(test)]
mod tests {
    use crate::infer::testing::check;

    #[test]
    fn a_window_slides() {
        check(
            "in x: f32[?,?8,7,3]; y = MAX_POOL_2D(x) filter=2 stride=2 padding=VALID",
            "f32 N×(H // 2)×3×3",
        );
        check("in x: f32[1,7,7,3]; y = L2_POOL_2D(x) filter=3 stride=2", "f32 1×4×4×3");
    }

    #[test]
    fn a_window_that_does_not_fit_gives_an_empty_output() {
        check("in x: f32[1,2,6,3]; y = AVERAGE_POOL_2D(x) filter=5 padding=VALID", "f32 1×0×2×3");
        check("in x: f32[1,6,2,3]; y = AVERAGE_POOL_2D(x) filter=5 padding=VALID", "f32 1×0×0×3");
    }
}
