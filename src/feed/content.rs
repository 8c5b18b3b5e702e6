//! What a file holds. That is told by its first bytes, and only for raw values by its name.

use super::{Feed, FeedSource, Pixels, Result, Unusable, npy, unusable};
use crate::data::Data;
use crate::format::container::zip::{self, Entry};
use crate::tensor::Array;

pub enum Content {
    Array(Array),
    Picture(Pixels),
    Raw(Data),
}

pub enum Opened {
    One(Content),
    /// The arrays of an `.npz`, not yet read.
    Several(Vec<Entry>),
}

pub fn open(feed: &Feed, notes: &mut Vec<String>) -> Result<Opened> {
    let data = match &feed.source {
        FeedSource::Pixels(pixels) => return Ok(Opened::One(Content::Picture(pixels.clone()))),
        FeedSource::File(data) => data,
    };
    let ending = feed.name.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase());
    Ok(Opened::One(match &data.read_up_to(0, 16)?[..] {
        head if head.starts_with(npy::MAGIC) => Content::Array(npy::read(data, notes)?),
        [b'P', b'K', 3, 4, ..] => {
            let entries = zip::entries(data).map_err(|cause| Unusable(cause.to_string()))?;
            return entries
                .map_or_else(|| unusable("The file is cut short."), |all| Ok(Opened::Several(all)));
        }
        _ if matches!(ending.as_deref(), Some("bin" | "raw")) => Content::Raw(data.clone()),
        _ => return unusable("The file is no NumPy file, PNG, JPEG or WAV, and is not named .bin."),
    }))
}
