//! The generated `.schema` files, parsed once. They are ours, so a mistake in them may panic.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::Format;

#[derive(Default)]
pub struct Schema {
    tables: BTreeMap<&'static str, Table>,
    /// Unions are here too: their names are tables, and their values are tags.
    enums: BTreeMap<&'static str, Enum>,
    options_tables: BTreeMap<&'static str, &'static str>,
}

#[derive(Debug)]
pub struct Table {
    pub format: Format,
    pub name: &'static str,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Field {
    /// For a union, the slot of its value. Its tag is in the slot before.
    pub slot: u16,
    pub name: &'static str,
    pub kind: Kind,
    pub default: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Scalar(Scalar),
    Enum(Scalar, &'static str),
    Vector(Scalar),
    /// Only metadata has vectors of enums and of strings. They are read, and never written.
    Enums(Scalar, &'static str),
    Texts,
    Text,
    Bytes,
    Table(&'static str),
    Tables(&'static str),
    Union(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
}

/// An enum's members, by value.
pub struct Enum(BTreeMap<i64, &'static str>);

impl Enum {
    pub fn name(&self, value: i64) -> Option<&'static str> {
        self.0.get(&value).copied()
    }

    pub fn value(&self, name: &str) -> Option<i64> {
        self.0.iter().find(|(_, member)| **member == name).map(|(value, _)| *value)
    }

    pub fn values(&self) -> impl Iterator<Item = i64> {
        self.0.keys().copied()
    }
}

impl Table {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Schema {
    pub fn of(format: Format) -> &'static Schema {
        // Metadata's tables share TFLite's namespace.
        const WITH_METADATA: &str =
            concat!(include_str!("generated/tflite.schema"), include_str!("generated/metadata.schema"));
        static TFLITE: LazyLock<Schema> = LazyLock::new(|| parse(Format::Tflite, WITH_METADATA));
        static CIRCLE: LazyLock<Schema> =
            LazyLock::new(|| parse(Format::Circle, include_str!("generated/circle.schema")));
        match format {
            Format::Tflite => &TFLITE,
            Format::Circle => &CIRCLE,
        }
    }

    /// Looks something up in TFLite's schema, and failing that in Circle's.
    pub fn in_either_format<T>(look_up: impl Fn(&'static Schema) -> Option<T>) -> Option<T> {
        look_up(Schema::of(Format::Tflite)).or_else(|| look_up(Schema::of(Format::Circle)))
    }

    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.get(name)
    }

    pub fn enumeration(&self, name: &str) -> Option<&Enum> {
        self.enums.get(name)
    }

    pub(super) fn options_table(&self, operator: &str) -> Option<&Table> {
        self.table(self.options_tables.get(operator)?)
    }
}

fn parse(format: Format, text: &'static str) -> Schema {
    let mut schema = Schema::default();
    let pair = |word: &'static str| word.split_once('=').expect("NAME=VALUE");
    for line in text.lines() {
        let mut words = line.split(' ');
        match (words.next(), words.next()) {
            (Some("table"), Some(name)) => {
                schema.tables.insert(name, Table { format, name, fields: words.map(parse_field).collect() });
            }
            (Some("enum"), Some(name)) => {
                let entries = words.map(pair).map(|(key, value)| (value.parse().expect("a number"), key));
                schema.enums.insert(name, Enum(entries.collect()));
            }
            (Some("options"), _) => schema.options_tables = words.map(pair).collect(),
            _ => {}
        }
    }
    schema
}

/// `slot:name:kind`, then `/Name` of what it refers to and `=default`, where there are any.
fn parse_field(word: &'static str) -> Field {
    let (word, default) = word.split_once('=').unwrap_or((word, "0"));
    let (word, target) = word.split_once('/').unwrap_or((word, ""));
    let (slot, word) = word.split_once(':').expect("a slot");
    let (name, kind) = word.split_once(':').expect("a name");
    let scalar = || parse_scalar(kind.trim_matches(['[', ']']));
    let kind = match kind {
        "text" => Kind::Text,
        "bytes" => Kind::Bytes,
        "table" => Kind::Table(target),
        "tables" => Kind::Tables(target),
        "union" => Kind::Union(target),
        "[text]" => Kind::Texts,
        _ if kind.starts_with('[') && !target.is_empty() => Kind::Enums(scalar(), target),
        _ if kind.starts_with('[') => Kind::Vector(scalar()),
        _ if target.is_empty() => Kind::Scalar(scalar()),
        _ => Kind::Enum(scalar(), target),
    };
    Field { slot: slot.parse().expect("a slot"), name, kind, default: default.parse().expect("a default") }
}

fn parse_scalar(name: &str) -> Scalar {
    match name {
        "bool" => Scalar::Bool,
        "i8" => Scalar::I8,
        "u8" => Scalar::U8,
        "i16" => Scalar::I16,
        "u16" => Scalar::U16,
        "i32" => Scalar::I32,
        "u32" => Scalar::U32,
        "i64" => Scalar::I64,
        "u64" => Scalar::U64,
        "f32" => Scalar::F32,
        _ => panic!("{name} is no scalar type"),
    }
}
