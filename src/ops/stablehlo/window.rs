//! StableHLO's windows, which may dilate the input as well as the window, and pad by any amount.

use super::options::{counted_or, steps};
use crate::ops::prelude::*;

/// The size with `gap` elements between each two neighbours.
pub fn spread(size: &Dim, gap: i64) -> Dim {
    if gap == 0 { size.clone() } else { size + (size - 1).at_least(0) * gap }
}

/// How often the window fits along each axis. `dilations` are the options for the input and the window.
pub fn positions(ctx: &ShapeContext, sizes: &[Dim], window: &[Dim], dilations: [Key<[i64]>; 2]) -> Inferred {
    let count = sizes.len();
    let strides = steps(ctx, StablehloWindow::WINDOW_STRIDES, count)?;
    let (of_input, of_window) = (steps(ctx, dilations[0], count)?, steps(ctx, dilations[1], count)?);
    let padding = counted_or(ctx, StablehloWindow::PADDING, 2 * count, 0)?;
    let along = |axis: usize| {
        let size = spread(&sizes[axis], of_input[axis] - 1) + padding[2 * axis] + padding[2 * axis + 1];
        let span = spread(&window[axis], of_window[axis] - 1);
        if size == 0 || size.surely_below(&span) {
            return Ok(0.into());
        }
        ctx.window_positions(&size, &span, strides[axis], "the padded input")
    };
    (0..count).map(along).collect()
}
