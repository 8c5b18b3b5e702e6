//! Arithmetic operators that compute each element from the same place in their operands.

mod kernels;
pub mod quantized;

use fuselens_simd::{floats, integers};
pub use kernels::{divide_integers, integer_power};

use crate::ops::prelude::Kind::{Float32, Integer, Other, Quantized};
use crate::ops::prelude::*;

pub const UNARY: OpDef =
    OpDef::new(Op::ABS, Category::Math, &["input"]).shape(like_input, LIKE_INPUT).traits(&[ElementWise]);
const PAIRED: OpDef =
    OpDef::new(Op::ADD, Category::Math, &["left", "right"]).shape(broadcast_pair, BROADCAST);
pub const BINARY: OpDef = PAIRED.traits(&[ElementWise]);
const ARITHMETIC: OpDef = BINARY
    .traits(&[Arithmetic, FollowsReductions])
    .takes_activation(ActivationSupport::Clamps)
    .portable_rank(5)
    .in_place(2);

/// This alone gives an operator its shape, type, kernel and cost, and lets a change of layout pass it.
///
/// `function` must give the same bits on every target, as those of `libm` do. See [`OpDef::on`] for faster kernels.
pub const fn unary(op: Op, function: fn(f64) -> f64) -> OpDef {
    UNARY.for_op(op).kernel(Kernel::unary(function))
}

/// Like `unary`, for two operands that are broadcast together.
const fn binary(op: Op, function: fn(f64, f64) -> f64) -> OpDef {
    BINARY.for_op(op).kernel(Kernel::binary(function))
}

pub const DEFINITIONS: &[OpDef] = &[
    unary(Op::ABS, f64::abs)
        .on(Float32, |ctx| ctx.map_floats(&floats::absolute))
        .on(Integer, |ctx| ctx.map_integers(i128::abs))
        .on(Quantized, quantized::absolute)
        .pointwise(arithmetic::absolute)
        .range(|ctx| ctx.x.abs())
        .traits(&[FollowsReductions]),
    unary(Op::CEIL, f64::ceil).pointwise(arithmetic::ceil).range(rounded_range),
    unary(Op::COS, libm::cos).range(wave_range),
    unary(Op::EXP, libm::exp)
        .on(Float32, |ctx| ctx.map_floats(&floats::exp))
        .on(Quantized, |ctx| ctx.map_by_table(&|x| libm::exp(x.into()) as f32))
        .range(|ctx| ctx.x.exp())
        .traits(&[FollowsReductions]),
    unary(Op::FLOOR, f64::floor).pointwise(arithmetic::floor).range(rounded_range),
    unary(Op::LOG, libm::log)
        .on(Quantized, quantized::logarithm)
        .range(log_range)
        .traits(&[FollowsReductions]),
    unary(Op::NEG, |x| -x)
        .on(Float32, |ctx| ctx.map_floats(&floats::negate))
        .on_stored(|ctx| ctx.map_integers(|x| -x))
        .pointwise(arithmetic::negate)
        .range(|ctx| ctx.x.negated())
        .traits(&[FollowsReductions]),
    unary(Op::ROUND, f64::round_ties_even).pointwise(arithmetic::round).range(rounded_range),
    unary(Op::RSQRT, |x| 1.0 / x.sqrt())
        .on(Float32, |ctx| ctx.map_floats(&floats::inverse_root))
        .on(Quantized, quantized::inverse_root)
        .range(|ctx| ctx.x.root().inverse())
        .traits(&[FollowsReductions]),
    unary(Op::SIGN, |x| if x == 0.0 { 0.0 } else { x.signum() })
        .on(Integer, |ctx| ctx.map_integers(i128::signum))
        .pointwise(arithmetic::sign)
        .range(|ctx| ctx.within(-1.0, 1.0)),
    unary(Op::SIN, libm::sin).range(wave_range),
    unary(Op::SQRT, f64::sqrt)
        .on(Float32, |ctx| ctx.map_floats(&floats::square_root))
        .on(Quantized, quantized::square_root)
        .pointwise(arithmetic::square_root)
        .range(|ctx| ctx.x.root())
        .traits(&[FollowsReductions]),
    unary(Op::SQUARE, |x| x * x)
        .on(Float32, |ctx| ctx.map_floats(&floats::square))
        .on(Integer, |ctx| ctx.map_integers(|x| x.wrapping_mul(x)))
        .pointwise(arithmetic::square)
        .range(|ctx| ctx.x.squared())
        .traits(&[FollowsReductions]),
    ARITHMETIC
        .for_op(Op::ADD)
        .pointwise(arithmetic::add)
        .kernel(Kernel::binary(|a, b| a + b))
        .on(Float32, |ctx| ctx.zip_floats(floats::add))
        .on(Integer, |ctx| ctx.zip_integers(|a, b| a + b))
        .on(Quantized, |ctx| quantized::sum(ctx, integers::add))
        .range(|ctx| ctx.x.plus(ctx.y))
        .traits(&[Additive, Commutative, Requantizes]),
    ARITHMETIC
        .for_op(Op::SUB)
        .pointwise(arithmetic::subtract)
        .kernel(Kernel::binary(|a, b| a - b))
        .on(Float32, |ctx| ctx.zip_floats(floats::subtract))
        .on(Integer, |ctx| ctx.zip_integers(|a, b| a - b))
        .on(Quantized, |ctx| quantized::sum(ctx, integers::subtract))
        .range(|ctx| ctx.x.plus(ctx.y.negated()))
        .traits(&[Additive, Requantizes]),
    ARITHMETIC
        .for_op(Op::MUL)
        .types(&[Type::Requantized(&[DType::I16], &[DType::I8, DType::U8])])
        .pointwise(arithmetic::multiply)
        .kernel(Kernel::binary(|a, b| a * b))
        .on(Float32, |ctx| ctx.zip_floats(floats::multiply))
        .on(Integer, |ctx| ctx.zip_integers(i128::wrapping_mul))
        .on(Quantized, quantized::multiply)
        .on(Other, kernels::multiply_others)
        .range(
            |ctx| if ctx.node.input(0) == ctx.node.input(1) { ctx.x.squared() } else { ctx.x.times(ctx.y) },
        )
        .traits(&[Commutative, Requantizes]),
    ARITHMETIC
        .for_op(Op::DIV)
        .pointwise(arithmetic::divide)
        .kernel(Kernel::binary(|a, b| a / b))
        .on(Float32, |ctx| ctx.zip_floats(floats::divide))
        .on(Integer, |ctx| divide_integers(ctx, |a, b| a / b))
        .on(Quantized, quantized::divide)
        .range(|ctx| ctx.x.times(ctx.y.inverse()).nan_if(ctx.x.is_infinite() && ctx.y.is_infinite())),
    BINARY.for_op(Op::FLOOR_DIV).pointwise(arithmetic::floor_divide).kernel(One(kernels::floor_divide)),
    binary(Op::FLOOR_MOD, kernels::floor_remainder)
        .on_stored(|ctx| divide_integers(ctx, num_integer::mod_floor))
        .pointwise(arithmetic::floor_modulo),
    binary(Op::MAXIMUM, |a, b| if a > b { a } else { b })
        .on(Float32, |ctx| ctx.zip_floats(floats::maximum))
        .on(Integer, |ctx| ctx.zip_integers(i128::max))
        .on(Quantized, |ctx| quantized::choose(ctx, i32::max))
        .pointwise(arithmetic::maximum)
        .range(|ctx| ctx.x.max(ctx.y))
        .traits(&[FollowsReductions]),
    binary(Op::MINIMUM, |a, b| if a < b { a } else { b })
        .on(Float32, |ctx| ctx.zip_floats(floats::minimum))
        .on(Integer, |ctx| ctx.zip_integers(i128::min))
        .on(Quantized, |ctx| quantized::choose(ctx, i32::min))
        .pointwise(arithmetic::minimum)
        .range(|ctx| ctx.x.min(ctx.y))
        .traits(&[FollowsReductions]),
    binary(Op::POW, libm::pow)
        .on(Float32, kernels::float_power)
        .on(Integer, integer_power)
        .pointwise(arithmetic::power)
        .range(|ctx| power_range(ctx.x, ctx.y)),
    binary(Op::SQUARED_DIFFERENCE, |a, b| (a - b) * (a - b))
        .on(Float32, |ctx| ctx.zip_floats(floats::squared_difference))
        .on(Integer, |ctx| ctx.zip_integers(|a, b| (a - b).saturating_pow(2)))
        .on(Quantized, quantized::squared_difference)
        .pointwise(|pair| arithmetic::square(&[arithmetic::subtract(pair)]))
        .range(|ctx| ctx.x.plus(ctx.y.negated()).squared()),
    // No pass has been tried on these two, so they are not offered to passes as `ElementWise`.
    PAIRED.for_op(Op::BITWISE_XOR).kernel(One(|ctx| ctx.zip_integers(|a, b| a ^ b))),
    PAIRED.for_op(Op::RIGHT_SHIFT).kernel(One(kernels::shift_right)),
    OpDef::new(Op::ATAN2, Category::Math, &["y", "x"])
        .shape(angle, "The shape of y.")
        .kernel(Kernel::binary(libm::atan2)),
    OpDef::new(Op::BUCKETIZE, Category::Math, &["input"])
        .shape(bucketize, LIKE_INPUT)
        .types(&[Type::Is(DType::I32)])
        .kernel(One(kernels::buckets)),
    UNARY
        .for_op(Op::ADD_N)
        .shape(add_n, "The shape that all operands share.")
        .pointwise(arithmetic::add)
        .kernel(One(kernels::add_all))
        .range(|ctx| ctx.all.summed()),
];

pub fn broadcast_pair(ctx: &ShapeContext) -> Inferred {
    ctx.same_type([0, 1])?;
    ctx.broadcast(ctx.shape(0)?, ctx.shape(1)?)
}

fn add_n(ctx: &ShapeContext) -> Inferred {
    ctx.same_type(0..ctx.operand_count().max(2))?;
    common_shape(ctx, 0..ctx.operand_count())
}

/// The kernel compares only the ranks, and does not broadcast.
fn angle(ctx: &ShapeContext) -> Inferred {
    ctx.same_type([0, 1])?;
    let dims = ctx.shape(0)?;
    if_known(ctx.rank_within(1, dims.len(), dims.len()))?;
    Ok(dims.to_vec())
}

fn bucketize(ctx: &ShapeContext) -> Inferred {
    let boundaries = ctx.node.get(Bucketize::BOUNDARIES);
    require!(!boundaries.windows(2).any(|pair| pair[1] < pair[0]), "the boundaries must be sorted");
    like_input(ctx)
}

fn rounded_range(ctx: &RangeContext) -> Range {
    ctx.x.unbounded().bounded(ctx.x.low.floor(), ctx.x.high.ceil())
}

fn wave_range(ctx: &RangeContext) -> Range {
    ctx.within(-1.0, 1.0).nan_if(ctx.x.is_infinite())
}

fn log_range(&RangeContext { x, .. }: &RangeContext) -> Range {
    let extent = if x.low <= 0.0 || x.is_infinite() { Extent::Infinite } else { Extent::Ordinary };
    Range { extent, ..x.nan_if(x.low < 0.0).unbounded() }
}

fn power_range(base: Range, exponent: Range) -> Range {
    let is_whole = exponent.low == exponent.high && exponent.low.fract() == 0.0;
    let is_small = exponent.is_within((-4.0, 4.0));
    let has_pole = exponent.low < 0.0 && base.touches_zero();
    let is_positive = (base.low >= 0.0 && !has_pole) || (is_whole && exponent.low % 2.0 == 0.0);
    let extent = if has_pole || !is_small { Extent::Infinite } else { base.overflowing().extent };
    let result = Range::between(if is_positive { 0.0 } else { f32::NEG_INFINITY }, f32::INFINITY);
    Range { extent, ..result }.nan_if(base.or(exponent).may_be_nan || (base.low < 0.0 && !is_whole))
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn operands_broadcast() {
        check("in a: f32[?,1,3]; in b: f32[4,1]; y = ADD(a, b)", "f32 N×4×3");
        check("in a: f32[0,3]; in b: f32[1,3]; y = MUL(a, b)", "f32 0×3");
        check("in a: bool[1,3]; in b: bool[2,1]; y = LOGICAL_AND(a, b)", "bool 2×3");
        check("y = LOGICAL_OR(1, 0)", "error: left must be bool, but is i32");
        check("in a: i16[2]@0.5,0; y: i8@0.5,0 = MUL(a, a)", "i8 2");
        check("in a: i32[2]; y = LESS(a, 1)", "bool 2");
        check("in a: f32[2,3]; in b: f32[4]; y = SUB(a, b)", "error: 2×3 and 4 do not broadcast");
        check("in a: f32[2]; y = DIV(a, 1)", "error: left and right must have one type, but are f32 and i32");
        check("in a: f32[?,3]; in b: f32[2,3]; y = ADD_N(a, b)", "f32 2×3");
        check(
            "in a: f32[1,3]; in b: f32[2,3]; y = ADD_N(a, b)",
            "error: the operands must have one shape, but are 1×3 and 2×3",
        );
    }

    #[test]
    fn select_broadcasts_only_in_its_second_version() {
        check("in c: bool[2]; in a: i32[2,3]; y = SELECT(c, a, a)", "i32 2×3");
        check(
            "in c: bool[2,1]; in a: f32[2,3]; y = SELECT(c, a, a)",
            "error: the condition and the choices must have one shape, but are 2×1 and 2×3",
        );
        check("in c: bool[2,1]; in a: f32[3]; y = SELECT_V2(c, a, 0.0)", "f32 2×3");
        check("in c: bool[1]; in a: f32[1]; y: f32[1,1] = SELECT(c, a, a)", "f32 1×1");
        check("in c: bool[1]; in a: f32[1]; y = SELECT(c, a, a)", "f32 1");
    }

    #[test]
    fn the_type_is_no_matter_for_the_shape() {
        check("in a: f16[2]; y = SUB(a, a)", "f16 2");
        check("in a: i64[2]; y = POW(a, a)", "i64 2");
        check("in a: u8[2,1]; in b: u8[3]; y = RIGHT_SHIFT(a, b)", "u8 2×3");
        check("in a: f64[2,3]; y = ATAN2(a, a)", "f64 2×3");
        check("in a: f32[2,3]; y = ATAN2(a, 1.0)", "error: x must have a rank of at least 2, but is scalar");
        check("in a: f32[2,3]; y = BUCKETIZE(a) boundaries=[0.5,1.5]", "i32 2×3");
        check(
            "in a: f32[2,3]; y = BUCKETIZE(a) boundaries=[2.5,1.5]",
            "error: the boundaries must be sorted",
        );
    }
}
