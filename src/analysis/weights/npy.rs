//! Values as a NumPy file, whose bytes are computed as they are read.

use std::io;

use super::{Kind, Result, Selection, Weights, require};
use crate::data::{Data, Source};
use crate::feed::npy::header;
use crate::graph::Coding;

/// How many elements are converted at once.
const PIECE: u64 = 1 << 17;
/// A file may have this many bytes, and `MAX_GROWTH` more for each that is stored.
const ALWAYS_ALLOWED: u64 = 4 << 30;
const MAX_GROWTH: u64 = 100;

pub struct Npy {
    pub header: Data,
    pub body: Data,
    /// How its type differs from the tensor's.
    pub note: Option<String>,
}

struct Body {
    weights: Weights,
    selection: Selection,
    /// The coding of the numbers in the `.npy` file.
    coding: Coding,
    /// The bytes of one element.
    width: u64,
}

impl Npy {
    pub fn of(weights: Weights, selection: Selection) -> Result<Npy> {
        let (coding, wider) = match weights.coding() {
            Coding::Signed(..8) => (Coding::Signed(8), Some("int8")),
            Coding::Unsigned(..8) => (Coding::Unsigned(8), Some("uint8")),
            Coding::Bf16 | Coding::E4m3 | Coding::E5m2 => (Coding::F32, Some("float32")),
            same => (same, None),
        };
        let mut note = wider.map(|wider| {
            format!("NumPy has no {}, so the file holds the same values as {wider}", weights.dtype)
        });
        let (letter, width) = match (weights.kind, coding) {
            (Kind::String, _) => {
                note = Some("NumPy pads strings with NUL bytes, and drops any at a string's end".into());
                ('S', longest_string(&weights, &selection)?)
            }
            (Kind::Complex, _) => ('c', coding.bits() / 4),
            (_, Coding::Bool) => ('b', 1),
            (_, Coding::Signed(_)) => ('i', coding.bits() / 8),
            (_, Coding::Unsigned(_)) => ('u', coding.bits() / 8),
            _ => ('f', coding.bits() / 8),
        };
        let most = ALWAYS_ALLOWED.saturating_add(weights.store.data.len().saturating_mul(MAX_GROWTH));
        let fits = selection.count().saturating_mul(width) <= most;
        require(fits, "would make a file of over 4 GiB and 100 times its stored size; export a slice of it")?;
        let header = header(letter, width, &selection.shape()).into();
        let is_as_stored = weights.kind != Kind::String
            && weights.sparse.is_none()
            && !weights.is_dequantized()
            && !matches!(coding, Coding::Bool)
            && wider.is_none()
            && selection.is_whole();
        let body = match is_as_stored {
            true => weights.store.data,
            false => Data::computed(Body { weights, selection, coding, width }, 1),
        };
        Ok(Npy { header, body, note })
    }
}

/// The length of the longest string, but at least 1, since NumPy has no narrower type.
fn longest_string(weights: &Weights, selection: &Selection) -> Result<u64> {
    let mut longest = 1;
    for first in (0..selection.count()).step_by(PIECE as usize) {
        let bounds = weights.codes(&selection.places(first, PIECE.min(selection.count() - first)))?;
        longest = bounds.as_chunks().0.iter().fold(longest, |longest, [start, end]| longest.max(end - start));
    }
    Ok(longest)
}

impl Body {
    fn bytes(&self, first: u64, count: u64) -> Result<Vec<u8>> {
        let codes = self.weights.codes(&self.selection.places(first, count))?;
        let mut bytes = Vec::with_capacity((count * self.width) as usize + 8);
        if self.weights.kind == Kind::String {
            self.weights.store.each_string(&codes, self.width, |string, _| {
                bytes.extend_from_slice(string);
                bytes.resize(bytes.len() + self.width as usize - string.len(), 0);
            })?;
            return Ok(bytes);
        }
        let (given, unused) = (self.weights.coding(), 8 - self.coding.bits() as usize / 8);
        for code in codes {
            let code = match given {
                _ if given.is_integral() => given.integer(code) as u64,
                _ if given == self.coding => code,
                _ => (given.number(code) as f32).to_bits().into(),
            };
            // A copy of fixed length is much faster.
            bytes.extend_from_slice(&code.to_le_bytes());
            bytes.truncate(bytes.len() - unused);
        }
        Ok(bytes)
    }
}

impl Source for Body {
    fn size(&self) -> u64 {
        self.selection.count() * self.width
    }

    fn read_at(&self, mut offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        for piece in buffer.chunks_mut((PIECE * self.width.min(16)) as usize) {
            let skipped = offset % self.width;
            let bytes = self.bytes(offset / self.width, (skipped + piece.len() as u64).div_ceil(self.width));
            let bytes = bytes.map_err(|cause| io::Error::other(format!("the tensor {cause}")))?;
            piece.copy_from_slice(&bytes[skipped as usize..][..piece.len()]);
            offset += piece.len() as u64;
        }
        Ok(())
    }
}
