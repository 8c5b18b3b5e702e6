//! Deflated bytes, unpacked into memory within a limit.

use std::io;

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};

use super::joined::Joined;
use crate::data::{Data, Source};
use crate::format::error::{Cause, ReadError};

type Result<T> = std::result::Result<T, ReadError>;

/// The most that is ever unpacked for one model or attached file.
pub const MOST_UNPACKED: u64 = 1 << 30;
const LONGEST_CHUNK: u64 = 1 << 20;

pub struct Inflater {
    packed: Data,
    state: Box<InflateState>,
    input: Vec<u8>,
    /// How much of `input` has been used.
    taken: usize,
    consumed: u64,
    is_done: bool,
}

impl Inflater {
    pub fn new(packed: Data) -> Inflater {
        let state = InflateState::new_boxed(DataFormat::Raw);
        Inflater { packed, state, input: Vec::new(), taken: 0, consumed: 0, is_done: false }
    }

    /// Up to `len` of the first bytes.
    pub fn head(packed: &Data, len: usize) -> Result<Vec<u8>> {
        // A code has at most 15 bits. Without a bound, empty blocks could go on for gigabytes.
        Inflater::new(packed.read_some(0, len.saturating_mul(2).saturating_add(4096))?.into()).next(len)
    }

    /// The next `len` bytes, or fewer at the end.
    fn next(&mut self, len: usize) -> Result<Vec<u8>> {
        let mut out =
            bytemuck::try_zeroed_vec(len).map_err(|()| io::Error::from(io::ErrorKind::OutOfMemory))?;
        let mut filled = 0;
        while filled < len && !self.is_done {
            if self.taken == self.input.len() {
                (self.input, self.taken) = (self.packed.read_some(self.consumed, len.max(1024))?, 0);
            }
            let step = inflate(&mut self.state, &self.input[self.taken..], &mut out[filled..], MZFlush::None);
            self.taken += step.bytes_consumed;
            self.consumed += step.bytes_consumed as u64;
            filled += step.bytes_written;
            self.is_done = step.status == Ok(MZStatus::StreamEnd);
            if !self.is_done && step.bytes_consumed + step.bytes_written == 0 {
                return Err(Cause::Container(match self.input.is_empty() {
                    true => "is cut short: its packed bytes end too soon",
                    false => "is damaged: its packed bytes make no sense",
                })
                .into());
            }
        }
        out.truncate(filled);
        Ok(out)
    }

    /// How many of the packed bytes have been used.
    pub fn consumed(&self) -> u64 {
        self.consumed
    }

    /// Unpacks the rest onto the end of `out`, and gives its CRC-32. `None` once `out` would pass `most` bytes.
    pub fn finish(&mut self, out: &mut Joined, most: u64) -> Result<Option<u32>> {
        // In chunks, so that memory follows what really comes out, whatever size was claimed.
        let (mut sum, mut len) = (0, 1024);
        while !self.is_done {
            let room = most.saturating_sub(out.size());
            len = (2 * len).min(LONGEST_CHUNK);
            let mut chunk = self.next(room.saturating_add(1).min(len) as usize)?;
            if chunk.len() as u64 > room {
                return Ok(None);
            }
            sum = crc32(sum, &chunk);
            chunk.shrink_to_fit();
            out.push(chunk.into());
        }
        Ok(Some(sum))
    }
}

/// Continues `sum`. A library's tables would add 16 KB to the page.
pub fn crc32(sum: u32, bytes: &[u8]) -> u32 {
    let mut tables = [[0u32; 256]; 8];
    for byte in 0..256 {
        let mut value = byte as u32;
        for table in &mut tables {
            value = (0..8).fold(value, |value, _| (value >> 1) ^ ((value & 1) * 0xedb8_8320));
            table[byte] = value;
        }
    }
    let (words, rest) = bytes.as_chunks::<8>();
    let mut sum = !sum;
    for word in words {
        let [a, b, c, d, e, f, g, h] =
            (u64::from_le_bytes(*word) ^ u64::from(sum)).to_le_bytes().map(usize::from);
        sum = tables[7][a] ^ tables[6][b] ^ tables[5][c] ^ tables[4][d];
        sum ^= tables[3][e] ^ tables[2][f] ^ tables[1][g] ^ tables[0][h];
    }
    !rest.iter().fold(sum, |sum, &byte| (sum >> 8) ^ tables[0][usize::from(sum as u8 ^ byte)])
}
