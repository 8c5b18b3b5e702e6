//! Describes the fields and values of a record that are newer than our schemas.

use crate::schema::{Kind, Record, Schema, Unknown, Value};

/// Fields and union members that we cannot read, in `record` and below. A save would lose them.
pub fn unreadable(record: &Record, found: &mut Vec<String>) {
    visit(record, &mut |record| found.extend(unreadable_in(record)));
}

/// What is unreadable, and also enum values that have no name. Those survive a save as numbers.
pub fn unknown(record: &Record, found: &mut Vec<String>) {
    visit(record, &mut |record| {
        found.extend(unreadable_in(record));
        for (field, value) in record.values() {
            if let (Kind::Enum(_, members), &Value::Int(number)) = (field.kind, value)
                && number != 0
                && Schema::of(record.table.format)
                    .enumeration(members)
                    .is_some_and(|e| e.name(number).is_none())
            {
                found.push(format!("value {number} of {}.{}", record.table.name, field.name));
            }
        }
    });
}

fn unreadable_in(record: &Record) -> impl Iterator<Item = String> {
    record.unknown.iter().map(|unknown| match unknown {
        Unknown::Slot(slot) => format!("field {slot} of {}", record.table.name),
        Unknown::UnionMember { field, tag } => format!("type {tag} of {}.{field}", record.table.name),
    })
}

fn visit(record: &Record, see: &mut impl FnMut(&Record)) {
    see(record);
    for (_, value) in record.values() {
        match value {
            Value::Record(inner) => visit(inner, see),
            Value::Records(records) => records.iter().for_each(|inner| visit(inner, see)),
            _ => {}
        }
    }
}
