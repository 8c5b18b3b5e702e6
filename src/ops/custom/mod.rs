//! Custom operators, which go by their name. To add one, add its `OpDef` to a family here.

mod flex;
mod litert;
mod vision;

use super::{Category, OpDef};
use crate::schema::Op;

/// Whatever its shapes, a custom operator may do anything.
const fn custom(category: Category, operands: &'static [&'static str]) -> OpDef {
    OpDef::new(Op::CUSTOM, category, operands).with_effects()
}

pub fn named(name: &str) -> Option<&'static OpDef> {
    match name.strip_prefix("Flex") {
        Some(name) => flex::rule(name),
        None => litert::DEFINITIONS
            .iter()
            .chain(vision::DEFINITIONS)
            .find(|(own, _)| *own == name)
            .map(|(_, rule)| rule),
    }
}
