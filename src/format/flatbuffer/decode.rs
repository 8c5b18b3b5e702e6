//! Decodes any table of either format into a record.

use super::reader::{Reader, TableRef};
use super::width;
use crate::format::error::ReadError;
use crate::schema::{Field, Kind, Record, Scalar, Schema, Table, Text, Unknown, Value};

type Result<T> = std::result::Result<T, ReadError>;

impl Reader<'_> {
    /// The record that the offset stored at `at` points to, with all that it holds.
    pub fn record(&mut self, at: u64, table: &'static Table) -> Result<Record> {
        let at = self.table(at)?;
        self.record_without(at, table, &[])
    }

    /// A record but for the fields in `skipped`, which the caller walks with `each`.
    pub fn record_without(
        &mut self,
        at: TableRef,
        table: &'static Table,
        skipped: &[&str],
    ) -> Result<Record> {
        let mut record = Record::with_capacity(table, at.min_values());
        let mut next_slot = 0;
        for field in &table.fields {
            let is_union = matches!(field.kind, Kind::Union(_));
            let first_slot = field.slot - u16::from(is_union);
            if first_slot >= at.slots {
                break;
            }
            if next_slot < first_slot {
                self.note_unknown(at, next_slot..first_slot, &mut record)?;
            }
            next_slot = field.slot + 1;
            if at.may_hold(first_slot) && !skipped.contains(&field.name) {
                self.fill(at, field, &mut record).map_err(|error| error.within(field.name))?;
            }
        }
        self.note_unknown(at, next_slot..at.slots, &mut record)?;
        Ok(record)
    }

    /// How many tables a vector field claims to hold. If it cannot be read, `each` will say why.
    pub fn count(&mut self, at: TableRef, parent: &Table, name: &str) -> usize {
        let elements = parent.field(name).and_then(|field| self.elements(at, field.slot).ok());
        elements.map_or(0, |elements| elements.size_hint().0)
    }

    /// Maps the tables in a vector field one at a time, so that their records never pile up.
    pub fn each<T>(
        &mut self,
        at: TableRef,
        parent: &'static Table,
        name: &str,
        mut map: impl FnMut(&mut Self, TableRef, &'static Table) -> Result<T>,
    ) -> Result<Vec<T>> {
        let Some(&Field { slot, kind: Kind::Tables(table), .. }) = parent.field(name) else {
            panic!("{} has no tables called {name}", parent.name)
        };
        let table = child(parent, table);
        let elements = self.elements(at, slot).map_err(|error| error.within(name))?;
        // The count comes from the file and may be false, so only a bounded amount is reserved.
        let mut items = Vec::with_capacity(elements.size_hint().0.min(1 << 16));
        for (index, element) in elements.enumerate() {
            let item = self
                .spend(size_of::<T>() as u64)
                .and_then(|()| self.table(element))
                .and_then(|at| map(self, at, table));
            items.push(item.map_err(|error| error.in_item(name, index))?);
        }
        Ok(items)
    }

    /// The table that a field of `parent` holds. `tag` chooses a union's member.
    fn member(&mut self, parent: &Table, field: &'static Field, tag: u8) -> Option<&'static Table> {
        if let Some(known) = self.children.iter().find(|known| std::ptr::eq(known.0, field) && known.1 == tag)
        {
            return known.2;
        }
        let schema = Schema::of(parent.format);
        let name = match field.kind {
            Kind::Union(union) => schema.enumeration(union).and_then(|tags| tags.name(tag.into())),
            Kind::Table(name) => Some(name),
            _ => None,
        };
        let member = name.and_then(|name| schema.table(name));
        self.children.push((field, tag, member));
        member
    }

    fn note_unknown(&mut self, at: TableRef, slots: std::ops::Range<u16>, record: &mut Record) -> Result<()> {
        for slot in slots {
            if self.field(at, slot)?.is_some() {
                self.spend(128)?;
                record.unknown.push(Unknown::Slot(slot));
            }
        }
        Ok(())
    }

    fn fill(&mut self, table: TableRef, field: &'static Field, record: &mut Record) -> Result<()> {
        let value = match (field.kind, self.field(table, field.slot)?) {
            (Kind::Union(_), at) => {
                let Some(tag) = self.field(table, field.slot - 1)? else { return Ok(()) };
                let [tag] = self.array(tag)?;
                match (at, self.member(record.table, field, tag)) {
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
                Value::Int(integer(scalar, self.bytes(at, width(scalar) as u64)?))
            }
            (Kind::Vector(scalar) | Kind::Enums(scalar, _), Some(at)) => self.numbers(at, scalar)?,
            (Kind::Text, Some(at)) => Value::Text(self.text(at)?),
            (Kind::Texts, Some(_)) => {
                let mut texts = Vec::new();
                for at in self.elements(table, field.slot)? {
                    self.spend(40)?;
                    texts.push(self.text(at)?);
                }
                Value::Texts(texts)
            }
            (Kind::Bytes, Some(at)) => {
                let (start, len) = self.vector(at, 1)?;
                Value::Bytes(self.range(start, len)?)
            }
            (Kind::Table(_), Some(at)) => {
                let member = self.member(record.table, field, 0).expect("a table that our schema refers to");
                Value::Record(Box::new(self.record(at, member)?))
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

    fn text(&mut self, at: u64) -> Result<Text> {
        let (start, len) = self.vector(at, 1)?;
        self.spend_on(start, len, len)?;
        // The closing NUL is part of the string's storage.
        Ok(self.bytes(start, len + 1)?[..len as usize].into())
    }

    fn numbers(&mut self, at: u64, scalar: Scalar) -> Result<Value> {
        let width = width(scalar);
        let (start, count) = self.vector(at, width)?;
        self.spend_on(start, count * width as u64, count * 8)?;
        let numbers =
            self.bytes(start, count * width as u64)?.chunks_exact(width).map(|bytes| integer(scalar, bytes));
        Ok(match scalar {
            Scalar::F32 => Value::Floats(numbers.map(|bits| f32::from_bits(bits as u32)).collect()),
            _ => Value::Ints(numbers.collect()),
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
