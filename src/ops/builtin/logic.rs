//! Comparisons, logical operators, and choosing elements by a condition.

use std::cmp::Ordering;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::elementwise::{BINARY, broadcast_pair, unary};
use crate::infer::arithmetic::{greater, less, not, not_equal};
use crate::ops::prelude::*;
use crate::schema::DType::Bool;
use crate::tensor::fixed_point::{doubling_high_mul, unchecked_shift};
use crate::tensor::in_blocks;

const fn comparison(op: Op, run: fn(&KernelContext) -> Evaluated) -> OpDef {
    BINARY.for_op(op).types(&[Type::Is(Bool)]).kernel(One(run))
}

const fn logical(op: Op, run: fn(&KernelContext) -> Evaluated) -> OpDef {
    comparison(op, run).shape(|ctx| ctx.typed(0, &[Bool]).and_then(|()| broadcast_pair(ctx)), BROADCAST)
}

const SELECT: OpDef = OpDef::new(Op::SELECT, Category::Math, &["condition", "if true", "if false"])
    .types(&[Type::Like(1)])
    .kernel(One(choose))
    .traits(&[Selects, Exact]);

pub const DEFINITIONS: &[OpDef] = &[
    comparison(Op::EQUAL, |ctx| compare(ctx, Ordering::is_eq)).pointwise(|pair| not(&[not_equal(pair)])),
    comparison(Op::NOT_EQUAL, |ctx| compare(ctx, Ordering::is_ne)).pointwise(not_equal),
    comparison(Op::GREATER, |ctx| compare(ctx, Ordering::is_gt)).pointwise(greater),
    comparison(Op::GREATER_EQUAL, |ctx| compare(ctx, Ordering::is_ge)).pointwise(|pair| not(&[less(pair)])),
    comparison(Op::LESS, |ctx| compare(ctx, Ordering::is_lt)).pointwise(less),
    comparison(Op::LESS_EQUAL, |ctx| compare(ctx, Ordering::is_le)).pointwise(|pair| not(&[greater(pair)])),
    logical(Op::LOGICAL_AND, |ctx| ctx.zip(|a: u8, b| u8::from(a.min(b) != 0))).pointwise(arithmetic::and),
    logical(Op::LOGICAL_OR, |ctx| ctx.zip(|a: u8, b| u8::from(a | b != 0))).pointwise(arithmetic::or),
    unary(Op::LOGICAL_NOT, |x| (x == 0.0).into())
        .on(Kind::Integer, |ctx| ctx.result(ctx.values::<u8>(0)?.iter().map(|&x| u8::from(x == 0)).collect()))
        .shape(|ctx| ctx.typed(0, &[Bool]).and_then(|()| like_input(ctx)), LIKE_INPUT)
        .pointwise(not),
    SELECT.shape(select, "The shape that both choices share.").values(selected_values).axes_of(
        ALL_OPERANDS,
        |axis| match (axis.operand, axis.input.len()) {
            (0, 1) => axis.kept(),
            _ => axis.aligned_right(),
        },
    ),
    SELECT
        .for_op(Op::SELECT_V2)
        .shape(select_v2, "The shapes of the condition and both choices, broadcast together.")
        .pointwise(arithmetic::select)
        .traits(&[ElementWise]),
];

fn select(ctx: &ShapeContext) -> Inferred {
    if let Some(kept) = single_choice(ctx)? {
        return Ok(kept);
    }
    let dims = common_shape(ctx, 1..3)?;
    match (if_known(ctx.shape(0))?, dims.split_first()) {
        (None | Some([]), _) => Ok(dims),
        (Some([rows]), Some((first, rest))) => {
            Ok([&[ctx.equal(rows, first, "the condition's length and the choices' rows")?], rest].concat())
        }
        (Some(condition), _) => {
            require!(
                condition.len() == dims.len(),
                "a condition of {} cannot choose from {}",
                shape_text(condition),
                shape_text(&dims)
            );
            ctx.equal_shapes(condition, &dims, "the condition and the choices")
        }
    }
}

fn select_v2(ctx: &ShapeContext) -> Inferred {
    match single_choice(ctx)? {
        Some(kept) => Ok(kept),
        None => ctx.broadcast(ctx.shape(0)?, &ctx.broadcast(ctx.shape(1)?, ctx.shape(2)?)?),
    }
}

/// Checks the types. If all four tensors hold one element, the kernel keeps the output's stored shape.
fn single_choice(ctx: &ShapeContext) -> Inferred<Option<Vec<Dim>>> {
    ctx.typed(0, &[Bool])?;
    ctx.same_type([1, 2])?;
    let is_single = |operand| ctx.fact(operand).is_ok_and(|fact| fact.element_count() == 1);
    let stored = ctx.stored_output(0).filter(|output| output.element_count() == Some(1));
    let stored = stored.filter(|_| (0..3).all(is_single)).and_then(Fact::stored_output_dims);
    Ok(stored.map(|dims| vec![1.into(); dims.len()]))
}

/// SELECT pairs a vector of conditions with the rows, which is not how broadcasting pairs them.
fn selected_values(ctx: &ShapeContext, shape: &[i64]) -> Option<Vec<Element>> {
    let picks_rows = shape.len() > 1 && ctx.fact(0).ok()?.rank() == Some(1);
    arithmetic::pointwise(ctx, shape, arithmetic::select).filter(|_| !picks_rows)
}

/// `holds` says whether the comparison is true of operands in that order. Only inequality is true of a NaN.
pub fn compare(ctx: &KernelContext, holds: fn(Ordering) -> bool) -> Evaluated {
    let [less, equal, greater] = [Ordering::Less, Ordering::Equal, Ordering::Greater].map(holds);
    let answer = move |is_less: bool, is_equal: bool, is_greater: bool| {
        u8::from(is_less & less | is_equal & equal | is_greater & greater | !is_equal & less & greater)
    };
    let of_integers = |a: i128, b: i128| answer(a < b, a == b, a > b).into();
    match (ctx.kind()?, ctx.dtype(0)?) {
        (Kind::Float32, _) => ctx.zip(move |a: f32, b| answer(a < b, a == b, a > b)),
        (Kind::Integer, _) => ctx.combine_integers([0, 1], &of_integers),
        // LiteRT orders int16 as it is stored, and heeds the scales only for equality.
        (Kind::Quantized, DType::I16) if less != greater => ctx.combine_integers([0, 1], &of_integers),
        (Kind::Quantized, _) => {
            let scales = [ctx.scale_and_zero(0)?.0, ctx.scale_and_zero(1)?.0]
                .map(|scale| Multiplier::of(scale.into()));
            // Each operand becomes its real value, rounded to a 256th.
            let rescale = |operand: usize, steps: &mut [i32]| {
                let Multiplier { mantissa, shift } = scales[operand];
                steps
                    .iter_mut()
                    .for_each(|x| *x = unchecked_shift(doubling_high_mul(*x << 8, mantissa), -shift));
            };
            ctx.zip_step_blocks(&rescale, &|left, right| {
                left.iter_mut().zip(right).for_each(|(a, &b)| *a = answer(*a < b, *a == b, *a > b).into());
            })
        }
        (_, DType::String) => {
            let strings = [ctx.array(0)?, ctx.array(1)?].map(|array| array.strings().unwrap_or_default());
            let places = |operand: usize| {
                Array::new(DType::U32, ctx.shape(operand)?, (0..strings[operand].len() as u32).collect())
            };
            let mut answers = Vec::new();
            in_blocks([&places(0)?, &places(1)?], ctx.output_shape(0)?, &mut |_, [a, b]| {
                let pairs = cast_slice::<_, u32>(a).iter().zip(cast_slice::<_, u32>(b));
                let order = |(&a, &b): (&u32, &u32)| strings[0][a as usize].cmp(&strings[1][b as usize]);
                answers.extend(pairs.map(|pair| u8::from(holds(order(pair)))));
            })?;
            ctx.result(answers)
        }
        _ => ctx.zip_reals(&|a, b| answer(a < b, a == b, a > b).into()),
    }
}

/// Copies each element from the second operand or the third, as the first says.
pub fn choose(ctx: &KernelContext) -> Evaluated {
    let (mut condition, shape) = (ctx.array(0)?.clone(), ctx.output_shape(0)?);
    // SELECT's vector of conditions runs along the first axis.
    if let (Op::SELECT, &[rows], [_, inner @ ..]) = (ctx.node.op, condition.shape(), shape) {
        condition = condition.reshaped(&[vec![rows], vec![1; inner.len()]].concat())?;
    }
    let (chosen, otherwise, mut output) = (ctx.array(1)?, ctx.array(2)?, ctx.zeroed(0)?);
    let types = [condition.dtype(), chosen.dtype(), otherwise.dtype()];
    ensure_valid(
        types == [Bool, output.dtype(), output.dtype()],
        "the operands' types do not fit each other",
    )?;
    let width = output.element_width()?;
    let pick = match width {
        1 => pick::<u8>,
        2 => pick::<u16>,
        4 => pick::<u32>,
        8 => pick::<[u32; 2]>,
        _ => return Err(unsupported(format_args!("kernel for {}", output.dtype()))),
    };
    let bytes = output.bytes_mut();
    in_blocks([&condition, chosen, otherwise], shape, &mut |place, blocks| {
        pick(blocks, &mut bytes[place.start * width..])
    })?;
    Ok(output)
}

fn pick<T: Pod>([condition, chosen, otherwise]: [&[u8]; 3], output: &mut [u8]) {
    let choices = cast_slice::<_, T>(chosen).iter().zip(cast_slice(otherwise));
    for ((result, &holds), (&a, &b)) in cast_slice_mut(output).iter_mut().zip(condition).zip(choices) {
        *result = if holds != 0 { a } else { b };
    }
}
