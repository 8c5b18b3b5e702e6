//! The window of a convolution or a pool: how often it fits along an axis.

use crate::ops::prelude::*;

/// One spatial axis, with its options.
pub struct Axis {
    pub size: &'static str,
    pub stride: Key<i64>,
    pub dilation: Key<i64>,
}

pub const DEPTH: Axis =
    Axis { size: "the input's depth", stride: Conv3D::STRIDE_D, dilation: Conv3D::DILATION_D_FACTOR };
pub const HEIGHT: Axis =
    Axis { size: "the input's height", stride: Strided::STRIDE_H, dilation: Dilated::DILATION_H_FACTOR };
pub const WIDTH: Axis =
    Axis { size: "the input's width", stride: Strided::STRIDE_W, dilation: Dilated::DILATION_W_FACTOR };

impl Axis {
    /// Whether the count of positions comes out negative. The kernel rounds it towards zero, so a window
    /// may overhang the input by a little.
    pub fn is_overrun(&self, ctx: &ShapeContext, size: &Dim, span: &Dim) -> Inferred<bool> {
        let stride = ctx.positive_option(self.stride)?;
        Ok(!is_padded(ctx)? && size.surely_at_most(span - 2 * stride))
    }

    /// The positions of a window that spans `span` elements, which is 0 if it overhangs the input.
    pub fn positions(&self, ctx: &ShapeContext, size: &Dim, span: &Dim) -> Inferred<Dim> {
        let stride = ctx.positive_option(self.stride)?;
        if is_padded(ctx)? {
            return Ok(size.ceil_div(stride));
        } else if size.surely_below(span) {
            return Ok(0.into());
        }
        ctx.window_positions(size, span, stride, self.size)
    }
}

/// Whether the padding is SAME rather than VALID.
fn is_padded(ctx: &ShapeContext) -> Inferred<bool> {
    match ctx.node.get(Strided::PADDING) {
        Some(Padding::SAME) => Ok(true),
        Some(Padding::VALID) => Ok(false),
        other => {
            Err(invalid!("padding must be SAME or VALID, but is {}", other.map_or(0, |padding| padding.0)))
        }
    }
}
