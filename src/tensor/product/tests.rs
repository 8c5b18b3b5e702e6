//! The products against their definitions, at sizes that cross the edges of tiles, panels and blocks. Floats must have
//! the bits of a sum from first to last, in WebAssembly too.

use bytemuck::cast_slice_mut;
use fastrand::Rng;
use itertools::iproduct;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use super::*;
use crate::schema::DType::{self, F32, I8, I16, U8};
use crate::tensor::Array;

const UNBOUNDED: (f32, f32) = (f32::NEG_INFINITY, f32::INFINITY);

fn random(dtype: DType, count: usize) -> Array {
    let (mut random, (low, high)) = (Rng::with_seed(count as u64), dtype.integer_range().unwrap_or((-1, 0)));
    let numbers = (0..count).map(|_| low as f64 + random.f64() * (high + 1 - low) as f64);
    Array::from_numbers(dtype, &[count], numbers).unwrap()
}

fn input(array: &Array, zero: i32) -> Input {
    Input { array: array.clone(), steps: vec![Step { scale: 1.0, zero }] }
}

fn product<T: bytemuck::Pod>(input: &Input, matrix: &Matrix, finish: &Finish) -> Vec<T> {
    let mut out = vec![T::zeroed(); input.array.len() / matrix.depth * matrix.units];
    finish.multiply(input, 0, matrix, &mut Scratch::default(), cast_slice_mut(&mut out));
    out
}

fn integer_sums([a, b]: [&Array; 2], [a_zero, b_zero]: [i64; 2], depth: usize) -> Vec<i64> {
    let [a, b] = [a, b].map(|array| array.integers().unwrap());
    let dot = |(a, b): (&[i64], &[i64])| a.iter().zip(b).map(|(a, b)| (a - a_zero) * (b - b_zero)).sum();
    iproduct!(a.chunks(depth), b.chunks(depth)).map(dot).collect()
}

#[test]
fn floats_are_summed_from_first_to_last() {
    for (rows, depth, units) in [(1, 1, 1), (7, 19, 75), (5, 3, 32), (70, 400, 2)] {
        let (a, b) = (random(F32, rows * depth), random(F32, units * depth));
        let [left, right] = [&a, &b].map(|array| array.values::<f32>().unwrap().chunks(depth));
        let dot = |(a, b): (&[f32], &[f32])| a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b) + 0.25;
        let expected: Vec<_> = iproduct!(left, right).map(dot).map(|sum: f32| sum.max(-0.5)).collect();
        let finish = Finish::float(&vec![0.25; units], (-0.5, f32::MAX));
        assert_eq!(
            product::<f32>(&input(&a, 0), &Matrix::new(b.clone(), units, 0).unwrap(), &finish),
            expected
        );
    }
}

#[test]
fn bytes_lose_their_zero_points_and_never_saturate() {
    for (dtype, zeros, depth) in [(I8, [-128, 0], 18), (I8, [127, -5], 7), (U8, [0, 255], 33)] {
        let (a, b) = (random(dtype, 6 * depth), random(dtype, 41 * depth));
        let matrix = Matrix::new(b.clone(), 41, zeros[1] as i32).unwrap();
        let sums = product::<i32>(&input(&a, zeros[0] as i32), &matrix, &Finish::Sums);
        assert_eq!(Vec::from_iter(sums.into_iter().map(i64::from)), integer_sums([&a, &b], zeros, depth));
    }
}

#[test]
fn sums_of_16_bit_products_pass_32_bits() {
    let least = |dtype| Array::from_numbers(dtype, &[601], [f64::MIN; 601]).unwrap();
    for (a, b) in [(least(I16), least(I8)), (random(I16, 5 * 601), random(I16, 3 * 601))] {
        let units = b.len() / 601;
        let channels = vec![(0, 0.5f64.powi(22)); units].into_iter();
        let finish =
            Finish::Quantized(Requantizer::new(channels, Rounding::NearestWide, I16, 0, (-32768, 32767)));
        let scaled = |sum: i64| (sum as f64 * 0.5f64.powi(22)).round() as i16;
        let expected: Vec<_> = integer_sums([&a, &b], [0, 0], 601).into_iter().map(scaled).collect();
        assert_eq!(product::<i16>(&input(&a, 0), &Matrix::new(b, units, 0).unwrap(), &finish), expected);
    }
}

#[test]
fn estimates_round_as_the_exact_arithmetic_does() {
    // With powers of two, many sums fall on a half. With the least factor, a float cannot hold the sums.
    let factors = [0.75, 0.5, 0.25, 0.0123, 0.00048828125, 3.1e-5, 2.3e-7];
    let mut random = Rng::with_seed(1);
    for (rounding, (dtype, zero, range)) in
        iproduct!([Rounding::Twice, Rounding::Nearest], [(I8, -100, (-128, 127)), (U8, 200, (3, 250))])
    {
        let requantizer =
            Requantizer::new(factors.into_iter().map(|factor| (-7, factor)), rounding, dtype, zero, range);
        let mut sums = Vec::from_iter(
            iproduct!(0..3000, factors).map(|(_, factor)| ((random.f64() - 0.5) * 600.0 / factor) as i32),
        );
        sums[100..104].copy_from_slice(&[i32::MIN + 7, i32::MAX, -70_000_000, 70_000_000]);
        // Sums next to a half, each among others that are far from one.
        for at in (0..sums.len()).step_by(67) {
            sums[at] = ((random.i32(-99..99) as f64 + 0.5) / factors[at % 7]) as i32 + 7 + random.i32(-1..=1);
        }
        let mut found = vec![0; sums.len()];
        requantizer.apply(&sums, &mut found);
        let exact = sums.iter().enumerate().map(|(at, &sum)| requantizer.exact(at % 7, sum.into()) as u8);
        assert!(found.into_iter().eq(exact), "{rounding:?} {dtype}");
    }
}

#[test]
fn each_block_of_weights_has_its_scale() {
    let weights = Array::new(I8, &[2, 4], vec![1i8, 2, 3, 4, -1, 0, 0, 7]).unwrap();
    let (scales, bias) = (vec![1.0, 10.0, 0.5, 2.0], vec![0.0, 100.0]);
    let finish = Finish::Hybrid { scales, block: 2, bias, range: UNBOUNDED };
    let input = Input::quantized(&[254.0, 2.9, -3.0, 8.0], 4, false).unwrap();
    // The input becomes 254, 2, -4 and 8.
    let expected = [258.0 + 20.0 * 0.5, 100.0 - 2540.0 + 56.0 * 2.0];
    assert_eq!(product::<f32>(&input, &Matrix::new(weights, 2, 0).unwrap(), &finish), expected);
}

#[test]
fn a_depthwise_convolution_is_one_with_a_group_for_each_channel() {
    for (dtype, channels, filters, stride, dilation) in
        [(F32, 5, 5, 1, 1), (F32, 3, 6, 2, 3), (U8, 70, 70, 3, 2)]
    {
        let window =
            Window { taps: [1, 2, 3], strides: [1, stride, stride], dilations: [1, dilation, dilation] };
        let shapes = [
            [1, 7, 29, channels],
            [1, 7usize.div_ceil(stride as usize), 29usize.div_ceil(stride as usize), filters],
        ];
        let (zero, finish) =
            if dtype == F32 { (0, Finish::float(&vec![1.0; filters], UNBOUNDED)) } else { (9, Finish::Sums) };
        let (image, weights) = (input(&random(dtype, 7 * 29 * channels), zero), random(dtype, 6 * filters));
        let [mut found, mut expected] = [0; 2].map(|_| vec![0u32; shapes[1].iter().product()]);
        let depthwise = Depthwise::new(&weights, zero, window, filters).unwrap();
        depthwise.run(&image, shapes, &finish, cast_slice_mut(&mut found)).unwrap();
        let grouped =
            Convolution::new(transposed(&weights, 6, filters).unwrap(), zero, window, filters, channels)
                .unwrap();
        grouped.run(&image, shapes, &finish, cast_slice_mut(&mut expected));
        assert_eq!(found, expected);
    }
}
