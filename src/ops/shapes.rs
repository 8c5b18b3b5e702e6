//! What rules of several families have in common.

use std::ops::Range;

use itertools::Itertools;

use crate::infer::{Dim, InferError, Inferred, ShapeContext, if_known, invalid, require, shape_text};
use crate::schema::{DType, Key};

/// The types in which most kernels accept sizes and indices.
pub const INDEX_TYPES: &[DType] = &[DType::I32, DType::I64];

pub const BROADCAST: &str = "The operands' shapes, broadcast together.";
pub const LIKE_INPUT: &str = "The shape of the input.";

pub fn like_input(ctx: &ShapeContext) -> Inferred {
    Ok(ctx.shape(0)?.to_vec())
}

/// The input's shape. `operand` holds `per_axis` values for each axis, so it tells the rank if the input does not.
pub fn input_dims(ctx: &ShapeContext, operand: usize, per_axis: usize) -> Inferred {
    match if_known(ctx.shape(0))? {
        Some(dims) => Ok(dims.to_vec()),
        None => Ok(vec![Dim::Unknown; ctx.sizes(operand)?.len() / per_axis]),
    }
}

/// Demands that an option names one of the index types.
pub fn index_option(ctx: &ShapeContext, key: Key<DType>) -> Inferred<()> {
    let dtype = ctx.node.get(key).unwrap_or(DType::F32);
    require!(INDEX_TYPES.contains(&dtype), "{key} must be i32 or i64, but is {}", dtype.short_name());
    Ok(())
}

/// Demands that the operands have one shape. One of known rank is enough to tell it.
pub fn common_shape(ctx: &ShapeContext, operands: Range<usize>) -> Inferred {
    let mut common: Option<Vec<_>> = None;
    for operand in operands {
        common = match (common, if_known(ctx.shape(operand))?) {
            (Some(common), Some(dims)) => Some(ctx.equal_shapes(&common, dims, "the operands")?),
            (common, dims) => common.or(dims.map(<[_]>::to_vec)),
        };
    }
    common.ok_or(InferError::Unknown)
}

/// Demands that the operand has the shape that the others ask of it.
pub fn fits(ctx: &ShapeContext, operand: usize, wanted: &[Dim]) -> Inferred<()> {
    let Some(found) = if_known(ctx.shape(operand))? else { return Ok(()) };
    ctx.equal_shapes(found, wanted, "").map(drop).map_err(|_| {
        invalid!("{} must be {}, but is {}", ctx.name(operand), shape_text(wanted), shape_text(found))
    })
}

/// Demands that each axis of `input` is at least as long as that of `part`.
pub fn require_fit(ctx: &ShapeContext, part: &[Dim], input: &[Dim]) -> Inferred<()> {
    for (axis, (size, part)) in input.iter().zip(part).enumerate() {
        ctx.at_least(size, part, format_args!("axis {axis} of the input"))?;
    }
    Ok(())
}

/// The items at every place but these.
pub fn without<T: Clone>(items: &[T], places: &[usize]) -> Vec<T> {
    (0..items.len()).filter(|place| !places.contains(place)).map(|place| items[place].clone()).collect()
}

/// Demands one of these numbers of operands, counting the omitted ones.
pub fn operand_count(ctx: &ShapeContext, allowed: &[usize]) -> Inferred<()> {
    let (given, counts) = (ctx.operand_count(), allowed.iter().format(" or "));
    require!(allowed.contains(&given), "it takes {counts} operands, but is given {given}");
    Ok(())
}

/// The shape that a vector of sizes spells out.
pub fn spelled_shape(ctx: &ShapeContext, operand: usize) -> Inferred {
    ctx.typed(operand, INDEX_TYPES)?;
    ctx.ranked::<1>(operand)?;
    let dims = ctx.sizes(operand)?;
    dims.iter().try_for_each(|dim| ctx.at_least(dim, 0, "each size"))?;
    Ok(dims)
}

/// The rows of a matrix that holds an amount before and after each of `count` axes.
pub fn margins(ctx: &ShapeContext, operand: usize, count: usize) -> Inferred<Vec<[Dim; 2]>> {
    let wanted = [Dim::Int(count as i64), 2.into()];
    ctx.equal_shapes(
        &ctx.ranked::<2>(operand)?,
        &wanted,
        format_args!("{} and a pair for each axis", ctx.name(operand)),
    )?;
    Ok(ctx.counted_sizes(operand, 2 * count)?.as_chunks().0.to_vec())
}

/// Whether the value is surely not negative: by its bounds, or because it equals a dimension of `input`.
pub fn is_size(value: &Dim, input: &[Dim]) -> bool {
    value.surely_at_least(0) || input.iter().any(|dim| dim.equals(value))
}

/// In a list of sizes where one -1 stands for the rest, the places that are unknown or may be that -1.
pub fn open_places(sizes: &[Dim], input: &[Dim], what: &str) -> Inferred<Vec<usize>> {
    let marks = sizes.iter().filter(|size| **size == -1).count();
    require!(
        marks <= 1 && !sizes.iter().any(|size| size.surely_below(-1)),
        "{what} may hold one -1 and no other negative size, but is {}",
        list_text(sizes)
    );
    let is_open =
        |size: &Dim| if marks == 1 { *size == -1 || size.is_unknown() } else { !is_size(size, input) };
    Ok((0..sizes.len()).filter(|&place| is_open(&sizes[place])).collect())
}

/// `[1, -1, N]`, for messages.
pub fn list_text(values: &[Dim]) -> String {
    format!("[{}]", values.iter().format(", "))
}
