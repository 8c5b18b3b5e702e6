//! NumPy's `.npy` format: magic, a version, the length of a Python literal, that literal, and the values.

use std::rc::Rc;

use super::input::sizes_text;
use super::{Result, Unusable, unusable};
use crate::data::Data;
use crate::graph::MAX_RANK;
use crate::schema::DType;
use crate::tensor::{Array, element_count};

pub const MAGIC: &[u8] = b"\x93NUMPY";
pub const MAX_HEADER_BYTES: usize = 64 << 10;

/// NumPy's letter for each type that it has. The width follows from the type.
pub const TYPES: [(char, DType); 14] = {
    use DType::*;
    [
        ('b', Bool),
        ('i', I8),
        ('i', I16),
        ('i', I32),
        ('i', I64),
        ('u', U8),
        ('u', U16),
        ('u', U32),
        ('u', U64),
        ('f', F16),
        ('f', F32),
        ('f', F64),
        ('c', Complex64),
        ('c', Complex128),
    ]
};

/// Version 1.0, padded to align the values.
pub fn header(letter: char, width: u64, shape: &[u64]) -> Vec<u8> {
    const PREFIX: usize = 10;
    let order = if width == 1 || letter == 'S' { '|' } else { '<' };
    let mut text = format!("{{'descr': '{order}{letter}{width}', 'fortran_order': False, 'shape': (");
    shape.iter().for_each(|size| text += &format!("{size},"));
    text += ")}";
    let length = (PREFIX + text.len() + 1).next_multiple_of(64);
    let mut bytes = [MAGIC, &[1, 0], &((length - PREFIX) as u16).to_le_bytes(), text.as_bytes()].concat();
    bytes.resize(length - 1, b' ');
    bytes.push(b'\n');
    bytes
}

struct Header {
    dtype: DType,
    is_unicode: bool,
    /// The bytes of one element.
    width: usize,
    is_big_endian: bool,
    is_fortran: bool,
    shape: Vec<usize>,
}

/// The type and shape that a file states, and the length that it then has.
pub(super) fn form(head: &[u8]) -> Result<(DType, Vec<usize>, u64)> {
    let (header, start, length) = Header::read(head)?;
    Ok((header.dtype, header.shape, start + length))
}

pub(super) fn read(file: &Data, notes: &mut Vec<String>) -> Result<Array> {
    let Contents { header, body } = Contents::open(file)?;
    let described = format!("{} {}", header.dtype, sizes_text(&header.shape));
    let order = if header.is_big_endian { ", big-endian" } else { "" };
    notes.push(format!(
        "Read {described}{order}{}.",
        if header.is_fortran { ", in Fortran order" } else { "" }
    ));
    header.array(&body)
}

/// A file whose header has been read, and whose values may stay where they are. Errors do not name the file.
pub struct Contents {
    header: Header,
    body: Data,
}

impl Contents {
    pub fn of(file: &Data) -> Result<Contents, String> {
        Contents::open(file).map_err(|cause| cause.0)
    }

    fn open(file: &Data) -> Result<Contents> {
        let (header, start, needed) = Header::read(&file.read_up_to(0, MAX_HEADER_BYTES)?)?;
        let Some(body) = file.slice(start, needed) else {
            let (dtype, shape, found) = (header.dtype, sizes_text(&header.shape), file.len() - start);
            return unusable(format!(
                "The file is cut short: {dtype} {shape} takes {needed} bytes, and it has {found}."
            ));
        };
        Ok(Contents { header, body })
    }

    pub fn dtype(&self) -> DType {
        self.header.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    /// The values' bytes, if a model would store the same.
    pub fn as_stored(&self) -> Option<Data> {
        let Header { dtype, is_big_endian, is_fortran, .. } = self.header;
        (!is_big_endian && !is_fortran && ![DType::String, DType::Bool].contains(&dtype))
            .then(|| self.body.clone())
    }

    pub fn read(&self) -> Result<Array, String> {
        self.header.array(&self.body).map_err(|cause| cause.0)
    }
}

fn damaged() -> Unusable {
    Unusable("The file is damaged: its .npy header makes no sense.".into())
}

impl Header {
    /// Also gives the offset and the length of the values.
    fn read(head: &[u8]) -> Result<(Header, u64, u64)> {
        let (start, length): (usize, _) = match head.strip_prefix(MAGIC) {
            Some(&[1, _, a, b, ..]) => (10, u16::from_le_bytes([a, b]) as usize),
            Some(&[2 | 3, _, a, b, c, d, ..]) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
            Some([version @ 4..=255, ..]) => {
                return unusable(format!("The file is of .npy version {version}, not 1 to 3."));
            }
            Some(_) => return Err(damaged()),
            None => return unusable("The file is no NumPy array."),
        };
        let text = head[start..].get(..length).ok_or_else(damaged)?;
        let header = Header::parse(&String::from_utf8_lossy(text))?;
        let needed = element_count(&header.shape)? as u64 * header.width as u64;
        Ok((header, (start + length) as u64, needed))
    }

    fn parse(text: &str) -> Result<Header> {
        let text: String =
            text.chars().filter(|c| !c.is_whitespace()).map(|c| if c == '"' { '\'' } else { c }).collect();
        let value = |key: &str| Some(text.split_once(&format!("'{key}':"))?.1);
        let between =
            |key, open: char, close: char| Some(value(key)?.strip_prefix(open)?.split_once(close)?.0);
        if between("descr", '[', ']').is_some() {
            return unusable("The file holds records with named fields. Save one field as a plain array.");
        }
        let descr = between("descr", '\'', '\'').ok_or_else(damaged)?;
        let mut code = descr.trim_start_matches(['<', '>', '|', '=']).chars();
        let (letter, count) = (code.next(), code.as_str().parse::<u16>().ok().map(usize::from));
        let known = TYPES.iter().find(|(own, dtype)| Some(*own) == letter && dtype.width() == count);
        let (dtype, width) = match (letter, count, known) {
            (_, Some(count), Some(&(_, dtype))) => (dtype, count),
            (Some('S'), Some(count @ 1..), _) => (DType::String, count),
            (Some('U'), Some(count @ 1..), _) => (DType::String, 4 * count),
            (Some('O'), ..) => return unusable("The file holds pickled Python objects. Save a plain array."),
            _ => return unusable(format!("The file holds NumPy's type {descr:?}, which no tensor has.")),
        };
        let sizes = between("shape", '(', ')').ok_or_else(damaged)?.split_terminator(',');
        // Python 2 ended a long integer with L.
        let shape: Option<Vec<_>> = sizes.map(|size| size.trim_end_matches('L').parse().ok()).collect();
        Ok(Header {
            dtype,
            is_unicode: letter == Some('U'),
            width,
            is_big_endian: descr.starts_with('>'),
            is_fortran: value("fortran_order").ok_or_else(damaged)?.starts_with("True"),
            shape: shape.filter(|shape| shape.len() <= MAX_RANK).ok_or_else(damaged)?,
        })
    }

    fn array(&self, body: &Data) -> Result<Array> {
        // Strings are moved as rows of bytes, along one more axis.
        let (mut shape, mut order) = (self.shape.clone(), Vec::from_iter(0..self.shape.len()));
        if self.is_fortran {
            shape.reverse();
            order.reverse();
        }
        let (held_as, scalar_width) = match self.dtype {
            DType::String => (DType::U8, if self.is_unicode { 4 } else { 1 }),
            DType::Complex64 | DType::Complex128 => (self.dtype, self.width / 2),
            _ => (self.dtype, self.width),
        };
        if self.dtype == DType::String {
            order.push(shape.len());
            shape.push(self.width);
        }
        let mut array = Array::zeroed(held_as, &shape)?;
        body.read_at(0, array.bytes_mut())?;
        if self.is_big_endian {
            array.bytes_mut().chunks_exact_mut(scalar_width).for_each(<[u8]>::reverse);
        }
        if self.is_fortran {
            array = array.permuted(&order)?;
        }
        match self.dtype {
            DType::Bool => array.bytes_mut().iter_mut().for_each(|byte| *byte = (*byte).min(1)),
            DType::String => {
                let strings = array.bytes().chunks_exact(self.width).map(|padded| self.string(padded));
                array = Array::of_strings(&self.shape, strings.collect())?;
            }
            _ => {}
        }
        Ok(array)
    }

    fn string(&self, padded: &[u8]) -> Rc<[u8]> {
        let letter = |&code| char::from_u32(u32::from_le_bytes(code)).unwrap_or(char::REPLACEMENT_CHARACTER);
        let bytes = match self.is_unicode {
            true => padded.as_chunks().0.iter().map(letter).collect::<String>().into_bytes(),
            false => padded.to_vec(),
        };
        bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)].into()
    }
}
