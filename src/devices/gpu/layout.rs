//! Every tensor on the GPU has four axes: batch, height, width and channels. Most wrong results come from a tensor
//! of lower rank whose axes land in other places than those of the tensor beside it.

pub type Bhwc = [i64; 4];

pub const BATCH: usize = 0;
pub const HEIGHT: usize = 1;
pub const WIDTH: usize = 2;
pub const CHANNELS: usize = 3;

/// Where each axis of a computed tensor lands. The first is always the batch, even at rank 1.
pub fn places(rank: usize) -> &'static [usize] {
    match rank {
        0 => &[],
        1 => &[BATCH],
        2 => &[BATCH, CHANNELS],
        3 => &[BATCH, WIDTH, CHANNELS],
        _ => &[BATCH, HEIGHT, WIDTH, CHANNELS],
    }
}

/// Where an axis lands, which may be counted from the end.
pub fn place(axis: i64, rank: usize) -> Option<usize> {
    let index = if axis < 0 { axis + rank as i64 } else { axis };
    places(rank).get(usize::try_from(index).ok()?).copied()
}

pub fn bhwc(shape: &[i64]) -> Bhwc {
    at_rank(shape, shape.len())
}

/// The layout that a tensor needs in order to broadcast against one of `rank`.
pub fn at_rank(shape: &[i64], rank: usize) -> Bhwc {
    let mut sizes = [1; 4];
    for (&place, &size) in places(rank).iter().rev().zip(shape.iter().rev()) {
        sizes[place] = size;
    }
    sizes
}
