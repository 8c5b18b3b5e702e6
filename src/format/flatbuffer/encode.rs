//! Encodes any record as a FlatBuffer. Long byte vectors bypass the builder: they are laid after its output, and
//! the offsets to them are filled in afterwards.

use std::cmp::Reverse;
use std::collections::HashMap;

use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset, field_index_to_field_offset};

use super::{ALIGNMENT, Parts, width};
use crate::data::Data;
use crate::format::error::WriteError;
use crate::schema::{Field, Kind, Record, Scalar, Schema, Text, Value};

type Result<T> = std::result::Result<T, WriteError>;
type Offset = WIPOffset<UnionWIPOffset>;

const MAX_COPIED: u64 = 1024;
/// The builder doubles its memory as it grows, and panics past 2 GB.
const MAX_BUILT: usize = 1 << 30;

/// The caller must check that the result is below 2 GB, since its offsets are invalid otherwise.
pub fn encode(root: &Record, identifier: &str) -> Result<Parts> {
    let mut encoder = Encoder { builder: FlatBufferBuilder::new(), deferred: Vec::new() };
    let root = encoder.record(root)?;
    // The builder aligns from the end, so the whole must be aligned too, with its 8-byte header.
    encoder.pad_for(8);
    encoder.builder.finish(root, Some(identifier));
    let (mut built, start) = encoder.builder.collapse();
    built.drain(..start);
    let mut vectors = Parts::after(built.len() as u64);
    let mut starts = HashMap::new();
    for (from_end, data) in &encoder.deferred {
        let prefix = (data.len() as u32).to_le_bytes();
        let start = *starts
            .entry(data.identity())
            .or_insert_with(|| vectors.push_aligned(&prefix, data.clone(), ALIGNMENT));
        let at = built.len() - from_end;
        built[at..at + 4].copy_from_slice(&((start - 4 - at as u64) as u32).to_le_bytes());
    }
    let mut parts = Parts::default();
    parts.push(built.into());
    parts.append(vectors);
    Ok(parts)
}

struct Encoder {
    builder: FlatBufferBuilder<'static>,
    /// Each long vector, and how far from the builder's end the offset to it lies.
    deferred: Vec<(usize, Data)>,
}

/// A field's value as it is stored in the table itself.
enum Inline<'a> {
    Bits(u64, usize),
    Offset(Offset),
    Deferred(&'a Data),
}

impl Encoder {
    fn record(&mut self, record: &Record) -> Result<Offset> {
        self.make_room(0)?;
        let mut slots = Vec::new();
        // The bytes do not depend on the order in which fields were set.
        let mut values: Vec<_> = record.values().collect();
        values.sort_by_key(|(field, _)| field.slot);
        for (field, value) in values {
            if let Kind::Union(union) = field.kind {
                slots.push((field.slot - 1, Inline::Bits(tag(record, union, value)? as u64, 1)));
                if matches!(value, Value::Int(_)) {
                    continue;
                }
            }
            slots.push((field.slot, self.value(record, field, value)?));
        }
        // Widest first wastes no padding, and a fixed order lets tables share their vtables.
        slots.sort_by_key(|(slot, inline)| match inline {
            Inline::Bits(_, width) => (Reverse(*width), *slot),
            _ => (Reverse(4), *slot),
        });
        let table = self.builder.start_table();
        for (slot, inline) in slots {
            let slot = field_index_to_field_offset(slot);
            match inline {
                Inline::Bits(bits, 1) => self.builder.push_slot_always(slot, bits as u8),
                Inline::Bits(bits, 2) => self.builder.push_slot_always(slot, bits as u16),
                Inline::Bits(bits, 4) => self.builder.push_slot_always(slot, bits as u32),
                Inline::Bits(bits, _) => self.builder.push_slot_always(slot, bits),
                Inline::Offset(offset) => self.builder.push_slot_always(slot, offset),
                Inline::Deferred(data) => {
                    self.builder.push_slot_always(slot, 0u32);
                    self.deferred.push((self.builder.unfinished_data().len(), data.clone()));
                }
            }
        }
        Ok(self.builder.end_table(table).as_union_value())
    }

    fn value<'a>(&mut self, record: &Record, field: &Field, value: &'a Value) -> Result<Inline<'a>> {
        let offset = match (field.kind, value) {
            (Kind::Scalar(Scalar::F32), Value::Float(number)) => {
                return Ok(Inline::Bits(number.to_bits().into(), 4));
            }
            (Kind::Scalar(scalar) | Kind::Enum(scalar, _), &Value::Int(number)) if fits(scalar, number) => {
                return Ok(Inline::Bits(number as u64, width(scalar)));
            }
            (Kind::Bytes, Value::Bytes(data)) if data.len() > MAX_COPIED => {
                return Ok(Inline::Deferred(data));
            }
            (Kind::Bytes, Value::Bytes(data)) => {
                let bytes = data.read()?;
                self.pad_for(bytes.len());
                self.builder.create_vector(&bytes).as_union_value()
            }
            (Kind::Text, Value::Text(text)) => {
                self.make_room(text.as_bytes().len())?;
                self.builder.create_byte_string(text.as_bytes()).as_union_value()
            }
            (Kind::Texts, Value::Texts(texts)) => {
                self.make_room(texts.iter().map(|text| text.as_bytes().len() + 12).sum())?;
                let string = |text: &Text| self.builder.create_byte_string(text.as_bytes()).as_union_value();
                let offsets: Vec<_> = texts.iter().map(string).collect();
                self.builder.create_vector(&offsets).as_union_value()
            }
            (Kind::Vector(Scalar::F32), Value::Floats(numbers)) => {
                self.make_room(numbers.len() * 4)?;
                self.builder.create_vector(numbers).as_union_value()
            }
            (Kind::Vector(scalar), Value::Ints(numbers))
                if numbers.iter().all(|&number| fits(scalar, number)) =>
            {
                self.integers(numbers, width(scalar))?
            }
            (Kind::Table(_) | Kind::Union(_), Value::Record(inner)) => self.record(inner)?,
            (Kind::Tables(_), Value::Records(records)) => {
                // The builder works backwards, so this leaves the first element first in the file.
                let mut offsets =
                    records.iter().rev().map(|inner| self.record(inner)).collect::<Result<Vec<_>>>()?;
                offsets.reverse();
                self.make_room(offsets.len() * 4)?;
                self.builder.create_vector(&offsets).as_union_value()
            }
            _ => {
                let (table, shown) = (record.table.name, record.show(field));
                return Err(WriteError::Refused(format!("{table}.{} cannot hold {shown}", field.name)));
            }
        };
        Ok(Inline::Offset(offset))
    }

    fn integers(&mut self, numbers: &[i64], width: usize) -> Result<Offset> {
        self.make_room(numbers.len() * width)?;
        let (builder, each) = (&mut self.builder, numbers.iter());
        Ok(match width {
            1 => builder.create_vector_from_iter(each.map(|&number| number as u8)).as_union_value(),
            2 => builder.create_vector_from_iter(each.map(|&number| number as u16)).as_union_value(),
            4 => builder.create_vector_from_iter(each.map(|&number| number as u32)).as_union_value(),
            _ => builder.create_vector(numbers).as_union_value(),
        })
    }

    /// Pads, so that the next `len` bytes start aligned.
    fn pad_for(&mut self, len: usize) {
        while !((self.builder.unfinished_data().len() + len) as u64).is_multiple_of(ALIGNMENT) {
            self.builder.push(0u8);
        }
    }

    fn make_room(&self, len: usize) -> Result<()> {
        if self.builder.unfinished_data().len().saturating_add(len) > MAX_BUILT - (1 << 20) {
            return Err(WriteError::Refused("its tables, without the weights, would take over 1 GB".into()));
        }
        Ok(())
    }
}

fn tag(record: &Record, union: &str, value: &Value) -> Result<i64> {
    let tags = Schema::of(record.table.format).enumeration(union);
    let tag = match value {
        Value::Record(member) => tags.and_then(|tags| tags.value(member.table.name)),
        Value::Int(tag) => Some(*tag),
        _ => None,
    };
    tag.ok_or_else(|| WriteError::Refused(format!("{union} cannot hold {value:?}")))
}

fn fits(scalar: Scalar, number: i64) -> bool {
    match scalar {
        Scalar::Bool | Scalar::U8 => u8::try_from(number).is_ok(),
        Scalar::I8 => i8::try_from(number).is_ok(),
        Scalar::I16 => i16::try_from(number).is_ok(),
        Scalar::U16 => u16::try_from(number).is_ok(),
        Scalar::I32 => i32::try_from(number).is_ok(),
        Scalar::U32 => u32::try_from(number).is_ok(),
        Scalar::I64 | Scalar::U64 => true,
        Scalar::F32 => false,
    }
}
