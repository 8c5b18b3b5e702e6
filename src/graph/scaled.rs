//! Float32 weights times factors, computed when they are read. A step then holds no copy of the weights.

use std::io;

use crate::data::{Data, Source};

/// Weights up to this size are scaled at once, which is cheaper than scaling them on every read.
const MAX_EAGER_BYTES: u64 = 64 << 10;
/// A read repeats every scaling in a chain of steps, so a longer chain than this is computed and stored.
const MAX_DEPTH: u8 = 8;
/// How many weights are scaled at a time.
const CHUNK: u64 = 1 << 18;

pub struct Scaled {
    pub weights: Data,
    /// The factors apply in turn, and start again after the last. There is at least one.
    pub factors: Vec<f32>,
    /// How many weights in a row take one factor. At least 1.
    pub run: u64,
}

impl Scaled {
    /// The scaled weights, or `None` if a product is not finite.
    pub fn into_data(self) -> io::Result<Option<Data>> {
        let count = self.weights.len() / 4;
        for first in (0..count).step_by(CHUNK as usize) {
            let values = self.values(first, (count - first).min(CHUNK) as usize)?;
            // Unlike `all`, a fold has no early exit, so the compiler can vectorize it.
            if !values.iter().fold(true, |are_finite, value| are_finite & value.is_finite()) {
                return Ok(None);
            }
        }
        let depth = self.weights.depth() + 1;
        let data = Data::computed(self, depth);
        Ok(Some(if data.len() <= MAX_EAGER_BYTES || depth > MAX_DEPTH { data.read()?.into() } else { data }))
    }

    fn values(&self, first: u64, count: usize) -> io::Result<Vec<f32>> {
        let mut values = vec![0.0; count];
        self.weights.read_at(first * 4, bytemuck::cast_slice_mut(&mut values))?;
        let (mut index, mut rest) = (first, &mut values[..]);
        while !rest.is_empty() {
            let factors = &self.factors[(index / self.run % self.factors.len() as u64) as usize..];
            let len = match self.run {
                _ if self.factors.len() == 1 => u64::MAX,
                1 => factors.len() as u64,
                run => run - index % run,
            };
            let (now, later) = rest.split_at_mut(len.min(rest.len() as u64) as usize);
            match factors.get(..now.len()) {
                Some(factors) if self.run == 1 => {
                    now.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor)
                }
                _ => now.iter_mut().for_each(|value| *value *= factors[0]),
            }
            index += now.len() as u64;
            rest = later;
        }
        Ok(values)
    }
}

impl Source for Scaled {
    fn size(&self) -> u64 {
        self.weights.len()
    }

    fn read_at(&self, mut offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        for chunk in buffer.chunks_mut(4 * CHUNK as usize) {
            let skipped = (offset % 4) as usize;
            let values = self.values(offset / 4, (skipped + chunk.len()).div_ceil(4))?;
            chunk.copy_from_slice(&bytemuck::cast_slice(&values)[skipped..][..chunk.len()]);
            offset += chunk.len() as u64;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes_of(values: impl Iterator<Item = f32>) -> Vec<u8> {
        values.flat_map(f32::to_le_bytes).collect()
    }

    #[test]
    fn any_range_holds_the_products() {
        let count = CHUNK as usize + 26;
        let weights = Data::from(bytes_of((0..count).map(|at| at as f32)));
        for (factors, run) in [(&[0.3][..], 1), (&[0.3, -2.0, 7.0, 0.1, 5.0], 1), (&[0.3, -2.0, 7.0], 10)] {
            let expected = bytes_of((0..count).map(|at| at as f32 * factors[at / run % factors.len()]));
            let scaled = Scaled { weights: weights.clone(), factors: factors.to_vec(), run: run as u64 };
            let data = scaled.into_data().unwrap().unwrap();
            assert_eq!(data.depth(), 1);
            for (start, len) in [(0, 4 * count), (3, 4 * count - 4), (37, 2), (4 * count - 1, 1)] {
                let read = data.slice(start as u64, len as u64).unwrap().read().unwrap();
                assert!(read == expected[start..][..len], "{factors:?} from {start}");
            }
        }
    }

    #[test]
    fn an_overflow_in_the_last_piece_is_found() {
        let weights = bytes_of(std::iter::repeat_n(1.0, CHUNK as usize).chain([f32::MAX])).into();
        assert!(Scaled { weights, factors: vec![2.0], run: 1 }.into_data().unwrap().is_none());
    }

    #[test]
    fn a_long_chain_stays_shallow() {
        let filled = |value| Data::from(bytes_of(std::iter::repeat_n(value, 20_000)));
        let double =
            |weights, _| Scaled { weights, factors: vec![2.0], run: 1 }.into_data().unwrap().unwrap();
        let data = (0..12).fold(filled(1.0), double);
        assert!(data.depth() <= MAX_DEPTH && data == filled(4096.0) && data != filled(2048.0));
    }
}
