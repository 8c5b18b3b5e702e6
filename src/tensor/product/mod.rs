//! Matrix products and convolutions. Their inner loops are in `src/simd/`.
//!
//! - Weights are packed once, where they lie, into panels that are two vectors wide. Four rows of the input at a time
//!   meet one panel, and their sums stay in registers.
//! - Each lane sums the terms of one result, first to last, with no fused multiply-add. So floats have the same bits
//!   on every processor, which are also those of LiteRT's reference kernels.
//! - Integers lose their zero point as they are widened to 16 bits, and are multiplied in pairs, which never saturates.
//! - A convolution gathers its patches a block at a time. A transposed one is a plain one for each phase of its strides.
//!
//! Libraries of whole products do not fit: `rten-gemm` starts a pool of threads, and its int8 sums saturate on
//! processors without VNNI. `matrixmultiply` and `gemm` have no integers, and pack the weights again in every call.
//! With its fused multiply-adds, `matrixmultiply` is up to a fifth faster natively, and no faster in WebAssembly.

mod convolution;
mod depthwise;
mod finish;
mod input;
mod matrix;
mod requantize;
#[cfg(test)]
mod tests;
mod transposed;

pub use convolution::{Convolution, Window};
pub use depthwise::Depthwise;
pub use finish::{Finish, Scratch};
pub use fuselens_simd::Step;
pub use input::Input;
pub use matrix::{Matrix, transposed};
pub use requantize::{Requantizer, Rounding};
pub use transposed::TransposedConvolution;
