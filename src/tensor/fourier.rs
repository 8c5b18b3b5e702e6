//! The discrete Fourier transform, for lengths that are powers of two.

use std::f64::consts::TAU;

/// The real part, and the imaginary one.
pub type Complex = [f64; 2];

pub struct Fourier {
    /// e^(−2πik / length), for each k below half the length.
    turns: Vec<Complex>,
}

impl Fourier {
    pub fn of_length(length: usize) -> Fourier {
        let turn = |k| libm::sincos(-TAU * k as f64 / length as f64);
        Fourier { turns: (0..length / 2).map(turn).map(|(sin, cos)| [cos, sin]).collect() }
    }

    /// The transform of the first values that there is room for in `spectrum`, with zeros after the last.
    pub fn transform(&self, values: &mut dyn Iterator<Item = Complex>, spectrum: &mut [Complex]) {
        let unused_bits = usize::BITS - spectrum.len().ilog2();
        for at in 0..spectrum.len() {
            spectrum[at.reverse_bits().unbounded_shr(unused_bits)] = values.next().unwrap_or_default();
        }
        for half in (0..spectrum.len().ilog2()).map(|level| 1 << level) {
            let turns = self.turns.iter().step_by(self.turns.len() / half);
            for block in spectrum.chunks_exact_mut(2 * half) {
                let (evens, odds) = block.split_at_mut(half);
                for ((even, odd), [cos, sin]) in evens.iter_mut().zip(odds).zip(turns.clone()) {
                    let (re, im) = (odd[0] * cos - odd[1] * sin, odd[0] * sin + odd[1] * cos);
                    (*even, *odd) = ([even[0] + re, even[1] + im], [even[0] - re, even[1] - im]);
                }
            }
        }
    }
}
