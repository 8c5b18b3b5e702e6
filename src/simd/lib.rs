//! The inner loops of element-wise kernels, and of `tensor::product`, which explains its method. Their callers hold the tests.
//!
//! They are a crate of their own so that they are optimized for speed in every build, also where the rest is optimized
//! for size or not at all. `fearless_simd` gives each loop a version for AVX-512, AVX2, SSE, NEON and SIMD128, and
//! picks one as the program runs. All versions give the same bits. Callers see to it that the slices fit each other.

// Loops over indices are unrolled, so that vectors stay in registers. Iterator adapters often are not even inlined
// into a function with other target features.
#![allow(clippy::needless_range_loop)]

mod depthwise;
pub mod float_functions;
pub mod floats;
pub mod integers;
mod layout;
mod product;
mod quantize;
mod requantize;

pub use depthwise::{Tap, weigh_taps};
pub use layout::{Sweep, copy_runs, gather_patches, transpose};
pub use product::{Panel, multiply_floats, multiply_pairs, panel_width};
pub use quantize::{Step, add_scaled, bytes_to_floats, bytes_to_words, clamp_all, quantize};
pub use requantize::{Estimate, requantize};

use fearless_simd::prelude::*;

/// The most elements that a loop takes at once.
pub const MAX_LANES: usize = 64;

/// One value for each channel, and then the first ones again, so that a vector can be loaded from any channel on.
/// Loops can then treat rows of any number of channels as one long row.
pub fn cyclic<T: Copy>(channels: &[T]) -> Vec<T> {
    channels.iter().copied().cycle().take(channels.len() + MAX_LANES).collect()
}

/// What follows a sum of floats: a bias is added, and the result is clamped.
#[derive(Clone, Copy)]
pub struct Biased<'a> {
    /// It is [`cyclic`].
    pub bias: &'a [f32],
    pub range: (f32, f32),
}

/// A NaN stays. This is faster than `min` and `max` in WebAssembly.
#[inline(always)]
fn clamped<S: Simd>(simd: S, x: S::f32s, (low, high): (f32, f32)) -> S::f32s {
    let (low, high) = (S::f32s::splat(simd, low), S::f32s::splat(simd, high));
    let x = x.simd_lt(low).select(low, x);
    high.simd_lt(x).select(high, x)
}

/// The vector at position `index` among those in `values`.
#[inline(always)]
fn load<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], index: usize) -> V {
    V::from_slice(simd, &values[index * V::LEN..][..V::LEN])
}

/// Stores as many of the vectors' elements as `out` has room for.
#[inline(always)]
fn store<S: Simd, V: SimdBase<S, Element: bytemuck::Pod>, const COUNT: usize>(
    vectors: [V; COUNT],
    out: &mut [V::Element],
) {
    if let Some(out) = out.get_mut(..COUNT * V::LEN) {
        for index in 0..COUNT {
            vectors[index].store_slice(&mut out[index * V::LEN..][..V::LEN]);
        }
    } else if out.len() == V::LEN {
        vectors[0].store_slice(out);
    } else {
        let mut all = [V::Element::default(); MAX_LANES];
        for index in 0..COUNT {
            vectors[index].store_slice(&mut all[index * V::LEN..][..V::LEN]);
        }
        layout::copy_short(bytemuck::cast_slice(&all[..out.len()]), bytemuck::cast_slice_mut(out));
    }
}
