//! FarmHash's 64-bit fingerprint, whose values are fixed for good. Models are trained on them.

use std::num::Wrapping;

type Word = Wrapping<u64>;

const PRIMES: [Word; 3] =
    [Wrapping(0xc3a5_c85c_97cb_3127), Wrapping(0xb492_b66f_be98_f273), Wrapping(0x9ae1_6a3b_2f90_404f)];

fn rotated(word: Word, places: u32) -> Word {
    Wrapping(word.0.rotate_right(places))
}

fn folded(word: Word) -> Word {
    word ^ word >> 47
}

fn mixed(a: Word, b: Word, factor: Word) -> Word {
    folded((b ^ folded((a ^ b) * factor)) * factor) * factor
}

/// The little-endian number in these bytes.
fn word(bytes: &[u8]) -> Word {
    Wrapping(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)))
}

/// The input must have at least four bytes.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    let length = bytes.len();
    let factor = PRIMES[2] + Wrapping(2 * length as u64);
    let (front, back) = (|at: usize| word(&bytes[at..at + 8]), |at: usize| word(&bytes[length - at..][..8]));
    // Gives the first of the two halves that are mixed, and the hash.
    let round = |[a, b, c, d]: [Word; 4], salt: Word| {
        let half = rotated(a + b, 43) + rotated(c, 30) + d;
        (half, mixed(half, a + rotated(b + salt, 18) + c, factor))
    };
    let ends = |first: Word| round([first, front(8), back(8) * factor, back(16) * PRIMES[2]], PRIMES[2]);
    let hash = match length {
        ..8 => mixed(Wrapping(length as u64) + (word(&bytes[..4]) << 3), word(&bytes[length - 4..]), factor),
        8..=16 => {
            let (first, last) = (front(0) + PRIMES[2], back(8));
            mixed(rotated(last, 37) * factor + first, (rotated(first, 25) + last) * factor, factor)
        }
        17..=32 => ends(front(0) * PRIMES[1]).1,
        33..=64 => {
            let first = front(0) * PRIMES[2];
            let (half, hash) = ends(first);
            round(
                [front(16) * factor, front(24), (half + back(32)) * factor, (hash + back(24)) * factor],
                first,
            )
            .1
        }
        _ => of_blocks(bytes),
    };
    hash.0
}

/// The hash of more than 64 bytes.
fn of_blocks(bytes: &[u8]) -> Word {
    let (seed, salt) = (Wrapping(81), Wrapping(113));
    let y = seed * PRIMES[1] + salt;
    let sums = [seed * PRIMES[2] + word(&bytes[..8]), y, folded(y * PRIMES[2] + salt) * PRIMES[2]];
    let mut state = State { sums, lanes: Default::default() };
    let all_but_last = &bytes[..bytes.len() - 1];
    all_but_last.chunks_exact(64).for_each(|block| state.absorb(block, PRIMES[1], Wrapping(1)));

    let factor = PRIMES[1] + ((state.sums[2] & Wrapping(0xff)) << 1);
    let [[low, _], [high, _]] = &mut state.lanes;
    *high += all_but_last.len() as u64 % 64;
    *low += *high;
    *high += *low;
    state.absorb(&bytes[bytes.len() - 64..], factor, Wrapping(9));
    let State { sums: [x, y, z], lanes: [low, high] } = state;
    mixed(
        mixed(low[0], high[0], factor) + folded(y) * PRIMES[0] + z,
        mixed(low[1], high[1], factor) + x,
        factor,
    )
}

struct State {
    sums: [Word; 3],
    /// A pair of words for each half of a block.
    lanes: [[Word; 2]; 2],
}

impl State {
    fn absorb(&mut self, block: &[u8], factor: Word, weight: Word) {
        let words: [Word; 8] = std::array::from_fn(|at| word(&block[8 * at..][..8]));
        let State { sums: [x, y, z], lanes: [low, high] } = *self;
        let x = (rotated(x + y + low[0] + words[1], 37) * factor) ^ (high[1] * weight);
        let y = rotated(y + low[1] + words[6], 42) * factor + low[0] * weight + words[5];
        let z = rotated(z + high[0], 33) * factor;
        let lane = |half: &[Word], a: Word, b: Word| {
            let (first, three) = (a + half[0], a + half[0] + half[1] + half[2]);
            [three + half[3], rotated(b + first + half[3], 21) + rotated(three, 44) + first]
        };
        self.lanes =
            [lane(&words[..4], low[1] * factor, x + high[0]), lane(&words[4..], z + high[1], y + words[2])];
        self.sums = [z, y, x];
    }
}
