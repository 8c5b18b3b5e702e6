//! Operators that draw random numbers.

use crate::ops::prelude::*;
use crate::ops::resources::identity;
use crate::tensor::philox::{normal_pair, philox, uniform, uniform_wide};

const DRAW: OpDef = OpDef::new(Op::RANDOM_UNIFORM, Category::Transform, &["shape"])
    .shape(|ctx| spelled_shape(ctx, 0), "The values of the shape.")
    .types(&[Type::Is(DType::F32)])
    .with_effects();

pub const DEFINITIONS: &[OpDef] = &[
    DRAW.for_op(Op::RANDOM_STANDARD_NORMAL).kernel(One(|ctx| draw(ctx, normal_pair))),
    DRAW.for_op(Op::RANDOM_UNIFORM).kernel(One(|ctx| draw(ctx, |pair| pair.map(uniform)))),
    OpDef::new(Op::MULTINOMIAL, Category::Transform, &["logits", "samples"])
        .shape(multinomial, "The logits' batch by the number of samples.")
        .types(&[Type::Either(DType::I64, DType::I32)])
        .kernel(One(sample))
        .with_effects(),
];

fn multinomial(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, &[DType::I32])?;
    ctx.ranked::<0>(1)?;
    let ([batch, classes], samples) = (ctx.ranked(0)?, ctx.size(1)?);
    ctx.at_least(&classes, 1, "the number of classes")?;
    ctx.at_least(&samples, 0, "the number of samples")?;
    Ok(vec![batch, samples])
}

/// The node's random words, in pairs. Its next run starts `blocks` of four words further on.
///
/// Without a seed, LiteRT draws other numbers each time that it loads the model. Here each such node gets a stream of
/// its own, so that a run can be repeated.
fn pairs(ctx: &KernelContext, blocks: u128) -> Evaluated<impl Iterator<Item = [u32; 2]>> {
    // LiteRT keeps only 32 bits of a seed.
    let [key, stream] = [Random::SEED, Random::SEED2].map(|seed| ctx.node.get(seed) as i32 as u64);
    let is_seeded = (key, stream) != (0, 0);
    ctx.ensure_defined(|| is_seeded, "its numbers are random")?;
    let counters = &mut ctx.runtime.resources().borrow_mut().counters;
    let stream = if is_seeded { stream } else { counters.len() as u64 };
    let counter = counters.entry(identity(ctx.node)).or_insert(u128::from(stream) << 64);
    let first = std::mem::replace(counter, counter.wrapping_add(blocks));
    let block = move |block| philox(key, first.wrapping_add(block));
    Ok((0..).map(block).flat_map(|[a, b, c, d]| [[a, b], [c, d]]))
}

fn draw(ctx: &KernelContext, floats: fn([u32; 2]) -> [f32; 2]) -> Evaluated {
    let count = ctx.count()?;
    ctx.result(pairs(ctx, count.div_ceil(4) as u128)?.flat_map(floats).take(count).collect())
}

/// A logit that is not finite has no chance.
fn sample(ctx: &KernelContext) -> Evaluated {
    let ([batch, classes], [_, samples]) = (ctx.sizes(0)?, ctx.output_sizes()?);
    let mut pairs = pairs(ctx, (batch * samples.next_multiple_of(4)) as u128 * 512)?;
    let mut drawn = Vec::with_capacity(batch * samples);
    for logits in ctx.values::<f32>(0)?.chunks_exact(classes) {
        let largest = logits.iter().copied().filter(|logit| logit.is_finite()).fold(f32::MIN, f32::max);
        let mut total = 0.0;
        let add = |&logit: &f32| {
            total += if logit.is_finite() { libm::exp(f64::from(logit) - f64::from(largest)) } else { 0.0 };
            total
        };
        let totals = logits.iter().map(add).collect_vec();
        let class = |pair| totals.partition_point(|&sum| sum <= uniform_wide(pair) * total) as f64;
        drawn.extend(pairs.by_ref().take(samples).map(class));
    }
    Array::from_numbers(ctx.output_dtype(0)?, &[batch, samples], drawn)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn operands_say_how_many_to_draw() {
        check("y = RANDOM_UNIFORM([2,3])", "f32 2×3");
        check("in x: f32[?,5]; y: i32 = MULTINOMIAL(x, 3)", "i32 N×3");
        check("in x: f32[2,5]; y: i64 = MULTINOMIAL(x, [3])", "error: samples must have rank 0, but is 1");
    }
}
