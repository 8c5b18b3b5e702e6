//! Arithmetic operators that compute each element from the same place in their operands.

use crate::ops::prelude::*;

pub const UNARY: OpDef =
    OpDef::new(Op::ABS, Category::Math, &["input"]).shape(like_input, LIKE_INPUT).traits(&[ElementWise]);
const PAIRED: OpDef =
    OpDef::new(Op::ADD, Category::Math, &["left", "right"]).shape(broadcast_pair, BROADCAST);
const BINARY: OpDef = PAIRED.traits(&[ElementWise]);
const ARITHMETIC: OpDef = BINARY
    .traits(&[Arithmetic, FollowsReductions])
    .takes_activation(ActivationSupport::Clamps)
    .portable_rank(5)
    .in_place(2);

/// This alone gives an operator its shape, type, kernel and cost, and lets a change of layout pass it.
pub const fn unary(op: Op, function: fn(f64) -> f64) -> OpDef {
    UNARY.for_op(op).kernel(Unary(function))
}

/// Like `unary`, for two operands that are broadcast together.
pub const fn binary(op: Op, function: fn(f64, f64) -> f64) -> OpDef {
    BINARY.for_op(op).kernel(Binary(function))
}

pub const DEFINITIONS: &[OpDef] = &[
    unary(Op::ABS, f64::abs)
        .pointwise(arithmetic::absolute)
        .range(|ctx| ctx.x.abs())
        .traits(&[FollowsReductions]),
    unary(Op::CEIL, f64::ceil).pointwise(arithmetic::ceil).range(rounded_range),
    unary(Op::COS, f64::cos).range(wave_range),
    unary(Op::EXP, f64::exp).range(|ctx| ctx.x.exp()).traits(&[FollowsReductions]),
    unary(Op::FLOOR, f64::floor).pointwise(arithmetic::floor).range(rounded_range),
    unary(Op::LOG, f64::ln).range(log_range).traits(&[FollowsReductions]),
    unary(Op::NEG, |x| -x)
        .pointwise(arithmetic::negate)
        .range(|ctx| ctx.x.negated())
        .traits(&[FollowsReductions]),
    unary(Op::ROUND, f64::round_ties_even).pointwise(arithmetic::round).range(rounded_range),
    unary(Op::RSQRT, |x| 1.0 / x.sqrt()).range(|ctx| ctx.x.root().inverse()).traits(&[FollowsReductions]),
    unary(Op::SIGN, |x| f64::from(x > 0.0) - f64::from(x < 0.0))
        .pointwise(arithmetic::sign)
        .range(|ctx| ctx.within(-1.0, 1.0)),
    unary(Op::SIN, f64::sin).range(wave_range),
    unary(Op::SQRT, f64::sqrt)
        .pointwise(arithmetic::square_root)
        .range(|ctx| ctx.x.root())
        .traits(&[FollowsReductions]),
    unary(Op::SQUARE, |x| x * x)
        .pointwise(arithmetic::square)
        .range(|ctx| ctx.x.squared())
        .traits(&[FollowsReductions]),
    ARITHMETIC
        .for_op(Op::ADD)
        .pointwise(arithmetic::add)
        .kernel(Binary(|a, b| a + b))
        .range(|ctx| ctx.x.plus(ctx.y))
        .traits(&[Additive, Commutative, Requantizes]),
    ARITHMETIC
        .for_op(Op::SUB)
        .pointwise(arithmetic::subtract)
        .kernel(Binary(|a, b| a - b))
        .range(|ctx| ctx.x.plus(ctx.y.negated()))
        .traits(&[Additive, Requantizes]),
    ARITHMETIC
        .for_op(Op::MUL)
        .types(&[Type::Requantized(&[DType::I16], &[DType::I8, DType::U8])])
        .pointwise(arithmetic::multiply)
        .kernel(Binary(|a, b| a * b))
        .range(
            |ctx| if ctx.node.input(0) == ctx.node.input(1) { ctx.x.squared() } else { ctx.x.times(ctx.y) },
        )
        .traits(&[Commutative, Requantizes]),
    ARITHMETIC
        .for_op(Op::DIV)
        .pointwise(arithmetic::divide)
        .kernel(Real(|ctx| divide(ctx, |a, b| a / b)))
        .range(|ctx| ctx.x.times(ctx.y.inverse()).nan_if(ctx.x.is_infinite() && ctx.y.is_infinite())),
    BINARY.for_op(Op::FLOOR_DIV).pointwise(arithmetic::floor_divide).kernel(Real(floor_divide)),
    BINARY
        .for_op(Op::FLOOR_MOD)
        .pointwise(arithmetic::floor_modulo)
        .kernel(Real(|ctx| divide(ctx, floor_remainder))),
    BINARY
        .for_op(Op::MAXIMUM)
        .pointwise(arithmetic::maximum)
        .kernel(Stored(|ctx| choose(ctx, |a, b| a > b)))
        .range(|ctx| ctx.x.max(ctx.y))
        .traits(&[FollowsReductions]),
    BINARY
        .for_op(Op::MINIMUM)
        .pointwise(arithmetic::minimum)
        .kernel(Stored(|ctx| choose(ctx, |a, b| a < b)))
        .range(|ctx| ctx.x.min(ctx.y))
        .traits(&[FollowsReductions]),
    BINARY
        .for_op(Op::POW)
        .pointwise(arithmetic::power)
        .kernel(Real(power))
        .range(|ctx| power_range(ctx.x, ctx.y)),
    binary(Op::SQUARED_DIFFERENCE, |a, b| (a - b) * (a - b))
        .pointwise(|pair| arithmetic::square(&[arithmetic::subtract(pair)]))
        .range(|ctx| ctx.x.plus(ctx.y.negated()).squared()),
    // No pass has been tried on these two, so they are not offered to passes as `ElementWise`.
    PAIRED.for_op(Op::BITWISE_XOR).kernel(Binary(|a, b| (a as i64 ^ b as i64) as f64)),
    PAIRED.for_op(Op::RIGHT_SHIFT).kernel(Real(shift_right)),
    OpDef::new(Op::ATAN2, Category::Math, &["y", "x"])
        .shape(angle, "The shape of y.")
        .kernel(Binary(f64::atan2)),
    OpDef::new(Op::BUCKETIZE, Category::Math, &["input"])
        .shape(bucketize, LIKE_INPUT)
        .types(&[Type::Is(DType::I32)]),
    UNARY
        .for_op(Op::ADD_N)
        .shape(add_n, "The shape that all operands share.")
        .pointwise(arithmetic::add)
        .kernel(Real(add_all))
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

fn choose(ctx: &OldContext, prefers_first: fn(f64, f64) -> bool) -> OldValues {
    let (a, b) = (ctx.broadcast_stored(0)?, ctx.broadcast_stored(1)?);
    Ok(a.iter().zip(b.iter()).map(|(&a, &b)| if prefers_first(a, b) { a } else { b }).collect())
}

fn add_all(ctx: &OldContext) -> OldValues {
    ctx.ensure_exact_sums()?;
    let mut sums = vec![0.0; ctx.count];
    for operand in 0..ctx.node.inputs.len() {
        sums.iter_mut().zip(ctx.real(operand)?.iter()).for_each(|(sum, term)| *sum += term);
    }
    Ok(sums)
}

fn divide(ctx: &OldContext, function: impl Fn(f64, f64) -> f64) -> OldValues {
    ensure_valid(ctx.dtype.is_float() || !ctx.real(1)?.contains(&0.0), "an integer is divided by zero")?;
    ctx.map_pairs(function)
}

/// The kernel divides floats in double precision, so 1 over the float32 nearest to 0.1 gives 9.
fn floor_divide(ctx: &OldContext) -> OldValues {
    ensure_valid(!ctx.real(1)?.contains(&0.0), "FLOOR_DIV refuses to divide by zero")?;
    match ctx.dtype.is_float() {
        true => ctx.map_pairs(|a, b| (a / b).floor()),
        false => ctx.map_pairs(|a, b| (a - floor_remainder(a, b)) / b),
    }
}

/// The remainder that has the sign of the divisor.
fn floor_remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest }
}

fn power(ctx: &OldContext) -> OldValues {
    if ctx.dtype.is_float() {
        return ctx.map_pairs(f64::powf);
    }
    ensure_valid(ctx.real(1)?.iter().all(|&exponent| exponent >= 0.0), "an integer has a negative exponent")?;
    ctx.map_pairs(|base, exponent| base.powf(exponent).round())
}

fn shift_right(ctx: &OldContext) -> OldValues {
    let longest = ctx.dtype.bits().unwrap_or(1) as f64 - 1.0;
    ctx.map_pairs(|value, places| (value as i64 >> places.clamp(0.0, longest.min(63.0)) as u32) as f64)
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
