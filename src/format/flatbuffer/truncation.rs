//! How much of a FlatBuffer is missing. Decoding stops at the first table that is cut off, which is seldom the last.

use super::reader::{Reader, TableRef};
use super::width;
use crate::data::Data;
use crate::format::error::ReadError;
use crate::format::storage::{BUFFER, CUSTOM_OPTIONS};
use crate::schema::{Field, Kind, Schema, Table};

/// How far past the end of `file` the furthest thing that it refers to lies.
pub fn missing_bytes(file: &Data, root: &'static Table) -> u64 {
    let mut reader = Reader::new(file);
    visit(&mut reader, 0, root).ok();
    reader.extent().saturating_sub(file.len())
}

/// The reader notes every range that is asked for, so an error only needs to end its own branch. No table can
/// contain one of its own type, so the recursion is bounded.
fn visit(reader: &mut Reader, offset_at: u64, table: &'static Table) -> Result<(), ReadError> {
    let at = reader.table(offset_at)?;
    for field in &table.fields {
        visit_field(reader, at, table, field).ok();
    }
    for storage in [BUFFER, CUSTOM_OPTIONS] {
        let mut number = |name| {
            let at = reader.field(at, table.field(name)?.slot).ok()??;
            reader.array(at).ok().map(u64::from_le_bytes)
        };
        if let (Some(offset @ 2..), Some(size)) = (number(storage.offset), number(storage.size)) {
            reader.range(offset, size)?;
        }
    }
    Ok(())
}

fn visit_field(reader: &mut Reader, at: TableRef, table: &Table, field: &Field) -> Result<(), ReadError> {
    let Some(value) = reader.field(at, field.slot)? else { return Ok(()) };
    let child = |name| Schema::of(table.format).table(name);
    match field.kind {
        Kind::Vector(scalar) | Kind::Enums(scalar, _) => _ = reader.vector(value, width(scalar))?,
        Kind::Bytes | Kind::Text => _ = reader.vector(value, 1)?,
        Kind::Texts => _ = reader.vector(value, 4)?,
        Kind::Union(_) => _ = reader.table(value)?,
        Kind::Table(name) => child(name).map_or(Ok(()), |child| visit(reader, value, child))?,
        Kind::Tables(name) => {
            for (element, child) in reader.elements(at, field.slot)?.zip(child(name).iter().cycle()) {
                // Tables may share a vector, so the budget must end the walk.
                reader.spend(16)?;
                visit(reader, element, child).ok();
            }
        }
        Kind::Scalar(_) | Kind::Enum(..) => {}
    }
    Ok(())
}
