//! How often a window fits along an axis, for convolutions and pools.

use crate::ops::prelude::*;
use crate::schema::{Conv3D, Dilated, Key, Padding, Strided};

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
    pub fn is_overrun(&self, call: &Call, size: &Dim, span: &Dim) -> Inferred<bool> {
        let stride = call.positive_option(self.stride)?;
        Ok(!is_padded(call)? && size.surely_at_most(span - 2 * stride))
    }

    /// The positions of a window that spans `span` elements, which is 0 if it overhangs the input.
    pub fn positions(&self, call: &Call, size: &Dim, span: &Dim) -> Inferred<Dim> {
        let stride = call.positive_option(self.stride)?;
        if is_padded(call)? {
            return Ok(size.ceil_div(stride));
        } else if size.surely_below(span) {
            return Ok(0.into());
        }
        // A demand in place of `max(0, ..)` keeps the expression short through many layers.
        call.at_least(size, span - stride, self.size)?;
        Ok((size - span).floor_div(stride) + 1)
    }
}

/// Whether the padding is SAME rather than VALID.
fn is_padded(call: &Call) -> Inferred<bool> {
    match call.node.get(Strided::PADDING) {
        Some(Padding::SAME) => Ok(true),
        Some(Padding::VALID) => Ok(false),
        other => Err(Halt::Invalid(format!(
            "padding must be SAME or VALID, but is {}",
            other.map_or(0, |padding| padding.0)
        ))),
    }
}
