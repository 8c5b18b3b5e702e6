//! Custom operators, which go by their name. To add one, add its `OpDef` to a family here.

mod argmax_pool;
mod audio;
mod detection;
mod flex;
mod litert;
mod micro_signal;
mod synonyms;
mod vision;
mod warp;

pub use synonyms::synonym;

use super::definition;
use super::prelude::*;
use crate::infer::custom_options;

/// Whatever its shapes, a custom operator may do anything.
const fn custom(name: &'static str, category: Category, operands: &'static [&'static str]) -> OpDef {
    OpDef::new(Op::CUSTOM, category, operands)
        .named(name)
        .with_effects()
        .axes_of(ALL_OPERANDS, batch_of_images)
}

pub fn named(name: &str, version: i32) -> Option<&'static OpDef> {
    let versioned = if version == 2 { warp::SECOND_VERSIONS } else { &[] };
    let families =
        [litert::DEFINITIONS, vision::DEFINITIONS, warp::DEFINITIONS, micro_signal::DEFINITIONS, versioned];
    match name.strip_prefix("Flex") {
        Some(name) => flex_definition(name),
        None => families.into_iter().flatten().find(|known| known.names == name),
    }
}

fn unreadable(_: InferError) -> EvalError {
    EvalError::Invalid("the options cannot be read".into())
}

fn option_map(ctx: &KernelContext) -> Evaluated<serde_json::Value> {
    custom_options::map(ctx.node).map_err(unreadable)
}

/// A float as LiteRT's kernels read one: anything missing is 0.
fn float_option(value: &serde_json::Value) -> f32 {
    value.as_f64().unwrap_or(0.0) as f32
}

/// `name` is without `Flex`.
pub fn flex_definition(name: &str) -> Option<&'static OpDef> {
    flex::DEFINITIONS.iter().find(|known| known.names.split(' ').contains(name))
}

/// The custom layers and pools that we define all work on a batch of images. Nothing is known of other operators.
fn batch_of_images(axis: &OperandAxis) -> Option<AxisRole> {
    let is_on_images = matches!(definition(axis.ctx.node).category, Category::Layer | Category::Pool)
        && axis.input.len() == 4;
    any_image_size(axis)
        .filter(|_| is_on_images && axis.operand == 0 && (axis.index > 0 || axis.keeps_size()))
}
