//! PNG and JPEG files as upright pixels. The page leaves this to the browser.

use std::fmt::Display;

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{MAX_SIDE, ensure_within_limits};
use crate::data::{Data, Stream};
use crate::feed::{Pixels, Result, Unusable};

fn damaged(kind: &str, cause: impl Display) -> Unusable {
    let cause = cause.to_string();
    Unusable(format!("The {kind} is damaged or cut short: {}.", cause.trim_matches(['.', '"', '\n', ' '])))
}

pub fn png(file: &Data, notes: &mut Vec<String>) -> Result<Pixels> {
    let damaged = |cause| damaged("PNG", cause);
    let mut decoder = png::Decoder::new(Stream::buffered(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(damaged)?;
    let (width, height) = (header.width as usize, header.height as usize);
    ensure_within_limits("The picture", width, height)?;
    let depth = if header.bit_depth == png::BitDepth::Sixteen { ", and cut its 16 bits to 8" } else { "" };
    notes.push(format!("Read a PNG of {width}×{height}{depth}."));
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
    // EXIF data may follow the pixels, and damage there spoils none of them.
    reader.finish().ok();
    let (width, height, bytes) = (frame.width as usize, frame.height as usize, &bytes[..frame.buffer_size()]);
    let pixels = Pixels::from_channels(width, height, frame.color_type.samples(), bytes);
    Ok(upright(pixels, reader.info().exif_metadata.as_deref(), notes))
}

pub fn jpeg(file: &Data, notes: &mut Vec<String>) -> Result<Pixels> {
    let damaged = |cause| damaged("JPEG", cause);
    let options = DecoderOptions::default().set_max_width(MAX_SIDE).set_max_height(MAX_SIDE);
    let options = options.jpeg_set_out_colorspace(ColorSpace::RGB).set_strict_mode(false);
    let mut decoder = JpegDecoder::new_with_options(Stream::buffered(file), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    ensure_within_limits("The picture", width, height)?;
    notes.push(format!("Read a JPEG of {width}×{height}."));
    // Cameras leave harmless oddities in the headers, but what is missing from the pixels must not pass as grey.
    decoder.set_options(decoder.options().set_strict_mode(true));
    let bytes = decoder.decode().map_err(damaged)?;
    let pixels = Pixels::from_channels(width, height, (bytes.len() / (width * height)).max(1), &bytes);
    Ok(upright(pixels, decoder.exif().map(Vec::as_slice), notes))
}

fn upright(pixels: Pixels, exif: Option<&[u8]>, notes: &mut Vec<String>) -> Pixels {
    let Some(orientation @ 2..=8) = exif.and_then(orientation) else { return pixels };
    let (stored, is_turned) = (pixels.rgba.as_chunks::<4>().0, orientation >= 5);
    if stored.len() != pixels.width * pixels.height {
        return pixels;
    }
    let (width, height) =
        if is_turned { (pixels.height, pixels.width) } else { (pixels.width, pixels.height) };
    let mut rgba = Vec::with_capacity(pixels.rgba.len());
    for y in 0..height {
        for x in 0..width {
            let (column, row) = if is_turned { (y, x) } else { (x, y) };
            let column =
                if matches!(orientation, 2 | 3 | 7 | 8) { pixels.width - 1 - column } else { column };
            let row = if matches!(orientation, 3 | 4 | 6 | 7) { pixels.height - 1 - row } else { row };
            rgba.extend_from_slice(&stored[row * pixels.width + column]);
        }
    }
    notes.push(format!("Turned upright, as its EXIF orientation {orientation} says."));
    Pixels { width, height, rgba: rgba.into() }
}

/// EXIF data is a TIFF file, whose first directory has entries of 12 bytes: a tag, a type, a count and a value.
fn orientation(exif: &[u8]) -> Option<usize> {
    const ORIENTATION_TAG: usize = 0x112;
    let tiff = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
    let number = |at: usize, width: usize| {
        let (bytes, append) =
            (tiff.get(at..)?.get(..width)?.iter(), |sum, &byte| sum << 8 | usize::from(byte));
        Some(if tiff.starts_with(b"MM") { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    };
    let directory = number(4, 4)?;
    let mut entries = (0..number(directory, 2)?).map(|entry| directory + 2 + 12 * entry);
    number(entries.find(|&entry| number(entry, 2) == Some(ORIENTATION_TAG))? + 8, 2)
}
