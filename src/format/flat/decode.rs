//! Any table of either format, as a record.

use super::reader::{Reader, TableAt};
use super::width;
use crate::format::error::ReadError;
use crate::schema::{Field, Kind, Record, Scalar, Schema, Table, Unknown, Value};

type Result<T> = std::result::Result<T, ReadError>;

impl Reader<'_> {
    /// The record that the offset stored at `at` points to, with all that it holds.
    pub fn record(&mut self, at: u64, table: &'static Table) -> Result<Record> {
        let at = self.table(at)?;
        self.record_without(at, table, &[])
    }

    /// A record but for the fields in `skipped`, which the caller walks with `each`.
    pub fn record_without(&mut self, at: TableAt, table: &'static Table, skipped: &[&str]) -> Result<Record> {
        let mut record = Record::new(table);
        let mut next_slot = 0;
        for field in &table.fields {
            let is_union = matches!(field.kind, Kind::Union(_));
            let first_slot = field.slot - u16::from(is_union);
            if first_slot >= at.slots {
                break;
            }
            self.note_unknown(at, next_slot..first_slot, &mut record)?;
            next_slot = field.slot + 1;
            if !skipped.contains(&field.name) {
                self.fill(at, field, &mut record).map_err(|error| error.within(field.name))?;
            }
        }
        self.note_unknown(at, next_slot..at.slots, &mut record)?;
        Ok(record)
    }

    /// Maps the tables in a vector field one at a time, so that their records never pile up.
    pub fn each<T>(
        &mut self,
        at: TableAt,
        parent: &'static Table,
        name: &str,
        mut map: impl FnMut(&mut Self, TableAt, &'static Table) -> Result<T>,
    ) -> Result<Vec<T>> {
        let Some(&Field { slot, kind: Kind::Tables(table), .. }) = parent.field(name) else {
            panic!("{} has no tables called {name}", parent.name)
        };
        let table = child(parent, table);
        let elements = self.elements(at, slot).map_err(|error| error.within(name))?;
        let items = elements.enumerate().map(|(index, element)| {
            let item = self
                .spend(size_of::<T>() as u64)
                .and_then(|()| self.table(element))
                .and_then(|at| map(self, at, table));
            item.map_err(|error| error.in_item(name, index))
        });
        items.collect()
    }

    fn note_unknown(&mut self, at: TableAt, slots: std::ops::Range<u16>, record: &mut Record) -> Result<()> {
        for slot in slots {
            if self.field(at, slot)?.is_some() {
                self.spend(128)?;
                record.unknown.push(Unknown::Slot(slot));
            }
        }
        Ok(())
    }

    fn fill(&mut self, table: TableAt, field: &'static Field, record: &mut Record) -> Result<()> {
        let value = match (field.kind, self.field(table, field.slot)?) {
            (Kind::Union(union), at) => {
                let Some(tag) = self.field(table, field.slot - 1)? else { return Ok(()) };
                let [tag] = self.array(tag)?;
                let schema = Schema::of(record.table.format);
                let member = schema.enumeration(union).and_then(|tags| schema.table(tags.name(tag.into())?));
                match (at, member) {
                    _ if tag == 0 => return Ok(()),
                    // A tag without its table is legal, and is kept as a number.
                    (None, _) => Value::Int(tag.into()),
                    (Some(at), Some(member)) => Value::Record(Box::new(self.record(at, member)?)),
                    (Some(_), None) => {
                        record.unknown.push(Unknown::UnionMember { field: field.name, tag });
                        return Ok(());
                    }
                }
            }
            (_, None) => return Ok(()),
            (Kind::Scalar(Scalar::F32), Some(at)) => Value::Float(f32::from_le_bytes(self.array(at)?)),
            (Kind::Scalar(scalar) | Kind::Enum(scalar, _), Some(at)) => {
                Value::Int(self.with_bytes(at, width(scalar) as u64, |bytes| integer(scalar, bytes))?)
            }
            (Kind::Vector(scalar), Some(at)) => self.numbers(at, scalar)?,
            (Kind::Text, Some(at)) => {
                let (start, len) = self.vector(at, 1)?;
                self.spend(len)?;
                // The closing NUL is part of the string's storage.
                self.with_bytes(start, len + 1, |bytes| Value::Text(bytes[..len as usize].into()))?
            }
            (Kind::Bytes, Some(at)) => {
                let (start, len) = self.vector(at, 1)?;
                Value::Bytes(self.range(start, len)?)
            }
            (Kind::Table(name), Some(at)) => {
                Value::Record(Box::new(self.record(at, child(record.table, name))?))
            }
            (Kind::Tables(name), Some(_)) => {
                let member = child(record.table, name);
                let records = self
                    .elements(table, field.slot)?
                    .enumerate()
                    .map(|(index, at)| self.record(at, member).map_err(|error| error.in_item("", index)));
                Value::Records(records.collect::<Result<_>>()?)
            }
        };
        self.spend(40)?;
        record.push(field, value);
        Ok(())
    }

    fn numbers(&mut self, at: u64, scalar: Scalar) -> Result<Value> {
        let width = width(scalar);
        let (start, count) = self.vector(at, width)?;
        self.spend(count * 8)?;
        self.with_bytes(start, count * width as u64, |bytes| {
            let numbers = bytes.chunks_exact(width).map(|bytes| integer(scalar, bytes));
            match scalar {
                Scalar::F32 => Value::Floats(numbers.map(|bits| f32::from_bits(bits as u32)).collect()),
                _ => Value::Ints(numbers.collect()),
            }
        })
    }
}

fn child(parent: &Table, name: &str) -> &'static Table {
    Schema::of(parent.format).table(name).expect("a table that our schema refers to")
}

#[inline]
fn integer(scalar: Scalar, bytes: &[u8]) -> i64 {
    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | i64::from(byte));
    match scalar {
        Scalar::I8 => (bits as i8).into(),
        Scalar::I16 => (bits as i16).into(),
        Scalar::I32 => (bits as i32).into(),
        _ => bits,
    }
}
