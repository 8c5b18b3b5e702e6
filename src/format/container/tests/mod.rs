//! Containers are built here, field by field from their specifications.

mod c_array;
mod catalog;
mod zip;

use std::io::Read;

use flatbuffers::{FlatBufferBuilder, WIPOffset};

fn deflated(content: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::DeflateEncoder::new(content, Default::default()).read_to_end(&mut packed).unwrap();
    packed
}

/// Little-endian numbers, each with its width.
pub fn fields(fields: &[(usize, usize)]) -> Vec<u8> {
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

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let trailer = fields(&[(crc32fast::hash(content) as usize, 4), (content.len(), 4)]);
    [&b"\x1f\x8b\x08\x0c\0\0\0\0\0\x03\x02\0xyname\0"[..], &deflated(content), &trailer].concat()
}

/// Each section's type, `model_type` and content.
pub fn litertlm(sections: &[(u8, Option<&str>, &[u8])]) -> Vec<u8> {
    let (mut builder, mut body, mut objects) = (FlatBufferBuilder::new(), Vec::<u8>::new(), Vec::new());
    fn holder<T>(builder: &mut FlatBufferBuilder, slot: u16, child: WIPOffset<T>) -> WIPOffset<()> {
        let start = builder.start_table();
        builder.push_slot_always(4 + 2 * slot, child);
        WIPOffset::new(builder.end_table(start).value())
    }
    for &(kind, role, content) in sections {
        let item = role.map(|role| {
            let (key, text) = (builder.create_string("model_type"), builder.create_string(role));
            let value = holder(&mut builder, 0, text);
            let start = builder.start_table();
            builder.push_slot_always(4, key);
            builder.push_slot_always(6, 9u8);
            builder.push_slot_always(8, value);
            builder.end_table(start)
        });
        let items = builder.create_vector(item.as_slice());
        let start = builder.start_table();
        builder.push_slot_always(4, items);
        builder.push_slot_always(6, 1024 + body.len() as u64);
        body.extend(content);
        builder.push_slot_always(8, 1024 + body.len() as u64);
        builder.push_slot_always(10, kind);
        objects.push(builder.end_table(start));
    }
    let objects = builder.create_vector(&objects);
    let metadata = holder(&mut builder, 0, objects);
    let root = holder(&mut builder, 1, metadata);
    builder.finish_minimal(root);
    let list = builder.finished_data();
    let mut file = [b"LITERTLM", &fields(&[(1, 4), (5, 4), (0, 8), (32 + list.len(), 8)])[..], list].concat();
    file.resize(1024, 0);
    [file, body].concat()
}

pub fn tar_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = Vec::new();
    for &(name, content) in files {
        let mut header = [0; 512];
        let size = format!("{:011o}", content.len());
        for (at, field) in [(0, name), (124, &size), (148, "        "), (156, "0"), (257, "ustar\u{0}00")] {
            header[at..][..field.len()].copy_from_slice(field.as_bytes());
        }
        let sum = format!("{:06o}\0", header.iter().map(|&byte| u32::from(byte)).sum::<u32>());
        header[148..155].copy_from_slice(sum.as_bytes());
        archive.extend([&header, content].concat());
        archive.resize(archive.len().next_multiple_of(512), 0);
    }
    [archive, vec![0; 1024]].concat()
}
