//! Operators that scale each row along the last axis by what it holds.

pub mod float;
mod quantized;

use crate::ops::prelude::*;

const SOFTMAX: OpDef = OpDef::new(Op::SOFTMAX, Category::Activation, &["input"])
    .shape(|ctx| Ok(ctx.rank_within(0, 1, usize::MAX)?.to_vec()), LIKE_INPUT)
    .axes(|axis| axis.spanned_if(axis.is_last()))
    .traits(&[AlongLastAxis, KeepsStoredType]);

pub const DEFINITIONS: &[OpDef] = &[
    SOFTMAX
        .types(&[Type::Requantized(&[DType::I8, DType::U8], &[DType::I16])])
        .kernel(One(|ctx| quantized::softmax(ctx)?.map_or_else(|| float::softmax(ctx), Ok)))
        .range(|ctx| ctx.within(0.0, 1.0).nan_if(ctx.x.is_infinite()))
        .in_place(1),
    SOFTMAX
        .for_op(Op::LOG_SOFTMAX)
        .shape(like_input, LIKE_INPUT)
        .kernel(One(|ctx| quantized::log_softmax(ctx)?.map_or_else(|| float::log_softmax(ctx), Ok))),
    OpDef { category: Category::Normalization, ..SOFTMAX.for_op(Op::L2_NORMALIZATION) }
        .takes_activation(ActivationSupport::Refuses)
        .kernel(One(|ctx| quantized::unit_length(ctx)?.map_or_else(|| float::unit_length(ctx), Ok))),
    OpDef::new(Op::LOCAL_RESPONSE_NORMALIZATION, Category::Normalization, &["input"])
        .shape(|ctx| Ok(ctx.ranked::<4>(0)?.into()), LIKE_INPUT)
        .kernel(One(float::local_response))
        .axes(rows_apart),
];
