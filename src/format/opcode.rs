//! The `OperatorCode` table, whose code has two fields for historical reasons.

use crate::schema::{Format, Op, Record, Text, Value};

/// This value in the one-byte field says that the code is in the four-byte one.
const SEE_LONG_FIELD: i64 = 127;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub op: Op,
    pub custom_code: Text,
    pub version: i32,
}

impl Opcode {
    pub fn of(record: &Record) -> Opcode {
        let (short, long) = (record.int("deprecated_builtin_code"), record.int("builtin_code"));
        let code = match record.table.format {
            Format::Tflite => short.max(long),
            // Circle's own codes are negative, so the larger field would be the one left at 0.
            Format::Circle if short == SEE_LONG_FIELD || short == 0 => long,
            Format::Circle => short,
        };
        Opcode {
            op: Op(code as i32),
            custom_code: record.text("custom_code"),
            version: record.int("version") as i32,
        }
    }

    /// Sets both code fields, as every reader of either format accepts.
    pub fn store(&self, record: &mut Record) {
        record.set("deprecated_builtin_code", i64::from(self.op.0).min(SEE_LONG_FIELD));
        record.set("builtin_code", i64::from(self.op.0));
        if !self.custom_code.is_empty() {
            record.set("custom_code", Value::Text(self.custom_code.clone()));
        }
        if self.version != 1 {
            record.set("version", i64::from(self.version));
        }
    }
}
