//! What a file holds. That is told by its first bytes, and only for raw values by its name.

#[cfg(not(target_arch = "wasm32"))]
use super::picture::decode;
use super::sound::Wav;
use super::{Feed, FeedSource, Pixels, Result, Unusable, npy, unusable};
use crate::data::Data;
use crate::format::container::zip::{self, Entry};
use crate::tensor::Array;

/// Where a mark stands, the mark, and what the file then is.
const FOREIGN: [(usize, &str, &str); 12] = [
    (8, "WEBP", "a WebP picture. Save it as PNG or JPEG"),
    (0, "GIF8", "a GIF. Save it as PNG or JPEG"),
    (0, "BM", "a BMP picture. Save it as PNG or JPEG"),
    (0, "II*\0", "a TIFF picture. Save it as PNG or JPEG"),
    (0, "MM\0*", "a TIFF picture. Save it as PNG or JPEG"),
    (4, "ftyphei", "a HEIC picture. Save it as PNG or JPEG"),
    (4, "ftypavif", "an AVIF picture. Save it as PNG or JPEG"),
    (0, "ID3", "an MP3. Save it as WAV"),
    (0, "fLaC", "FLAC sound. Save it as WAV"),
    (0, "OggS", "Ogg sound. Save it as WAV"),
    (4, "TFL3", "a model, and not an input for one"),
    (0, "version https://", "a Git LFS pointer. Fetch the real file with `git lfs pull`"),
];

pub enum Content {
    Array(Array),
    Picture(Pixels),
    Sound(Wav),
    Raw(Data),
}

pub enum Opened {
    One(Content),
    /// The arrays of an `.npz`, not yet read.
    Several(Vec<Entry>),
}

pub fn open(feed: &Feed, notes: &mut Vec<String>) -> Result<Opened> {
    let data = match &feed.source {
        FeedSource::Pixels(pixels) => {
            notes.push(format!("Read a picture of {}×{}.", pixels.width, pixels.height));
            return Ok(Opened::One(Content::Picture(pixels.clone())));
        }
        FeedSource::File(data) => data,
    };
    let ending = feed.name.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase());
    let head = data.read_up_to(0, 16)?;
    let has = |at: usize, magic: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(magic));
    Ok(Opened::One(match () {
        _ if has(0, npy::MAGIC) => Content::Array(npy::read(data, notes)?),
        // Raw values may begin like any of the shorter marks.
        _ if matches!(ending.as_deref(), Some("bin" | "raw")) => Content::Raw(data.clone()),
        _ if has(0, b"PK\x03\x04") => {
            let entries = zip::entries(data).map_err(Unusable::because)?;
            return entries.map(Opened::Several).ok_or(Unusable("The .npz is cut short.".into()));
        }
        _ if (has(0, b"RIFF") || has(0, b"RF64")) && has(8, b"WAVE") => {
            Content::Sound(Wav::open(data, notes)?)
        }
        #[cfg(not(target_arch = "wasm32"))]
        _ if has(0, b"\x89PNG") => Content::Picture(decode::png(data, notes)?),
        #[cfg(not(target_arch = "wasm32"))]
        _ if has(0, b"\xff\xd8\xff") => Content::Picture(decode::jpeg(data, notes)?),
        _ if head.is_empty() => return unusable("The file is empty."),
        _ => {
            return unusable(match FOREIGN.iter().find(|(at, magic, _)| has(*at, magic.as_bytes())) {
                Some((.., what)) => format!("The file is {what}."),
                None => "The file is no .npy, .npz, PNG, JPEG or WAV. If it holds raw values, name it .bin."
                    .into(),
            });
        }
    }))
}
