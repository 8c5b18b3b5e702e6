//! Fingerprints, which are the same on every run.

use std::hash::{DefaultHasher, Hasher};
use std::io;

use crate::data::Data;
use crate::lanes;

pub fn of_bytes(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

pub fn of_text(text: &str) -> u64 {
    of_bytes(text.as_bytes())
}

/// `None` for an empty name, which says nothing.
pub fn of_name(name: &[u8]) -> Option<u64> {
    (!name.is_empty()).then(|| of_bytes(name))
}

/// Their order counts.
pub fn of_all(parts: &[u64]) -> u64 {
    parts.iter().fold(1, |hash, &part| {
        let mixed = (hash.rotate_left(23) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93).wrapping_add(1)
    })
}

pub fn of_data(data: &Data) -> io::Result<u64> {
    of_pieces(data, of_bytes)
}

/// Quicker and weaker than `of_data`: it guides the pairing, and proves nothing.
pub fn of_weights(data: &Data) -> io::Result<u64> {
    of_pieces(data, |piece| of_bytes(bytemuck::cast_slice(&lanes::digest(piece))))
}

fn of_pieces(data: &Data, of_piece: fn(&[u8]) -> u64) -> io::Result<u64> {
    let mut hash = data.len();
    data.each_piece(&mut |_, piece| {
        hash = of_all(&[hash, of_piece(piece)]);
        Ok(())
    })?;
    Ok(hash)
}
