//! WAV files: RIFF chunks, of which `fmt ` describes the samples and `data` holds them.

use crate::data::Data;
use crate::feed::{Result, unusable};

/// How many chunks may come before the samples.
const MAX_CHUNKS: usize = 1000;
const PCM: u16 = 1;
const FLOAT: u16 = 3;
/// The real format then begins a GUID further on.
const EXTENSIBLE: u16 = 0xfffe;

pub struct Wav {
    pub channels: usize,
    pub rate: u32,
    is_float: bool,
    /// The bytes of one sample of one channel.
    width: usize,
    samples: Data,
}

impl Wav {
    pub(in crate::feed) fn open(file: &Data, notes: &mut Vec<String>) -> Result<Wav> {
        let (mut at, mut format) = (12, Vec::new());
        for _ in 0..MAX_CHUNKS {
            let head = file.read_up_to(at, 8)?;
            let &[name, length] = head.as_chunks::<4>().0 else { break };
            let (start, stated) = (at + 8, u64::from(u32::from_le_bytes(length)));
            match &name {
                b"fmt " => format = file.read_up_to(start, stated.min(26) as usize)?,
                b"data" => {
                    // A recorder that writes to a pipe cannot go back to fill the length in.
                    let rest = file.len() - start;
                    let is_unstated = stated == 0 || stated >= 0x7fff_0000;
                    if stated > rest && !is_unstated {
                        notes.push(format!(
                            "The file is cut short: it has {rest} of its {stated} bytes of sound."
                        ));
                    }
                    let samples = file.slice(start, if stated == 0 { rest } else { stated.min(rest) });
                    return Wav::new(&format, samples.unwrap_or_else(|| Vec::new().into()), notes);
                }
                _ => {}
            }
            at = start + stated.next_multiple_of(2);
        }
        unusable("The WAV is damaged or cut short: it has no samples.")
    }

    fn new(format: &[u8], samples: Data, notes: &mut Vec<String>) -> Result<Wav> {
        let field =
            |at: usize| format.as_chunks().0.get(at / 2).map_or(0, |&bytes| u16::from_le_bytes(bytes));
        let (channels, rate) = (usize::from(field(2)), u32::from(field(4)) | u32::from(field(6)) << 16);
        if channels == 0 || rate == 0 {
            return unusable("The WAV is damaged: it states no channels or no sample rate.");
        }
        let (code, width) =
            (field(if field(0) == EXTENSIBLE { 24 } else { 0 }), usize::from(field(12)) / channels);
        if !matches!((code, width), (PCM, 1..=4) | (FLOAT, 4 | 8)) {
            return unusable(format!(
                "The WAV is compressed, in format {code}. Save it as PCM or as floats."
            ));
        }
        let wav = Wav { channels, rate, is_float: code == FLOAT, width, samples };
        if wav.frames() == 0 {
            return unusable("The WAV has no samples.");
        }
        let (frames, bits, kind) = (wav.frames(), 8 * width, if wav.is_float { "float" } else { "PCM" });
        let channels = if channels == 1 { "mono".into() } else { format!("{channels} channels") };
        notes.push(format!("Read {frames} samples at {rate} Hz, {channels}, {bits}-bit {kind}."));
        Ok(wav)
    }

    /// How many samples each channel has.
    pub fn frames(&self) -> usize {
        (self.samples.len() / (self.width * self.channels) as u64) as usize
    }

    /// The first frames, with their channels interleaved. Full scale is 1.
    pub(super) fn read(&self, frames: usize) -> Result<Vec<f32>> {
        let bytes = self.samples.read_up_to(0, frames.min(self.frames()) * self.channels * self.width)?;
        let sample = |bytes: &[u8]| {
            let mut wide = [0; 8];
            wide[8 - bytes.len()..].copy_from_slice(bytes);
            let wide = i64::from_le_bytes(wide);
            match (self.is_float, self.width) {
                (true, 4) => f32::from_bits((wide >> 32) as u32),
                (true, _) => f64::from_bits(wide as u64) as f32,
                // Only 8-bit samples are unsigned.
                (false, 1) => (f32::from(bytes[0]) - 128.0) / 128.0,
                (false, _) => wide as f32 / -(i64::MIN as f32),
            }
        };
        Ok(bytes.chunks_exact(self.width).map(sample).collect())
    }
}
