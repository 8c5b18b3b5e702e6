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
