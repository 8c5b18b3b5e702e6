use std::fmt;
use std::sync::LazyLock;

use super::{Format, Schema, Table};

/// A builtin operator code. Circle's own are negative; a code newer than our tables has no name.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Op(pub i32);

include!(concat!(env!("OUT_DIR"), "/op_codes.rs"));

const CODES: &str = "BuiltinOperator";

impl Op {
    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = Op> {
        let codes =
            [Format::Tflite, Format::Circle].into_iter().filter_map(|f| Schema::of(f).enumeration(CODES));
        let distinct: std::collections::BTreeSet<_> = codes.flat_map(|codes| codes.values()).collect();
        distinct.into_iter().map(|code| Op(code as i32))
    }

    pub fn from_name(name: &str) -> Option<Op> {
        Schema::in_either_format(|schema| schema.enumeration(CODES)?.value(name)).map(|code| Op(code as i32))
    }

    pub fn name(self) -> Option<&'static str> {
        Schema::in_either_format(|schema| schema.enumeration(CODES)?.name(self.0.into()))
    }

    pub fn exists_in(self, format: Format) -> bool {
        Schema::of(format).enumeration(CODES).is_some_and(|codes| codes.name(self.0.into()).is_some())
    }

    pub fn options_table(self) -> Option<&'static Table> {
        // Every read of an option needs the table, so the tables of the first codes are cached.
        static CACHE: LazyLock<Vec<Option<&Table>>> =
            LazyLock::new(|| (0..256).map(Op).map(look_up).collect());
        fn look_up(op: Op) -> Option<&'static Table> {
            Schema::in_either_format(|schema| schema.options_table(op.name()?))
        }
        CACHE.get(self.0 as usize).copied().unwrap_or_else(|| look_up(self))
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "UNKNOWN({})", self.0),
        }
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
