//! Operators that change how elements are stored.

mod kernels;

pub use kernels::cast;

use crate::ops::prelude::*;
use crate::tensor::Grid;

const STORAGE: OpDef = OpDef::forwarding(Op::CAST, &["input"]).shape(like_input, LIKE_INPUT);
const QUANTIZATION: OpDef = OpDef { category: Category::Quantization, ..STORAGE.traits(&[ElementWise]) };

pub const DEFINITIONS: &[OpDef] = &[
    STORAGE
        .for_op(Op::CAST)
        .types(&[Type::Stored])
        .pointwise(arithmetic::same)
        .kernel(One(cast))
        .range(cast_range)
        .axes(|axis| axis.aligned_right())
        .traits(&[ElementWise, Exact]),
    QUANTIZATION.for_op(Op::QUANTIZE).types(&[Type::Stored]).kernel(One(kernels::quantize)),
    QUANTIZATION
        .for_op(Op::DEQUANTIZE)
        .types(&[Type::Is(DType::F32)])
        .kernel(One(kernels::dequantize))
        .range(dequantized_range)
        .traits(&[Unpacks]),
    QUANTIZATION.for_op(Op::FAKE_QUANT).kernel(One(kernels::round_to_levels)),
    // The kernel has nothing to do, since a sparse constant is expanded when it is read.
    STORAGE
        .for_op(Op::DENSIFY)
        .shape(densify, LIKE_INPUT)
        .kernel(One(|ctx| ctx.read_once(0)))
        .range(|ctx| ctx.x)
        .traits(&[Unpacks]),
    STORAGE
        .for_op(Op::BITCAST)
        .shape(
            bitcast,
            "The input's shape, with a last axis added for a narrower type or dropped for a wider one.",
        )
        .types(&[Type::Stored])
        .kernel(One(kernels::reinterpret))
        .traits(&[SharesMemory]),
];

fn densify(ctx: &ShapeContext) -> Inferred {
    require!(ctx.is_constant(0), "input must be a constant");
    like_input(ctx)
}

fn bitcast(ctx: &ShapeContext) -> Inferred {
    let bytes = |dtype: DType| {
        let bytes = dtype.bits().map(|bits| bits.div_ceil(8) as i64);
        bytes.ok_or_else(|| invalid!("{} has no fixed size", dtype.short_name()))
    };
    let (from, to) = (bytes(ctx.dtype(0)?)?, bytes(ctx.stored_output(0).ok_or(InferError::Unknown)?.dtype)?);
    let mut dims = ctx.rank_within(0, usize::from(from < to), usize::MAX)?.to_vec();
    if from > to {
        dims.push(Dim::Int(from / to));
    } else if let Some(last) = dims.pop_if(|_| from < to) {
        ctx.equal(&last, &Dim::Int(to / from), "the last dimension and the ratio of the types' sizes")?;
    }
    Ok(dims)
}

fn cast_range(&RangeContext { node, facts, x, .. }: &RangeContext) -> Range {
    let is_bool = node.input(0).is_some_and(|id| facts[id.index()].dtype == DType::Bool);
    let gives_floats = node.outputs.iter().all(|id| facts[id.index()].dtype.is_float());
    if is_bool && gives_floats { Range::between(0.0, 1.0) } else { x }
}

/// Integers give what their type can hold at their scale.
fn dequantized_range(&RangeContext { node, graph, facts, x, .. }: &RangeContext) -> Range {
    let Some(input) = node.input(0).filter(|id| !facts[id.index()].dtype.is_float()) else { return x };
    let Some(grid) = Grid::of(graph.tensor(input), facts[input.index()].dtype) else {
        return Range::ORDINARY;
    };
    let ends = Range::of_values(&[grid.low, grid.high]);
    Range::between(if x.low >= 0.0 { ends.low.max(0.0) } else { ends.low }, ends.high.max(0.0))
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn conversions_change_the_type() {
        check("in a: f32[2]; y: i64 = CAST(a)", "i64 2");
        check("in a: f32[2]; y: i8@0.5,0 = QUANTIZE(a)", "i8 2");
        check("in a: f16[2]; y = DEQUANTIZE(a)", "f32 2");
    }

    #[test]
    fn a_bitcast_keeps_the_bytes() {
        check("in a: f32[?,3]; y: u8 = BITCAST(a)", "u8 N×3×4");
        check("in a: i16[3,2]; y: i32 = BITCAST(a)", "i32 3");
        check("in a: f32[3]; y: u32 = BITCAST(a)", "u32 3");
        check(
            "in a: u8[3,2]; y: i32 = BITCAST(a)",
            "error: the last dimension and the ratio of the types' sizes must be equal, but are 2 and 4",
        );
    }

    #[test]
    fn unfit_operands_are_refused() {
        check("in a: f32[3]; y = DENSIFY(a)", "error: input must be a constant");
    }
}
