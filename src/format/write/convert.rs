//! Moves records into the target format's tables, matching tables, fields and enum members by name.

use std::collections::BTreeSet;

use super::Result;
use crate::format::compression;
use crate::format::error::WriteError;
use crate::format::opcode::Opcode;
use crate::schema::{Field, Format, Kind, Record, Schema, Table, Value};

pub fn model_version(format: Format) -> i64 {
    match format {
        Format::Tflite => 3,
        Format::Circle => 0,
    }
}

/// Runs even if the format stays, since a rewrite may take its options from the other format's tables.
pub fn convert(root: &mut Record, target: Format) -> Result<()> {
    let mut converter = Converter { target, unsupported: BTreeSet::new() };
    if root.table.format != target {
        root.set("version", model_version(target));
        if target == Format::Circle
            && root.records("metadata").iter().any(|e| e.text("name") == compression::NAME)
        {
            converter.unsupported.insert(format!("tensors compressed by {}", compression::NAME));
        }
    }
    converter.record(root);
    for op in root.records("operator_codes").iter().map(|record| Opcode::of(record).op) {
        if op.name().is_some() && !op.exists_in(target) {
            converter.unsupported.insert(format!("operator {op}"));
            // A missing operator's options need no mention of their own.
            op.options_table().map(|table| converter.unsupported.remove(table.name));
        }
    }
    match converter.unsupported.is_empty() {
        true => Ok(()),
        false => Err(WriteError::TargetLacks(target, converter.unsupported)),
    }
}

struct Converter {
    target: Format,
    unsupported: BTreeSet<String>,
}

impl Converter {
    fn record(&mut self, record: &mut Record) {
        if record.table.format != self.target {
            let Some(table) = Schema::of(self.target).table(record.table.name) else {
                self.unsupported.insert(record.table.name.into());
                return;
            };
            *record = self.moved(record, table);
        }
        for (_, value) in record.values_mut() {
            match value {
                Value::Record(inner) => self.record(inner),
                Value::Records(records) => records.iter_mut().for_each(|inner| self.record(inner)),
                _ => {}
            }
        }
    }

    fn moved(&mut self, old: &mut Record, table: &'static Table) -> Record {
        let (mut new, source) = (Record::new(table), old.table);
        for (field, value) in old.values_mut() {
            match (table.field(field.name), std::mem::replace(value, Value::Int(0))) {
                (Some(counterpart), Value::Int(number)) => {
                    new.push(counterpart, self.number(source, field, number).into())
                }
                (Some(counterpart), value) => new.push(counterpart, value),
                (None, value) if is_default(field, &value) => {}
                (None, _) => drop(self.unsupported.insert(format!("{}.{}", table.name, field.name))),
            }
        }
        new
    }

    fn number(&mut self, table: &Table, field: &Field, number: i64) -> i64 {
        let (Kind::Enum(_, members) | Kind::Union(members)) = field.kind else { return number };
        let name = Schema::of(table.format).enumeration(members).and_then(|members| members.name(number));
        let counterpart = name.and_then(|name| Schema::of(self.target).enumeration(members)?.value(name));
        counterpart.unwrap_or_else(|| {
            let name = name.map_or_else(|| format!("UNKNOWN({number})"), Into::into);
            self.unsupported.insert(match members {
                "BuiltinOperator" => format!("operator {name}"),
                "TensorType" => format!("tensor type {name}"),
                _ => format!("{name} as {}.{}", table.name, field.name),
            });
            number
        })
    }
}

fn is_default(field: &Field, value: &Value) -> bool {
    match value {
        Value::Int(number) => *number == field.default,
        Value::Float(number) => number.to_bits() == 0,
        Value::Ints(numbers) => numbers.is_empty(),
        Value::Floats(numbers) => numbers.is_empty(),
        Value::Text(text) => text.is_empty(),
        Value::Texts(texts) => texts.is_empty(),
        Value::Bytes(data) => data.is_empty(),
        Value::Records(records) => records.is_empty(),
        Value::Record(_) => false,
    }
}
