//! Custom operators, which go by their name. To add one, add its `OpDef` to a family here.

mod flex;
mod litert;
mod synonyms;
mod vision;

pub use synonyms::synonym;

use super::definition;
use super::prelude::*;

/// Whatever its shapes, a custom operator may do anything.
const fn custom(name: &'static str, category: Category, operands: &'static [&'static str]) -> OpDef {
    OpDef::new(Op::CUSTOM, category, operands)
        .named(name)
        .with_effects()
        .axes_of(ALL_OPERANDS, batch_of_images)
}

pub fn named(name: &str) -> Option<&'static OpDef> {
    match name.strip_prefix("Flex") {
        Some(name) => flex_definition(name),
        None => litert::DEFINITIONS.iter().chain(vision::DEFINITIONS).find(|known| known.names == name),
    }
}

/// `name` is without `Flex`.
pub fn flex_definition(name: &str) -> Option<&'static OpDef> {
    flex::DEFINITIONS.iter().find(|known| known.names.split(' ').contains(name))
}

/// The custom layers and pools that we define all work on a batch of images. Nothing is known of other axes.
fn batch_of_images(axis: &OperandAxis) -> Option<AxisRole> {
    let is_on_images = matches!(definition(axis.ctx.node).category, Category::Layer | Category::Pool)
        && axis.input.len() == 4;
    axis.kept().filter(|_| is_on_images && axis.operand == 0 && axis.index == 0 && axis.keeps_size())
}
