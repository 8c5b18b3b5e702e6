//! Moves bytes into the order in which the products read them.

use std::ops::Range;

/// Like `copy_from_slice`, but a few bytes take no call, which is slow in WebAssembly.
#[inline(always)]
fn copy(from: &[u8], to: &mut [u8]) {
    #[inline(always)]
    fn both_ends<const SIZE: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - SIZE;
        to[..SIZE].copy_from_slice(&from[..SIZE]);
        to[last..][..SIZE].copy_from_slice(&from[last..]);
    }
    let to = &mut to[..from.len()];
    match from.len() {
        1 => to[0] = from[0],
        2..4 => both_ends::<2>(from, to),
        4..8 => both_ends::<4>(from, to),
        8..16 => both_ends::<8>(from, to),
        16..32 => both_ends::<16>(from, to),
        32..=64 => both_ends::<32>(from, to),
        _ => to.copy_from_slice(from),
    }
}

#[inline(never)]
pub(crate) fn copy_short(from: &[u8], to: &mut [u8]) {
    copy(from, to);
}

/// Copies `count` runs of `length` bytes. Each slice comes with the distance from one run to the next.
pub fn copy_runs(from: (&[u8], usize), to: (&mut [u8], usize), length: usize, count: usize) {
    if from.1 == length && to.1 == length {
        return to.0[..length * count].copy_from_slice(&from.0[..length * count]);
    }
    for run in 0..count {
        copy(&from.0[run * from.1..][..length], &mut to.0[run * to.1..]);
    }
}

/// Swaps the rows and columns of a matrix that is not empty, and whose elements have 1, 2 or else 4 bytes.
pub fn transpose(matrix: &[u8], element: usize, rows: usize, out: &mut [u8]) {
    fn of<const SIZE: usize>(matrix: &[u8], rows: usize, out: &mut [u8]) {
        /// So many rows stay in the cache while their columns are read.
        const BAND: usize = 8;
        let (matrix, out) = (matrix.as_chunks::<SIZE>().0, out.as_chunks_mut::<SIZE>().0);
        let columns = matrix.len() / rows;
        for (band, first) in matrix.chunks(BAND * columns).zip((0..).step_by(BAND)) {
            let lines = out.chunks_exact_mut(rows).zip(0..columns);
            if band.len() == BAND * columns {
                let band: [_; BAND] = std::array::from_fn(|row| &band[row * columns..][..columns]);
                lines.for_each(|(line, column)| {
                    line[first..][..BAND].copy_from_slice(&band.map(|row| row[column]))
                });
                continue;
            }
            for (line, column) in lines {
                line[first..]
                    .iter_mut()
                    .enumerate()
                    .for_each(|(row, out)| *out = band[row * columns + column]);
            }
        }
    }
    match element {
        1 => of::<1>(matrix, rows, out),
        2 => of::<2>(matrix, rows, out),
        _ => of::<4>(matrix, rows, out),
    }
}

/// How a filter slides along one axis of an image.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    /// The image's size.
    pub size: usize,
    pub positions: usize,
    pub taps: usize,
    /// The coordinate of the first tap at the first position.
    pub start: i64,
    pub stride: i64,
    pub dilation: i64,
}

impl Sweep {
    #[inline]
    pub fn coordinate(&self, position: usize, tap: usize) -> i64 {
        self.start + position as i64 * self.stride + tap as i64 * self.dilation
    }

    /// The coordinate under a tap, unless that lies in the padding.
    #[inline]
    pub fn inside(&self, position: usize, tap: usize) -> Option<usize> {
        let coordinate = self.coordinate(position, tap);
        ((coordinate as u64) < self.size as u64).then_some(coordinate as usize)
    }
}

/// Writes a row for each of the filter's positions from `first` on, until `out` is full: the bytes `channels` of each
/// pixel under it. This is known as im2col. A pixel has `pixel` bytes, and every byte of the padding is `padding`.
pub fn gather_patches(
    (image, pixel): (&[u8], usize),
    channels: Range<usize>,
    [deep, down, across]: &[Sweep; 3],
    first: usize,
    padding: u8,
    out: &mut [u8],
) {
    let (length, line_length) = (channels.len(), channels.len() * across.taps);
    let is_dense = across.dilation == 1 && length == pixel;
    let (mut row, mut x) = (first / across.positions, first % across.positions);
    let patch_length = line_length * down.taps * deep.taps;
    // One row of positions at a time, since its taps lie on the same lines of the image.
    let mut rest = out;
    while !rest.is_empty() {
        let count = (across.positions - x).min(rest.len() / patch_length);
        let patches = rest.split_off_mut(..count * patch_length).unwrap_or_default();
        for tap in 0..deep.taps * down.taps {
            let z = deep.inside(row / down.positions, tap / down.taps);
            let y = down.inside(row % down.positions, tap % down.taps);
            let line = z.zip(y).map(|(z, y)| &image[(z * down.size + y) * across.size * pixel..]);
            for (patch, x) in patches.chunks_exact_mut(patch_length).zip(x..) {
                let out = &mut patch[tap * line_length..][..line_length];
                match (line, across.inside(x, 0), across.inside(x, across.taps - 1)) {
                    (None, ..) => out.fill(padding),
                    (Some(line), Some(left), Some(_)) if is_dense => {
                        copy(&line[left * pixel..][..line_length], out)
                    }
                    (Some(line), ..) => {
                        for (tap, out) in out.chunks_exact_mut(length).enumerate() {
                            match across.inside(x, tap) {
                                Some(x) => copy_short(&line[x * pixel + channels.start..][..length], out),
                                None => out.fill(padding),
                            }
                        }
                    }
                }
            }
        }
        (row, x) = (row + 1, 0);
    }
}
