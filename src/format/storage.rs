//! Bytes that a table holds either as a vector or, by offset and size, after the FlatBuffer.

use super::error::ReadError;
use super::flatbuffer::Reader;
use crate::data::Data;
use crate::schema::{Record, Value};

const UNPLACED: i64 = -1;

/// The names of the fields for the vector, the offset and the size.
pub struct Storage {
    pub inside: &'static str,
    pub offset: &'static str,
    pub size: &'static str,
}

pub const BUFFER: Storage = Storage { inside: "data", offset: "offset", size: "size" };

pub const CUSTOM_OPTIONS: Storage = Storage {
    inside: "custom_options",
    offset: "large_custom_options_offset",
    size: "large_custom_options_size",
};

impl Storage {
    /// Whether the bytes lie after the FlatBuffer. Offset 1 is a placeholder that writers leave behind.
    pub fn is_after(&self, record: &Record) -> bool {
        record.int(self.offset) as u64 > 1 && self.inside(record).is_none()
    }

    /// The bytes, unless there are none.
    pub fn locate(&self, record: &Record, reader: &mut Reader) -> Result<Option<Data>, ReadError> {
        if !self.is_after(record) {
            return Ok(self.inside(record).cloned());
        }
        let data = reader.range(record.int(self.offset) as u64, record.int(self.size) as u64);
        Ok(Some(data.map_err(|error| error.within(self.inside))?).filter(|data| !data.is_empty()))
    }

    pub fn inside<'a>(&self, record: &'a Record) -> Option<&'a Data> {
        match record.get(self.inside) {
            Some(Value::Bytes(data)) if !data.is_empty() => Some(data),
            _ => None,
        }
    }

    /// Sets the bytes of a record that is being written. Until the file is laid out, they stay in the vector field,
    /// and a placeholder offset marks those that will go after the FlatBuffer.
    pub fn stage(&self, record: &mut Record, data: Option<Data>, goes_after: bool) {
        for name in [self.inside, self.offset, self.size] {
            record.take(name);
        }
        if let Some(data) = data {
            if goes_after {
                record.set(self.offset, UNPLACED);
                record.set(self.size, data.len() as i64);
            }
            record.set(self.inside, Value::Bytes(data));
        }
    }

    /// Whether `stage` marked the bytes to go after the FlatBuffer.
    pub fn goes_after(&self, record: &Record) -> bool {
        record.int(self.offset) == UNPLACED
    }
}
