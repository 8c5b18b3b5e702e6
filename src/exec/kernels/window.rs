//! Which pixels a sliding window covers.

use crate::exec::{Outcome, require};
use crate::graph::Node;
use crate::schema::{DILATIONS, STRIDES};

/// A window over an image. Each pair is for the height and the width.
pub struct Window {
    pub image: [usize; 2],
    /// Where the window can stand. The padding follows from it.
    pub positions: [usize; 2],
    pub taps: [usize; 2],
    pub strides: [i64; 2],
    pub dilations: [i64; 2],
}

impl Window {
    /// With the strides of a builtin operator, and its dilations if it has that option.
    pub fn of(node: &Node, image: [usize; 2], positions: [usize; 2], taps: [usize; 2]) -> Window {
        let strides = STRIDES.map(|key| node.get(key));
        let dilations = DILATIONS.map(|key| node.get(key).max(1));
        Window { image, positions, taps, strides, dilations }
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
    pub fn slide(&self, batch: usize, mut visit: impl FnMut(usize, usize, usize)) -> Outcome<()> {
        require(self.strides.iter().all(|&stride| stride > 0), "a stride is not positive")?;
        let ([rows, columns], [height, width]) = (self.positions, self.image);
        for position in 0..batch * rows * columns {
            let image = position / (rows * columns);
            for (tap_row, y) in self.along(0, position / columns % rows) {
                for (tap_column, x) in self.along(1, position % columns) {
                    // Only a pool's window can be too large to number, and a pool has no use for the tap.
                    let tap = tap_row.wrapping_mul(self.taps[1]).wrapping_add(tap_column);
                    visit(position, tap, (image * height + y) * width + x);
                }
            }
        }
        Ok(())
    }
}
