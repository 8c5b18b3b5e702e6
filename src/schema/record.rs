//! A decoded FlatBuffers table of either format, whose fields are reached by name.
//! An operator's options are read through the typed keys in `options.rs` instead.

use itertools::Itertools;

use super::{DType, Field, Kind, Schema, Table, Text};
use crate::data::Data;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// An integer, a bool or an enum. A `u64` keeps its bits.
    Int(i64),
    Float(f32),
    Ints(Vec<i64>),
    Floats(Vec<f32>),
    Text(Text),
    Texts(Vec<Text>),
    Bytes(Data),
    /// A table, or a union, whose tag follows from the record's table.
    Record(Box<Record>),
    Records(Vec<Record>),
}

/// Something in a file that is newer than our tables. It can be shown, but not saved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unknown {
    Slot(u16),
    UnionMember { field: &'static str, tag: u8 },
}

/// Reading a field that is absent gives its default, and one that the table lacks gives zero, as in LiteRT.
#[derive(Clone)]
pub struct Record {
    pub table: &'static Table,
    values: Vec<(&'static Field, Value)>,
    pub unknown: Vec<Unknown>,
}

impl Record {
    pub fn new(table: &'static Table) -> Record {
        Record::with_capacity(table, 0)
    }

    pub fn with_capacity(table: &'static Table, fields: usize) -> Record {
        Record { table, values: Vec::with_capacity(fields), unknown: Vec::new() }
    }

    /// The fields that are present.
    pub fn values(&self) -> impl Iterator<Item = (&'static Field, &Value)> {
        self.values.iter().map(|(field, value)| (*field, value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = (&'static Field, &mut Value)> {
        self.values.iter_mut().map(|(field, value)| (*field, value))
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.values_mut().find(|(field, _)| field.name == name).map(|(_, value)| value)
    }

    /// Adds a field that is not yet present.
    pub fn push(&mut self, field: &'static Field, value: Value) {
        self.values.push((field, value));
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.iter().find(|(field, _)| field.name == name).map(|(_, value)| value)
    }

    pub fn take(&mut self, name: &str) -> Option<Value> {
        let at = self.values.iter().position(|(field, _)| field.name == name)?;
        Some(self.values.remove(at).1)
    }

    /// # Panics
    /// If the table has no such field. Names come from our code, never from a file.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        let field = self.table.field(name).unwrap_or_else(|| panic!("{} has no {name}", self.table.name));
        self.take(name);
        self.values.push((field, value.into()));
    }

    /// Sets an enum field to the member called `member`.
    pub fn set_member(&mut self, name: &str, member: &str) {
        let value = self.enumeration(name).and_then(|members| members.value(member));
        self.set(name, value.unwrap_or_else(|| panic!("{name} cannot be {member}")));
    }

    pub fn int(&self, name: &str) -> i64 {
        match self.get(name) {
            Some(Value::Int(value)) => *value,
            _ => self.table.field(name).map_or(0, |field| field.default),
        }
    }

    pub fn flag(&self, name: &str) -> bool {
        self.int(name) != 0
    }

    pub fn float(&self, name: &str) -> f32 {
        match self.get(name) {
            Some(Value::Float(value)) => *value,
            _ => 0.0,
        }
    }

    pub fn ints(&self, name: &str) -> &[i64] {
        match self.get(name) {
            Some(Value::Ints(values)) => values,
            _ => &[],
        }
    }

    pub fn floats(&self, name: &str) -> &[f32] {
        match self.get(name) {
            Some(Value::Floats(values)) => values,
            _ => &[],
        }
    }

    pub fn bytes(&self, name: &str) -> Option<&Data> {
        match self.get(name) {
            Some(Value::Bytes(data)) => Some(data),
            _ => None,
        }
    }

    pub fn text(&self, name: &str) -> Text {
        match self.get(name) {
            Some(Value::Text(text)) => text.clone(),
            _ => Text::default(),
        }
    }

    pub fn record(&self, name: &str) -> Option<&Record> {
        match self.get(name) {
            Some(Value::Record(record)) => Some(record),
            _ => None,
        }
    }

    pub fn records(&self, name: &str) -> &[Record] {
        match self.get(name) {
            Some(Value::Records(records)) => records,
            _ => &[],
        }
    }

    /// The name of an enum field's value, unless it is newer than our tables.
    pub fn member(&self, name: &str) -> Option<&'static str> {
        self.enumeration(name)?.name(self.int(name))
    }

    pub fn dtype(&self, name: &str) -> DType {
        DType::from_code(self.table.format, self.int(name) as i8)
    }

    /// A field as a person reads it, with its default if it is absent.
    pub fn show(&self, field: &Field) -> String {
        fn list<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
            format!("[{}]", items.into_iter().join(", "))
        }
        let number = self.int(field.name);
        match (field.kind, self.get(field.name)) {
            (Kind::Enum(..), _) => {
                self.member(field.name).map_or_else(|| format!("unknown ({number})"), Into::into)
            }
            (Kind::Scalar(super::Scalar::Bool), _) => (number != 0).to_string(),
            (_, Some(Value::Float(value))) => format!("{value:?}"),
            (Kind::Scalar(_), _) | (_, Some(Value::Int(_))) => number.to_string(),
            (_, Some(Value::Ints(values))) => list(values),
            (_, Some(Value::Floats(values))) => list(values),
            (_, Some(Value::Text(text))) => text.to_string(),
            (_, Some(Value::Texts(texts))) => format!("{texts:?}"),
            (_, Some(Value::Bytes(data))) => format!("{} bytes", data.len()),
            (_, Some(Value::Record(record))) => format!("{record:?}"),
            (_, Some(Value::Records(records))) => list(records.iter().map(|record| format!("{record:?}"))),
            (_, None) => String::new(),
        }
    }

    pub fn enumeration(&self, name: &str) -> Option<&'static super::Enum> {
        match self.table.field(name)?.kind {
            Kind::Enum(_, enumeration) => Schema::of(self.table.format).enumeration(enumeration),
            _ => None,
        }
    }

    /// The fields that differ from their defaults, in the table's order.
    pub fn non_default(&self) -> impl Iterator<Item = (&'static Field, &Value)> {
        let present = self.table.fields.iter().filter_map(|field| Some((field, self.get(field.name)?)));
        present.filter(|(field, value)| match value {
            Value::Int(number) => *number != field.default,
            Value::Float(number) => number.to_bits() != 0,
            _ => true,
        })
    }
}

/// A default equals an absent field. A record with unknown fields equals no record.
impl PartialEq for Record {
    fn eq(&self, other: &Record) -> bool {
        let named = |(field, value): (&Field, _)| (field.name, value);
        self.table.name == other.table.name
            && self.unknown.is_empty()
            && other.unknown.is_empty()
            && self.non_default().map(named).eq(other.non_default().map(named))
    }
}

impl std::fmt::Debug for Record {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let fields = self.non_default().map(|(field, _)| format!("{}: {}", field.name, self.show(field)));
        write!(f, "{} {{{}}}", self.table.name, fields.format(", "))
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Value {
        Value::Int(value)
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::Int(value.into())
    }
}

impl From<f32> for Value {
    fn from(value: f32) -> Value {
        Value::Float(value)
    }
}
