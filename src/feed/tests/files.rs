//! Files are built here, field by field from their specifications.

use crate::format::container::tests::{DEFLATED, zip_of};

pub fn npy(descr: &str, shape: &str, body: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\0", &(text.len() as u16).to_le_bytes()[..], text.as_bytes(), body].concat()
}

pub fn floats(shape: &str, values: &[f32]) -> Vec<u8> {
    npy("<f4", shape, bytemuck::cast_slice(values))
}

pub fn png(size: [u32; 2], colour: png::ColorType, bits: u8, bytes: &[u8], exif: Option<Vec<u8>>) -> Vec<u8> {
    let (mut file, mut info) = (Vec::new(), png::Info::with_size(size[0], size[1]));
    (info.color_type, info.bit_depth) = (colour, png::BitDepth::from_u8(bits).unwrap());
    info.palette = (colour == png::ColorType::Indexed).then(|| vec![1, 2, 3, 7, 8, 9].into());
    info.exif_metadata = exif.map(Into::into);
    png::Encoder::with_info(&mut file, info)
        .unwrap()
        .write_header()
        .unwrap()
        .write_image_data(bytes)
        .unwrap();
    file
}

pub fn exif(orientation: u8) -> Vec<u8> {
    [b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[orientation, 0, 0, 0, 0, 0, 0, 0][..]].concat()
}

/// Two flat grey blocks side by side, of 128 and 228, which EXIF says to turn clockwise.
pub fn jpeg() -> Vec<u8> {
    let segment = |marker, body: &[u8]| [&[0xff, marker, 0, body.len() as u8 + 2], body].concat();
    [
        vec![0xff, 0xd8],
        segment(0xe1, b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"),
        segment(0xdb, &[&[0], &[8; 64][..]].concat()),
        segment(0xc0, &[8, 0, 8, 0, 16, 1, 1, 0x11, 0]),
        // The code 0 is no change, and 10 a change of 7 bits. In the second table, 0 ends a block.
        segment(0xc4, &[&[0, 1, 1], &[0; 14][..], &[0, 7]].concat()),
        segment(0xc4, &[&[0x10, 1], &[0; 15][..], &[0]].concat()),
        segment(0xda, &[1, 1, 0, 0, 63, 0]),
        vec![0b0010_1100, 0b1000_1111, 0xff, 0xd9],
    ]
    .concat()
}

/// A chunk of odd length comes before the samples.
pub fn wav(code: u16, channels: u16, rate: u16, bits: u16, samples: &[u8]) -> Vec<u8> {
    let format = [code, channels, rate, 0, 0, 0, channels * bits / 8, bits];
    let length = (samples.len() as u32).to_le_bytes();
    let start = b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0";
    [start, bytemuck::cast_slice(&format), b"LIST\x01\0\0\0a\0data", &length, samples].concat()
}

pub fn one_of_each_kind() -> [Vec<u8>; 6] {
    let array = floats("(2, 1, 3)", &[1.0; 6]);
    [
        zip_of(&[("x.npy", &array)], DEFLATED),
        array,
        npy("<U1", "(2,)", b"a\0\0\0b\0\0\0"),
        png([2, 2], png::ColorType::Rgb, 8, &[9; 12], Some(exif(6))),
        jpeg(),
        wav(1, 2, 8000, 16, &[1; 16]),
    ]
}
