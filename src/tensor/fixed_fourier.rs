//! The Fourier transform of int16 samples, rounded at each step as KISS FFT's is. Each stage divides by its radix, so
//! the result is the true one divided by the length.

use std::f64::consts::{PI, TAU};

/// The real and the imaginary part. Each wraps around as an int16 does, wherever it is next used.
type Complex = [i32; 2];

fn rounded(product: i32) -> i32 {
    product.wrapping_add(1 << 14) >> 15
}

fn wrapped(z: Complex) -> Complex {
    z.map(|part| (part as i16).into())
}

fn divided(z: Complex, divisor: usize) -> Complex {
    wrapped(z).map(|part| rounded(part * (32767 / divisor as i32)))
}

fn turned(z: Complex, [cos, sin]: Complex) -> Complex {
    let [re, im] = wrapped(z);
    wrapped([re * cos - im * sin, re * sin + im * cos].map(rounded))
}

fn sum_and_difference(a: Complex, b: Complex) -> [Complex; 2] {
    [[a[0] + b[0], a[1] + b[1]], [a[0] - b[0], a[1] - b[1]]].map(wrapped)
}

fn unit(angle: f64) -> Complex {
    [libm::cos(angle), libm::sin(angle)].map(|part| (0.5 + 32767.0 * part).floor() as i32)
}

pub struct FixedFourier {
    /// The roots of unity for the complex transform, which has half the length.
    roots: Vec<Complex>,
    /// The turns that part its result into those of the even and the odd samples.
    turns: Vec<Complex>,
}

impl FixedFourier {
    /// `length` is a power of two, and at least 4.
    pub fn new(length: usize) -> FixedFourier {
        let half = length / 2;
        let share = |index: usize| index as f64 / half as f64;
        FixedFourier {
            roots: (0..half).map(|index| unit(-TAU * share(index))).collect(),
            turns: (1..=half / 2).map(|index| unit(-PI * (share(index) + 0.5))).collect(),
        }
    }

    /// The two parts of each frequency from 0 to half the length. Missing samples are 0.
    pub fn spectrum(&self, samples: &[i16]) -> Vec<i16> {
        let half = self.roots.len();
        let sample = |index: usize| samples.get(index).map_or(0, |&sample| sample.into());
        let pairs: Vec<_> = (0..half).map(|index| [sample(2 * index), sample(2 * index + 1)]).collect();
        let mut bins = vec![[0; 2]; half + 1];
        self.transform(&pairs, 1, &mut bins[..half]);
        let [even, odd] = divided(bins[0], 2);
        (bins[0], bins[half]) = ([even + odd, 0], [even - odd, 0]);
        for (index, &turn) in (1..).zip(&self.turns) {
            let [re, im] = bins[half - index];
            let [even, odd] = sum_and_difference(divided(bins[index], 2), divided([re, -im], 2));
            let odd = turned(odd, turn);
            bins[index] = [(even[0] + odd[0]) >> 1, (even[1] + odd[1]) >> 1];
            bins[half - index] = [(even[0] - odd[0]) >> 1, (odd[1] - even[1]) >> 1];
        }
        bins.into_iter().flatten().map(|part| part as i16).collect()
    }

    /// Fills `out` with the transform of every `stride`th value.
    fn transform(&self, values: &[Complex], stride: usize, out: &mut [Complex]) {
        if let [only] = out {
            *only = values[0];
            return;
        }
        let radix = out.len().min(4);
        let length = out.len() / radix;
        for (first, part) in out.chunks_exact_mut(length).enumerate() {
            self.transform(&values[first * stride..], stride * radix, part);
        }
        for index in 0..length {
            let term = |part: usize| match divided(out[index + part * length], radix) {
                term if part == 0 => term,
                term => turned(term, self.roots[index * part * stride]),
            };
            let [even_sum, even_difference] = sum_and_difference(term(0), term(radix / 2));
            if radix == 2 {
                [out[index], out[index + length]] = [even_sum, even_difference];
                continue;
            }
            let [odd_sum, [re, im]] = sum_and_difference(term(1), term(3));
            [out[index], out[index + 2 * length]] = sum_and_difference(even_sum, odd_sum);
            [out[index + length], out[index + 3 * length]] = sum_and_difference(even_difference, [im, -re]);
        }
    }
}
