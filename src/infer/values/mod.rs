//! Follows the elements of small tensors, so that a shape computed from other shapes stays exact.

pub mod arithmetic;
mod element;
pub mod movement;
#[cfg(test)]
mod tests;

pub use element::Element;
use movement::Movement;
pub use movement::MovementRule;

use super::{Fact, ShapeContext};
use crate::schema::DType;

/// This many elements cover any arithmetic on shapes, and keep inference from running the model itself.
const MAX_FOLLOWED: i64 = 64;

/// How an operator's elements follow from its operands'.
#[derive(Clone, Copy)]
pub enum Values {
    /// Each is a copy of one of the operands' elements.
    Moved(MovementRule),
    /// Each follows from the operands' elements at the same place, after broadcasting.
    Pointwise(fn(&[Element]) -> Element),
    /// The rule computes the whole first output at once, given its shape.
    Whole(fn(&ShapeContext, &[i64]) -> Option<Vec<Element>>),
}

/// Whether a tensor has a fixed shape, and so few elements that they are worth following.
pub fn is_small(fact: &Fact) -> bool {
    fact.element_count().as_int().is_some_and(|count| count <= MAX_FOLLOWED) && fact.sizes().is_some()
}

/// The elements of an output, if any of them is known.
pub fn follow(ctx: &ShapeContext, output: usize, fact: &Fact) -> Option<Vec<Element>> {
    let (rule, sizes) = (ctx.rule.values?, fact.sizes()?);
    let is_given =
        |operand| ctx.is_constant(operand) || ctx.fact(operand).is_ok_and(|fact| fact.values.is_some());
    let is_followed = match fact.dtype {
        // Floats are mostly data, so weights are read only where the result will be known.
        DType::F32 => (0..ctx.operand_count()).all(is_given),
        dtype => (dtype.is_integer() || dtype == DType::Bool) && !ctx.stored_output(output)?.is_quantized(),
    };
    let elements = match rule {
        _ if !is_followed => return None,
        Values::Moved(mover) => moved(ctx, mover, output, &sizes)?,
        Values::Pointwise(rule) => arithmetic::pointwise(ctx, &sizes, rule)?,
        Values::Whole(rule) => rule(ctx, &sizes)?,
    };
    let elements: Vec<_> = elements.into_iter().map(|element| element.stored_as(fact.dtype)).collect();
    let is_whole = fact.element_count() == elements.len() as i64;
    (is_whole && elements.iter().any(|element| *element != Element::UNKNOWN)).then_some(elements)
}

fn moved(ctx: &ShapeContext, rule: MovementRule, output: usize, shape: &[i64]) -> Option<Vec<Element>> {
    let operands: Vec<_> = (0..ctx.operand_count()).map(|operand| ctx.known_elements(operand)).collect();
    let mut elements = vec![
        Element::Int(0.into());
        shape.iter().fold(1, |count, &size| (size as usize).wrapping_mul(count))
    ];
    Movement::follow(rule, ctx, output, shape, &mut |operand, row| {
        let source = operands.get(operand)?.as_deref().unwrap_or_default();
        row.indices().try_for_each(|(from, to)| {
            elements
                .get_mut(to)
                .map(|element| *element = source.get(from).cloned().unwrap_or(Element::UNKNOWN))
        })
    })?;
    Some(elements)
}
