//! Fingerprints, which are the same on every run.

pub use xxhash_rust::xxh3::xxh3_64 as of_bytes;

pub fn of_text(text: &str) -> u64 {
    of_bytes(text.as_bytes())
}

/// `None` for an empty name, which identifies nothing.
pub fn of_name(name: &[u8]) -> Option<u64> {
    (!name.is_empty()).then(|| of_bytes(name))
}

/// One fingerprint from several. It depends on their order.
pub fn of_all(parts: &[u64]) -> u64 {
    of_bytes(bytemuck::cast_slice(parts))
}
