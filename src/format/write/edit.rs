//! Changing records, and noticing whether that changed anything.

use crate::schema::{Format, Record, Schema, Text, Value};

pub fn new_record(format: Format, table: &str) -> Record {
    Record::new(Schema::of(format).table(table).expect("a table that both formats have"))
}

pub fn records_mut<'a>(record: &'a mut Record, name: &str) -> &'a mut [Record] {
    match record.get_mut(name) {
        Some(Value::Records(records)) => records,
        _ => &mut [],
    }
}

pub fn record_mut<'a>(record: &'a mut Record, name: &str) -> Option<&'a mut Record> {
    match record.get_mut(name) {
        Some(Value::Record(inner)) => Some(inner),
        _ => None,
    }
}

/// Leaves an empty vector where there was one, and none where there was none.
pub fn take_records(record: &mut Record, name: &str) -> Vec<Record> {
    match record.get_mut(name) {
        Some(Value::Records(records)) => std::mem::take(records),
        _ => Vec::new(),
    }
}

pub fn put_records(record: &mut Record, name: &str, records: Vec<Record>) {
    if !records.is_empty() {
        record.set(name, Value::Records(records));
    }
}

/// The `name` records of every subgraph.
pub fn in_subgraphs<'a>(root: &'a mut Record, name: &'a str) -> impl Iterator<Item = &'a mut Record> {
    records_mut(root, "subgraphs").iter_mut().flat_map(move |subgraph| records_mut(subgraph, name))
}

// Each `put_` sets a field only if it reads differently, and returns whether it did.

pub fn put_int(record: &mut Record, name: &str, value: i64) -> bool {
    (record.int(name) != value).then(|| record.set(name, value)).is_some()
}

pub fn put_ints(record: &mut Record, name: &str, values: impl IntoIterator<Item = impl Into<i64>>) -> bool {
    let values: Vec<i64> = values.into_iter().map(Into::into).collect();
    (record.ints(name) != values).then(|| record.set(name, Value::Ints(values))).is_some()
}

/// A signature that is no longer needed is left out, since onert takes an empty one for the shape of a scalar.
pub fn put_signature(record: &mut Record, sizes: &[i32]) -> bool {
    let is_changed = put_ints(record, "shape_signature", sizes.iter().copied());
    if is_changed && sizes.is_empty() {
        record.take("shape_signature");
    }
    is_changed
}

pub fn put_floats(record: &mut Record, name: &str, values: &[f32]) -> bool {
    let is_same = match record.get(name) {
        Some(Value::Floats(old)) => same_floats(old, values),
        _ => values.is_empty(),
    };
    (!is_same).then(|| record.set(name, Value::Floats(values.to_vec()))).is_some()
}

pub fn put_text(record: &mut Record, name: &str, text: &Text) -> bool {
    (record.text(name) != *text).then(|| record.set(name, Value::Text(text.clone()))).is_some()
}

pub fn put_record(record: &mut Record, name: &str, inner: Option<&Record>) -> bool {
    match (record.record(name), inner) {
        (None, None) => return false,
        (Some(old), Some(new)) if same(old, new) => return false,
        (_, Some(new)) => record.set(name, Value::Record(Box::new(new.clone()))),
        (_, None) => drop(record.take(name)),
    }
    true
}

/// Unlike `==`, this holds for a copy of a record with a NaN or an unknown field in it.
pub fn same(a: &Record, b: &Record) -> bool {
    let same_value = |a: &Value, b: &Value| match (a, b) {
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Floats(a), Value::Floats(b)) => same_floats(a, b),
        (Value::Record(a), Value::Record(b)) => same(a, b),
        (Value::Records(a), Value::Records(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        _ => a == b,
    };
    a.table.name == b.table.name
        && a.unknown == b.unknown
        && a.non_default().count() == b.non_default().count()
        && a.non_default().zip(b.non_default()).all(|(a, b)| a.0.name == b.0.name && same_value(a.1, b.1))
}

fn same_floats(a: &[f32], b: &[f32]) -> bool {
    a.iter().map(|number| number.to_bits()).eq(b.iter().map(|number| number.to_bits()))
}

/// For each item that is kept, its index once the others are gone.
pub fn compact(kept: impl IntoIterator<Item = bool>) -> Vec<Option<u32>> {
    let mut next = 0..;
    kept.into_iter().map(|is_kept| if is_kept { next.next() } else { None }).collect()
}

pub fn look_up(indices: &[Option<u32>], old: i64) -> Option<i64> {
    indices.get(usize::try_from(old).ok()?)?.map(i64::from)
}
