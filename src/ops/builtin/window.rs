//! The window of a convolution or a pool: how often it fits along an axis, and which pixels it covers.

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

/// A window over an image. Each pair is for the height and the width.
pub struct SlidingWindow {
    pub batch: usize,
    pub image: [usize; 2],
    /// How many positions the window takes. The padding follows from that.
    pub positions: [usize; 2],
    pub taps: [usize; 2],
    pub strides: [i64; 2],
    pub dilations: [i64; 2],
}

impl SlidingWindow {
    /// A builtin operator's window over its first operand, with one position for each output pixel.
    pub fn of(ctx: &OldContext, taps: [usize; 2]) -> Evaluated<SlidingWindow> {
        Ok(SlidingWindow::between(ctx.node, ctx.sizes(0)?, ctx.output_sizes()?, taps))
    }

    /// A window over a tensor of shape `image`, with one position for each pixel of the shape `pixels`.
    pub fn between(node: &Node, image: [usize; 4], pixels: [usize; 4], taps: [usize; 2]) -> SlidingWindow {
        let ([batch, height, width, _], [_, rows, columns, _]) = (image, pixels);
        let (strides, dilations) =
            (STRIDES.map(|key| node.get(key)), DILATIONS.map(|key| node.get(key).max(1)));
        SlidingWindow { batch, image: [height, width], positions: [rows, columns], taps, strides, dilations }
    }

    /// The taps along one axis that fall inside the image, each with the coordinate that it falls on.
    fn along(&self, axis: usize, position: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let [size, positions, taps] = [self.image, self.positions, self.taps].map(|pair| pair[axis] as i64);
        let (stride, dilation) = (self.strides[axis], self.dilations[axis]);
        let padding = ((positions - 1) * stride + (taps - 1) * dilation + 1 - size).max(0);
        let start = position as i64 * stride - padding / 2;
        let first_from = |coordinate: i64| num_integer::div_ceil(coordinate - start, dilation).clamp(0, taps);
        (first_from(0)..first_from(size)).map(move |tap| (tap as usize, (start + tap * dilation) as usize))
    }

    /// Visits each position, tap and the pixel under it. All three are flat indices, the first and last
    /// across the batch.
    pub fn slide(&self, mut visit: impl FnMut(usize, usize, usize)) -> Evaluated<()> {
        ensure_valid(self.strides.iter().all(|&stride| stride > 0), "a stride is not positive")?;
        let ([rows, columns], [height, width]) = (self.positions, self.image);
        for position in 0..self.batch * rows * columns {
            let image = position / (rows * columns);
            for (tap_row, y) in self.along(0, position / columns % rows) {
                for (tap_column, x) in self.along(1, position % columns) {
                    // Only a pool's window is large enough to overflow this, and a pool ignores `tap`.
                    let tap = tap_row.wrapping_mul(self.taps[1]).wrapping_add(tap_column);
                    visit(position, tap, (image * height + y) * width + x);
                }
            }
        }
        Ok(())
    }
}
