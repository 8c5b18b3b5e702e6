//! Changing the files that are attached to a model, in the zip that ends it.

use crate::data::{Concatenation, Data};
use crate::format::container::MAX_UNPACKED;
use crate::format::container::zip::Entry;

/// Version 1.0, names in UTF-8, no compression, and midnight on 1980-01-01, so that a save can be repeated.
const STORED: [u8; 10] = [10, 0, 0, 8, 0, 0, 0, 0, 0x21, 0];
const TOO_LARGE: &str = "The attached files would pass the limits of a zip: 4 GB, and 65,535 files.";

/// A zip of these files, which is no bytes at all if there are none. Kept files stay ranges of the original.
///
/// Nothing is compressed, since MediaPipe and the Task Library read the files in place.
pub fn zip_of(kept: &[Entry], added: Option<(&str, &[u8])>) -> Result<Data, String> {
    let packed = kept.iter().filter(|entry| !entry.is_stored());
    if packed.map(|entry| entry.size).fold(0, u64::saturating_add) > MAX_UNPACKED {
        return Err(format!(
            "The attached files unpack to more than the limit of {} GB.",
            MAX_UNPACKED >> 30
        ));
    }
    let mut files = Vec::new();
    for entry in kept {
        let unreadable = |cause: &str| format!("The attached file {:?} cannot be kept. {cause}", entry.name);
        if entry.name.contains(char::REPLACEMENT_CHARACTER) {
            return Err(unreadable("Its name is not UTF-8."));
        }
        let content = entry.content().map_err(|error| unreadable(&error.to_string()))?;
        files.push((entry.name.as_str(), entry.checksum, content));
    }
    files.extend(added.map(|(name, bytes)| (name, crc32fast::hash(bytes), bytes.to_vec().into())));

    let long = |number: u64| u32::try_from(number).map(u32::to_le_bytes).map_err(|_| TOO_LARGE);
    let short = |number: usize| u16::try_from(number).map(u16::to_le_bytes).map_err(|_| TOO_LARGE);
    let (mut zip, mut directory, mut offset) = (Concatenation::default(), Vec::new(), 0);
    for (name, checksum, content) in &files {
        let (name, size) = (name.as_bytes(), long(content.len())?);
        let shared =
            [&STORED[..], &checksum.to_le_bytes(), &size, &size, &short(name.len())?, &[0; 2]].concat();
        directory.extend([&b"PK\x01\x02\x0a\0"[..], &shared[..], &[0; 10], &long(offset)?, name].concat());
        let header = [&b"PK\x03\x04"[..], &shared[..], name].concat();
        offset += header.len() as u64 + content.len();
        zip.push(header.into());
        zip.push(content.clone());
    }
    if !files.is_empty() {
        let (count, size) = (short(files.len())?, long(directory.len() as u64)?);
        directory
            .extend([&b"PK\x05\x06\0\0\0\0"[..], &count, &count, &size, &long(offset)?, &[0; 2]].concat());
    }
    zip.push(directory.into());
    Ok(Data::new(zip))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::container::{tests as containers, zip};

    #[test]
    fn packed_files_are_stored_unless_together_they_pass_the_limit() {
        let packed = containers::zip_of(&[("a", b"one"), ("b", b"two")], containers::DEFLATED);
        let mut kept = zip::entries(&packed.into()).unwrap().unwrap();
        let stored = zip::entries(&zip_of(&kept, None).unwrap()).unwrap().unwrap();
        assert!(stored[1].is_stored() && stored[1].checked_content().unwrap().read().unwrap() == b"two");
        kept.iter_mut().for_each(|entry| entry.size = MAX_UNPACKED);
        assert!(zip_of(&kept, None).err().unwrap().contains("more than the limit of 1 GB"));
    }
}
