//! Operators that scale each row along the last axis by what it holds.

use crate::ops::prelude::*;

const SOFTMAX: OpDef = OpDef::new(Op::SOFTMAX, Category::Activation, &["input"])
    .shape(|ctx| Ok(ctx.rank_within(0, 1, usize::MAX)?.to_vec()), LIKE_INPUT)
    .axes(rows_apart)
    .traits(&[AlongLastAxis]);

pub const DEFINITIONS: &[OpDef] = &[
    SOFTMAX
        .types(&[Type::Requantized(&[DType::I8, DType::U8], &[DType::I16])])
        .kernel(Real(softmax))
        .range(|ctx| ctx.within(0.0, 1.0).nan_if(ctx.x.is_infinite()))
        .in_place(1),
    SOFTMAX
        .for_op(Op::LOG_SOFTMAX)
        .shape(like_input, LIKE_INPUT)
        .kernel(Real(|ctx| ctx.map_rows(|row| log_softmax(row, 1.0)))),
    OpDef { category: Category::Normalization, ..SOFTMAX.for_op(Op::L2_NORMALIZATION) }
        .takes_activation(ActivationSupport::Refuses)
        .kernel(Real(unit_length)),
    OpDef::new(Op::LOCAL_RESPONSE_NORMALIZATION, Category::Normalization, &["input"])
        .shape(|ctx| Ok(ctx.ranked::<4>(0)?.into()), LIKE_INPUT)
        .axes(rows_apart),
];

fn log_softmax(row: &mut [f64], beta: f64) {
    let peak = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total: f64 = row.iter().map(|x| ((x - peak) * beta).exp()).sum();
    row.iter_mut().for_each(|x| *x = (*x - peak) * beta - total.ln());
}

fn softmax(ctx: &OldContext) -> OldValues {
    let beta = ctx.node.get(Softmax::BETA).into();
    Ok(ctx.map_rows(|row| log_softmax(row, beta))?.into_iter().map(f64::exp).collect())
}

fn unit_length(ctx: &OldContext) -> OldValues {
    const SHORTEST: f64 = 1e-6;
    ctx.map_rows(|row| {
        let length = row.iter().map(|x| x * x).sum::<f64>().sqrt().max(SHORTEST);
        row.iter_mut().for_each(|x| *x /= length);
    })
}
