//! A convolution as a matrix product with the patches under its filter.

use bytemuck::cast_slice_mut;
use fuselens_simd::{self as simd, Sweep};

use super::finish::block_rows;
use super::input::Rows;
use super::{Finish, Input, Matrix, Scratch};
use crate::tensor::{Array, Evaluated};

/// A filter's shape and movement along the depth, the height and the width. All are at least 1.
#[derive(Clone, Copy)]
pub struct Window {
    pub taps: [usize; 3],
    pub strides: [i64; 3],
    pub dilations: [i64; 3],
}

impl Window {
    /// The padding follows from the number of positions. Its larger half lies at the end.
    pub(super) fn sweeps(&self, sizes: [usize; 3], positions: [usize; 3]) -> [Sweep; 3] {
        std::array::from_fn(|axis| {
            let (size, positions, taps) = (sizes[axis], positions[axis], self.taps[axis]);
            let (stride, dilation) = (self.strides[axis], self.dilations[axis]);
            let unpadded = Sweep { size, positions, taps, start: 0, stride, dilation };
            let padding = (unpadded.coordinate(positions - 1, taps - 1) + 1 - size as i64).max(0);
            Sweep { start: -(padding / 2), ..unpadded }
        })
    }
}

pub struct Convolution {
    window: Window,
    groups: Vec<Matrix>,
}

impl Convolution {
    /// `weights` go by filter, tap and channel, and have this zero point.
    pub fn new(
        weights: Array,
        zero: i32,
        window: Window,
        filters: usize,
        groups: usize,
    ) -> Evaluated<Convolution> {
        Ok(Convolution { window, groups: Matrix::several(weights, groups, filters / groups, zero)? })
    }

    pub fn groups(&self) -> usize {
        self.groups.len()
    }

    /// The shapes of the input and the output are those of one image: depth, height, width and channels.
    pub fn run(&self, input: &Input, [from, to]: [[usize; 4]; 2], finish: &Finish, out: &mut [u8]) {
        let ([sizes @ .., channels], [positions @ .., _]) = (from, to);
        let (sweeps, mut scratch) = (self.window.sweeps(sizes, positions), Scratch::default());
        let image_bytes = to.iter().product::<usize>() * finish.width();
        for (index, out) in out.chunks_exact_mut(image_bytes).enumerate() {
            let image = input.rows(index, 1, from.iter().product());
            let mut patches = Patches::new(image, channels * input.width(), sweeps, &self.groups);
            let (block, row_bytes) = (patches.block_rows(), to[3] * finish.width());
            for (out, first) in out.chunks_mut(block.saturating_mul(row_bytes)).zip((0..).step_by(block)) {
                finish.multiply_block(
                    patches.rows(first, out.len() / row_bytes),
                    &self.groups,
                    &mut scratch,
                    out,
                );
            }
        }
    }
}

/// What lies under a filter at each of its positions on one image.
pub(super) struct Patches<'a> {
    image: Rows<'a>,
    pixel_bytes: usize,
    sweeps: [Sweep; 3],
    groups: &'a [Matrix],
    gathered: Vec<u32>,
}

impl<'a> Patches<'a> {
    pub fn new(image: Rows<'a>, pixel_bytes: usize, sweeps: [Sweep; 3], groups: &'a [Matrix]) -> Patches<'a> {
        Patches { image, pixel_bytes, sweeps, groups, gathered: Vec::new() }
    }

    pub fn block_rows(&self) -> usize {
        let Matrix { units, depth, .. } = self.groups[0];
        block_rows((depth + units).saturating_mul(4).saturating_mul(self.groups.len()))
    }

    /// The patches of `count` positions, for one group after another.
    pub fn rows(&mut self, first: usize, count: usize) -> Rows<'_> {
        let Patches { image, pixel_bytes, sweeps, groups, .. } = *self;
        let is_plain =
            |sweep: &Sweep| (sweep.taps, sweep.start, sweep.stride, sweep.positions) == (1, 0, 1, sweep.size);
        if groups.len() == 1 && sweeps.iter().all(is_plain) {
            return Rows {
                bytes: &image.bytes[first * pixel_bytes..][..count * pixel_bytes],
                count,
                ..image
            };
        }
        let share = pixel_bytes / groups.len();
        let group_bytes = count * share * sweeps.iter().map(|sweep| sweep.taps).product::<usize>();
        self.gathered.resize((group_bytes * groups.len()).div_ceil(4), 0);
        let bytes = &mut cast_slice_mut(&mut self.gathered)[..group_bytes * groups.len()];
        for (group, out) in bytes.chunks_mut(group_bytes.max(1)).enumerate() {
            let (channels, padding) = (group * share..(group + 1) * share, image.step(0).zero as u8);
            simd::gather_patches((image.bytes, pixel_bytes), channels, &sweeps, first, padding, out);
        }
        Rows { bytes, count, ..image }
    }
}
