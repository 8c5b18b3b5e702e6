//! Pools over the height and width of an image.

use super::window::{Axis, HEIGHT, WIDTH};
use crate::infer::{Call, Category, Fusing, Inferred, Rule};
use crate::schema::Op;

const POOL: Rule = Rule::new(Op::MAX_POOL_2D, Category::Pool, &["input"])
    .shape(pool, "The input's batch and channels, with a row and a column for each position of the window.")
    .fusing(Fusing::Clamps);

pub const RULES: &[Rule] =
    &[POOL.for_op(Op::AVERAGE_POOL_2D), POOL.for_op(Op::L2_POOL_2D), POOL.for_op(Op::MAX_POOL_2D)];

fn pool(call: &Call) -> Inferred {
    let [batch, height, width, channels] = call.ranked(0)?;
    let along = |axis: Axis, size| axis.positions(call, size, &call.node.int(axis.filter).into());
    Ok(vec![batch, along(HEIGHT, &height)?, along(WIDTH, &width)?, channels])
}
