//! A transposed convolution. Along each axis, outputs that lie one stride apart are a *phase*: the same taps reach
//! them all. So each phase is a plain convolution with those taps, and needs no sums of the whole image.

use std::slice;

use bytemuck::cast_slice_mut;
use fuselens_simd::{self as simd, Sweep};
use itertools::iproduct;

use super::convolution::Patches;
use super::{Finish, Input, Matrix, Scratch, Window};
use crate::tensor::{Array, Evaluated};

pub struct TransposedConvolution {
    window: Window,
    /// For each combination of the three axes' first taps.
    matrices: Vec<Matrix>,
    /// For the phases that no tap reaches.
    empty: Matrix,
}

impl Window {
    /// How far apart the taps of one phase are.
    fn period(&self, axis: usize) -> usize {
        (self.strides[axis] / num_integer::gcd(self.strides[axis], self.dilations[axis])) as usize
    }

    /// How many taps are the first of a phase.
    fn first_taps(&self, axis: usize) -> usize {
        self.period(axis).min(self.taps[axis])
    }

    /// The taps of a phase, in the order in which they meet the input.
    fn phase_taps(&self, axis: usize, first: usize) -> impl ExactSizeIterator<Item = usize> + Clone + use<> {
        (first..self.taps[axis]).step_by(self.period(axis)).rev()
    }

    /// The first tap of the phase that begins at output `offset`, and that phase's sweep over the input. `forward` is
    /// the sweep of the convolution that would take the output back to the input.
    fn phase(&self, axis: usize, forward: &Sweep, offset: usize) -> (Option<usize>, Sweep) {
        let distance = |tap| offset as i64 - forward.coordinate(0, tap);
        let first = (0..self.first_taps(axis)).find(|&tap| distance(tap) % forward.stride == 0);
        let mut taps = self.phase_taps(axis, first.unwrap_or(usize::MAX));
        let sweep = Sweep {
            size: forward.positions,
            positions: (forward.size - offset).div_ceil(forward.stride as usize),
            taps: taps.len(),
            start: taps.next().map_or(0, |tap| distance(tap) / forward.stride),
            stride: 1,
            dilation: forward.dilation * self.period(axis) as i64 / forward.stride,
        };
        (first, sweep)
    }
}

impl TransposedConvolution {
    /// `weights` have a run of channels for each filter and tap. `steps` says how many runs apart those are.
    pub fn new(
        weights: &Array,
        zero: i32,
        window: Window,
        filters: usize,
        steps: [usize; 2],
    ) -> Evaluated<Self> {
        let [deep, down, across] = window.taps;
        let channels = weights.len() / (filters * deep * down * across);
        let run = channels * weights.element_width()?;
        let matrix = |taps: &[usize]| {
            let mut own = Array::zeroed(weights.dtype(), &[filters, taps.len(), channels])?;
            for (at, tap) in taps.iter().enumerate() {
                let from = (&weights.bytes()[tap * steps[1] * run..], steps[0] * run);
                simd::copy_runs(from, (&mut own.bytes_mut()[at * run..], taps.len() * run), run, filters);
            }
            Matrix::new(own, filters, zero)
        };
        let mut matrices = Vec::new();
        for (z, y, x) in iproduct!(0..window.first_taps(0), 0..window.first_taps(1), 0..window.first_taps(2))
        {
            let taps = iproduct!(window.phase_taps(0, z), window.phase_taps(1, y), window.phase_taps(2, x));
            matrices.push(matrix(&Vec::from_iter(taps.map(|(z, y, x)| (z * down + y) * across + x)))?);
        }
        Ok(TransposedConvolution { window, matrices, empty: matrix(&[])? })
    }

    /// The shapes of the input and the output are those of one image: depth, height, width and channels.
    pub fn run(&self, input: &Input, [from, to]: [[usize; 4]; 2], finish: &Finish, out: &mut [u8]) {
        let ([positions @ .., channels], [sizes @ .., filters]) = (from, to);
        let (window, pixel) = (&self.window, filters * finish.width());
        let forward = window.sweeps(sizes, positions);
        let strides = [0, 1, 2].map(|axis| sizes[axis].min(window.strides[axis] as usize));
        let (mut scratch, mut results) = (Scratch::default(), Vec::<u32>::new());
        for (index, out) in out.chunks_exact_mut(sizes.iter().product::<usize>() * pixel).enumerate() {
            let image = input.rows(index, 1, from.iter().product());
            for (z, y, x) in iproduct!(0..strides[0], 0..strides[1], 0..strides[2]) {
                let phases =
                    [(0, z), (1, y), (2, x)].map(|(axis, at)| window.phase(axis, &forward[axis], at));
                let place =
                    (0..3).try_fold(0, |outer, axis| Some(outer * window.first_taps(axis) + phases[axis].0?));
                let matrix = slice::from_ref(place.map_or(&self.empty, |place| &self.matrices[place]));
                let sweeps @ [deep, down, across] = phases.map(|(_, sweep)| sweep);
                let mut patches = Patches::new(image, channels * input.width(), sweeps, matrix);
                let (total, block) =
                    (deep.positions * down.positions * across.positions, patches.block_rows());
                for first in (0..total).step_by(block) {
                    let end = total.min(first + block);
                    results.resize(((end - first) * pixel).div_ceil(4), 0);
                    let results = &mut cast_slice_mut(&mut results)[..(end - first) * pixel];
                    finish.multiply_block(patches.rows(first, end - first), matrix, &mut scratch, results);
                    let mut at = first;
                    while at < end {
                        let (row, column) = (at / across.positions, at % across.positions);
                        let (z, y) =
                            (z + row / down.positions * strides[0], y + row % down.positions * strides[1]);
                        let to =
                            &mut out[((z * sizes[1] + y) * sizes[2] + x + column * strides[2]) * pixel..];
                        let count = (across.positions - column).min(end - at);
                        simd::copy_runs(
                            (&results[(at - first) * pixel..], pixel),
                            (to, strides[2] * pixel),
                            pixel,
                            count,
                        );
                        at += count;
                    }
                }
            }
        }
    }
}
