//! How often a window fits along an axis, for convolutions and pools.

use crate::ops::prelude::*;

/// One spatial axis, with the names of its options.
pub struct Axis {
    pub size: &'static str,
    pub stride: &'static str,
    pub dilation: &'static str,
    pub filter: &'static str,
}

pub const DEPTH: Axis = Axis {
    size: "the input's depth",
    stride: "stride_d",
    dilation: "dilation_d_factor",
    filter: "filter_depth",
};
pub const HEIGHT: Axis = Axis {
    size: "the input's height",
    stride: "stride_h",
    dilation: "dilation_h_factor",
    filter: "filter_height",
};
pub const WIDTH: Axis = Axis {
    size: "the input's width",
    stride: "stride_w",
    dilation: "dilation_w_factor",
    filter: "filter_width",
};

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
    match call.node.member("padding") {
        Some("SAME") => Ok(true),
        Some("VALID") => Ok(false),
        _ => {
            Err(Halt::Invalid(format!("padding must be SAME or VALID, but is {}", call.node.int("padding"))))
        }
    }
}
