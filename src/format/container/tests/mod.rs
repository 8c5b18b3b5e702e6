//! Containers are built here, field by field from their specifications.

mod c_array;
mod catalog;
mod zip;

use std::io::Read;

fn deflated(content: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::DeflateEncoder::new(content, Default::default()).read_to_end(&mut packed).unwrap();
    packed
}

/// Little-endian numbers, each with its width.
fn fields(fields: &[(usize, usize)]) -> Vec<u8> {
    fields.iter().flat_map(|&(value, width)| (value as u64).to_le_bytes().into_iter().take(width)).collect()
}

#[derive(Clone, Copy, Default)]
pub struct Packing {
    pub deflates: bool,
    pub is_zip64: bool,
    /// What the offsets start at.
    pub base: usize,
}

pub const STORED: Packing = Packing { deflates: false, is_zip64: false, base: 0 };
pub const DEFLATED: Packing = Packing { deflates: true, ..STORED };

pub fn zip_of(files: &[(&str, &[u8])], Packing { deflates, is_zip64, base }: Packing) -> Vec<u8> {
    let (mut zip, mut directory) = (Vec::new(), Vec::new());
    let narrow = |value: usize| (if is_zip64 { 0xffff_ffff } else { value }, 4);
    for &(name, content) in files {
        let packed = if deflates { deflated(content) } else { content.to_vec() };
        let (offset, checksum) = (base + zip.len(), crc32fast::hash(content) as usize);
        let zip64 = fields(&[(1, 2), (24, 2), (content.len(), 8), (packed.len(), 8), (offset, 8)]);
        let extra = if is_zip64 { &zip64[..] } else { &[] };
        let shared = [
            fields(&[(20, 2), (0, 2), (8 * usize::from(deflates), 2), (0, 4), (checksum, 4)]),
            fields(&[narrow(packed.len()), narrow(content.len()), (name.len(), 2), (extra.len(), 2)]),
        ]
        .concat();
        zip.extend([b"PK\x03\x04", &shared[..], name.as_bytes(), extra, &packed].concat());
        let place = fields(&[(0, 2), (0, 8), narrow(offset)]);
        directory.extend([b"PK\x01\x02\x14\0", &shared[..], &place, name.as_bytes(), extra].concat());
    }
    let (start, size, count) = (base + zip.len(), directory.len(), files.len());
    zip.extend(directory);
    if is_zip64 {
        zip.extend(b"PK\x06\x06");
        zip.extend(fields(&[
            (44, 8),
            (45, 2),
            (45, 2),
            (0, 8),
            (count, 8),
            (count, 8),
            (size, 8),
            (start, 8),
        ]));
        zip.extend(b"PK\x06\x07");
        zip.extend(fields(&[(0, 4), (start + size, 8), (1, 4)]));
    }
    zip.extend(b"PK\x05\x06");
    zip.extend(fields(&[(0, 4), (count, 2), (count, 2), narrow(size), narrow(start), (0, 2)]));
    zip
}
