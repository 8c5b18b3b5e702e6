//! Custom operators, which go by their name. To add one, add its `Rule` to a family here.

mod flex;
mod litert;
mod options;
mod user;
mod vision;

pub use user::UserRules;

use super::{Category, Rule};
use crate::schema::Op;

/// Whatever its shapes, a custom operator may do anything.
const fn custom(category: Category, operands: &'static [&'static str]) -> Rule {
    Rule::new(Op::CUSTOM, category, operands).with_effects()
}

pub fn built_in(name: &str) -> Option<&'static Rule> {
    match name.strip_prefix("Flex") {
        Some(name) => flex::rule(name),
        None => litert::RULES.iter().chain(vision::RULES).find(|(own, _)| *own == name).map(|(_, rule)| rule),
    }
}
