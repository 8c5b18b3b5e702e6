//! Writes arrays into NumPy's `.npz`, a zip of `.npy` files, one at a time.

use std::borrow::Cow;
use std::io::{self, Write};

use rawzip::ZipArchiveWriter;

use super::npy;
use crate::schema::DType;
use crate::tensor::{Array, Evaluated};

pub struct NpzWriter<'a>(ZipArchiveWriter<&'a mut dyn Write>);

impl<'a> NpzWriter<'a> {
    pub fn new(out: &'a mut dyn Write) -> NpzWriter<'a> {
        NpzWriter(ZipArchiveWriter::new(out))
    }

    pub fn add(&mut self, name: &str, array: &Array) -> io::Result<()> {
        let (letter, width, body) = encoded(array).map_err(io::Error::other)?;
        let shape: Vec<_> = array.shape().iter().map(|&size| size as u64).collect();
        let name = format!("{name}.npy");
        let (mut entry, config) = self.0.new_file(name.as_str()).start().map_err(io_error)?;
        let mut writer = config.wrap(&mut entry);
        writer.write_all(&npy::header(letter, width as u64, &shape))?;
        writer.write_all(&body)?;
        let (_, written) = writer.finish().map_err(io_error)?;
        entry.finish(written).map(drop).map_err(io_error)
    }

    pub fn finish(self) -> io::Result<()> {
        self.0.finish().map_err(io_error)?.flush()
    }
}

fn io_error(cause: rawzip::Error) -> io::Error {
    match cause.into_kind() {
        rawzip::ErrorKind::IO(cause) => cause,
        other => io::Error::other(other.to_string()),
    }
}

/// NumPy's letter, the width of an element, and the elements. A type that NumPy lacks goes into a wider one.
fn encoded(array: &Array) -> Evaluated<(char, usize, Cow<'_, [u8]>)> {
    if let Some(strings) = array.strings() {
        let width = strings.iter().map(|string| string.len()).fold(1, usize::max);
        let padded =
            strings.iter().flat_map(|string| string.iter().copied().chain(std::iter::repeat(0)).take(width));
        return Ok(('S', width, padded.collect()));
    }
    let letter = match array.dtype() {
        DType::I4 | DType::Other("INT2") | DType::Resource => Some('i'),
        DType::U4 => Some('u'),
        dtype => npy::TYPES.iter().find(|known| known.1 == dtype).map(|known| known.0),
    };
    Ok(match letter {
        Some(letter) => (letter, array.element_width()?, array.bytes().into()),
        None => ('f', 4, bytemuck::cast_slice(&array.floats()?).to_vec().into()),
    })
}
