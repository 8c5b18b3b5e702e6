//! The operators that only Circle has. They follow ONE's compiler and runtime.

mod normalize;
mod sequence;

use super::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::INSTANCE_NORM, Category::Normalization, &["input", "gamma", "beta"])
        .shape(like_input, LIKE_INPUT)
        .takes_activation(ActivationSupport::Clamps)
        .kernel(One(normalize::instances))
        .range(norm_range)
        .layer(0, Some(2), |_, rank| rank.checked_sub(1))
        .axes(any_image_size),
    // ONE publishes neither a kernel for the BCQ operators nor the order of their bits, so they are not run.
    OpDef::new(Op::BCQ_FULLY_CONNECTED, Category::Layer, &["input", "scales", "bits", "bias", "clusters"])
        .macs(|ctx| ctx.per_result(ctx.along(0, 0..1)))
        .weights(1..4)
        .shape(bcq_fully_connected, "A row for each row in the clusters, and the input's columns.")
        .types(&[Type::Is(DType::F32)])
        .takes_activation(ActivationSupport::Clamps),
    OpDef::new(Op::BCQ_GATHER, Category::Transform, &["scales", "bits", "indices", "clusters"])
        .weights(0..2)
        .shape(
            bcq_gather,
            "The clusters' rows by the hidden size, with the indices' shape in place of the axis.",
        )
        .types(&[Type::Is(DType::F32)]),
    OpDef::new(Op::RMS_NORM, Category::Normalization, &["input", "gamma"])
        .shape(rms_norm, LIKE_INPUT)
        .kernel(One(normalize::rows))
        .range(norm_range)
        .layer(0, None, |_, rank| rank.checked_sub(1))
        .axes(rows_apart),
    OpDef::new(Op::ROPE, Category::Math, &["input", "sines", "cosines"])
        .shape(rope, LIKE_INPUT)
        .kernel(One(normalize::rotate))
        .axes(rows_apart),
    // The schema calls the weights of the input `hidden_hidden`, and those of the state `hidden_input`.
    OpDef::new(
        Op::GRU,
        Category::Layer,
        &["input", "weights", "bias", "recurrent weights", "recurrent bias", "state"],
    )
    .macs(|ctx| Some(ctx.rows(0)? * ctx.elements(&[1, 3])))
    .weights(1..5)
    .shape(
        gru,
        "The input's shape with the state's width last, and with 1 first unless return_sequences is set.",
    )
    .kernel(One(sequence::gru)),
    // It writes the new key and value into its caches.
    OpDef::new(
        Op::ATTENTION,
        Category::Layer,
        &[
            "input",
            "query weights",
            "key weights",
            "value weights",
            "output weights",
            "cosines",
            "sines",
            "mask",
            "key cache",
            "value cache",
            "position",
        ],
    )
    .macs(attention_macs)
    .weights(1..8)
    .shape(attention, LIKE_INPUT)
    .kernel(One(sequence::attention))
    .with_effects(),
    // The model that it runs is in another file.
    OpDef::new(Op::RUN_MODEL, Category::Control, &["input"]).opaque().types(&[Type::Stored]).with_effects(),
];

/// Unlike FULLY_CONNECTED, it has the batch last.
fn bcq_fully_connected(ctx: &ShapeContext) -> Inferred {
    let [_, batch] = ctx.ranked(0)?;
    Ok(vec![clustered_rows(ctx, 4)?, batch])
}

/// ONE's runtime goes by the option. Its compiler counts the bits, which are padded to words of 32.
fn bcq_gather(ctx: &ShapeContext) -> Inferred {
    let [_, words] = ctx.ranked(1)?;
    let stated = ctx.node.get(BCQGather::INPUT_HIDDEN_SIZE);
    let table = [clustered_rows(ctx, 3)?, if stated > 0 { stated.into() } else { words * 32 }];
    let axis = axis_in(ctx.node.get(BCQGather::AXIS), table.len())?;
    Ok([&table[..axis], ctx.shape(2)?, &table[axis + 1..]].concat())
}

/// Each cluster is a pair: the bits of a weight, and the number of rows that have so many.
fn clustered_rows(ctx: &ShapeContext, operand: usize) -> Inferred<Dim> {
    let [_, columns] = ctx.ranked(operand)?;
    ctx.equal(&columns, &2.into(), "the length of a cluster and 2")?;
    Ok(if_known(ctx.sizes(operand))?.map(|pairs| pairs.iter().skip(1).step_by(2).sum::<Dim>()).into())
}

fn rms_norm(ctx: &ShapeContext) -> Inferred {
    let (dims, scales) = (ctx.rank_within(0, 1, usize::MAX)?, ctx.fact(1)?.element_count());
    if scales.surely_differs(1) {
        ctx.equal(&dims[dims.len() - 1], &scales, "the input's last dimension and the length of gamma")?;
    }
    Ok(dims.to_vec())
}

fn rope(ctx: &ShapeContext) -> Inferred {
    let dims = ctx.ranked::<4>(0)?;
    for table in [1, 2] {
        if let Some([.., width]) = if_known(ctx.shape(table))? {
            ctx.equal(&dims[3], width, format_args!("the widths of the input and the {}", ctx.name(table)))?;
        }
    }
    Ok(dims.into())
}

/// As ONE's compiler has it: the first axis is time, whatever `time_major` says.
fn gru(ctx: &ShapeContext) -> Inferred {
    let (input, [_, units]) = (ctx.rank_within(0, 2, usize::MAX)?, ctx.ranked(5)?);
    let mut dims = [&input[..input.len() - 1], &[units]].concat();
    if !ctx.node.get(GRU::RETURN_SEQUENCES) {
        dims[0] = 1.into();
    }
    Ok(dims)
}

/// The three projections read rows of the input's width, and the last one gives such rows back.
fn attention(ctx: &ShapeContext) -> Inferred {
    let dims = ctx.ranked::<3>(0)?;
    for weights in 1..4 {
        let [rows, _] = ctx.ranked(weights)?;
        fits(ctx, weights, &[rows, dims[2].clone()])?;
    }
    let [_, columns] = ctx.ranked(4)?;
    fits(ctx, 4, &[dims[2].clone(), columns])?;
    Ok(dims.into())
}

/// The four projections, and the scores and their weighted sum over the whole length of the mask.
fn attention_macs(ctx: &CostContext) -> Option<Dim> {
    let over_the_cache = ctx.along(1, 0..1)? * ctx.shape(7)?.last()? * 2;
    Some(ctx.rows(0)? * (ctx.elements(&[1, 2, 3, 4]) + over_the_cache))
}

/// Without an epsilon, a norm divides 0 by 0 where all values are alike.
fn norm_range(ctx: &RangeContext) -> Range {
    if ctx.node.get(Norm::EPSILON) <= 0.0 { Range::ORDINARY.nan_if(true) } else { usual_range(ctx) }
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn instance_norm_keeps_the_shape() {
        check("in x: f32[?,4,4,1]; y = INSTANCE_NORM(x, [1.0], [0.0])", "f32 N×4×4×1");
    }

    #[test]
    fn clusters_give_the_rows() {
        check(
            "in x: f32[40,3]; in s: f32[16]; in b: i32[16,2]; y = BCQ_FULLY_CONNECTED(x, s, b, _, [[2,5],[3,2]])",
            "f32 7×3",
        );
        check(
            "in s: f32[16]; in b: i32[16,2]; y = BCQ_GATHER(s, b, [0,1,2], [[2,5],[3,2]]) input_hidden_size=40",
            "f32 3×40",
        );
        check(
            "in s: f32[16]; in b: i32[16,2]; y = BCQ_GATHER(s, b, [0,1,2], [[2,5],[3,2]]) axis=1",
            "f32 7×3",
        );
    }

    #[test]
    fn transformer_parts_keep_the_shape() {
        check("in x: f32[?,6,2]; y = RMS_NORM(x, [1.0,1.0])", "f32 N×6×2");
        check(
            "in x: f32[1,6,3]; y = RMS_NORM(x, [1.0,1.0])",
            "error: the input's last dimension and the length of gamma must be equal, but are 3 and 2",
        );
        check("in x: f32[1,2,5,8]; in t: f32[1,1,1,8]; y = ROPE(x, t, t)", "f32 1×2×5×8");
        check(
            "in x: f32[1,2,5,8]; in t: f32[1,1,1,4]; y = ROPE(x, t, t)",
            "error: the widths of the input and the sines must be equal, but are 8 and 4",
        );
        check(
            "in x: f32[1,1,16]; in w: f32[16,16]; in t: f32[1,1,8]; in m: f32[1,1,1,32]; in k: f32[1,32,2,8]; y = ATTENTION(x, w, w, w, w, t, t, m, k, k, i64[0])",
            "f32 1×1×16",
        );
    }

    #[test]
    fn a_gru_gives_its_last_step_or_all() {
        check(
            "in x: f32[7,1,3]; in r: f32[12,4]; in w: f32[12,3]; in b: f32[12]; in s: f32[1,4]; y = GRU(x, w, b, r, b, s)",
            "f32 1×1×4",
        );
        check(
            "in x: f32[7,1,3]; in r: f32[12,4]; in w: f32[12,3]; in b: f32[12]; in s: f32[1,4]; y = GRU(x, w, b, r, b, s) return_sequences=true",
            "f32 7×1×4",
        );
    }
}
