//! Some back ends have an operator for floats alone. Between a DEQUANTIZE and a QUANTIZE it can stand in for the 8-bit
//! one, but only where it rounds alike: later layers would amplify a difference of one step.

use crate::passes::prelude::*;
use crate::passes::remove;

pub const PASS: Pass = Pass {
    name: "compute-in-float",
    summary: "An 8-bit AVERAGE_POOL_2D, RELU, final SOFTMAX or change of sign works on floats, between a DEQUANTIZE and a QUANTIZE.",
    example: "in x: i8[1,3,3,4]@0.05,-10; y: i8@0.05,-10 = AVERAGE_POOL_2D(x) filter=3 padding=VALID; out y",
    role: Role::Optional { undoes: &[remove::quantize::REDUNDANT.name] },
    anchors: &[Op::AVERAGE_POOL_2D, Op::SOFTMAX, Op::QUANTIZE, Op::RELU, Op::RELU6, Op::RELU_N1_TO_1],
    rewrite,
};

/// A mean of n steps is at least 1/2n from a tie, unless it is one. Up to here, float32 errs by less than half of that.
const LARGEST_WINDOW: i64 = 128;
/// XNNPACK's SOFTMAX pays for each row, so on many short ones it is slower than LiteRT's 8-bit kernel.
const SHORT_ROW: i64 = 32;
const FEW_ROWS: i64 = 8;

fn rewrite(site: &Site) -> Attempt {
    let (node, output) = (site.anchor, site.anchor.output());
    let [x] = node.operands().ok_or(NoMatch)?;
    let grid = |id| site.scale_and_zero(id).filter(|_| matches!(site.fact(id).dtype, DType::I8 | DType::U8));
    let ((scale, zero), (output_scale, _)) = grid(x).zip(grid(output)).ok_or(NoMatch)?;
    ensure((1e-12..1e12).contains(&scale), x, "has too extreme a scale for float32")?;
    let changes_sign = site.fact(x).dtype != site.fact(output).dtype;
    if changes_sign != (node.op == Op::QUANTIZE) {
        return Err(NoMatch);
    }
    let would_round = "changes the scale, which floats would round differently";
    match node.op {
        Op::SOFTMAX => ensure_final_softmax(site)?,
        Op::QUANTIZE => ensure(scale == output_scale, node.id, would_round)?,
        _ => ensure(keeps_quantization(site, node), node.id, would_round)?,
    }
    site.ensure_no_activation(node)?;
    if let Some((low, high)) = Activation::of(node.op).and_then(Activation::bounds) {
        let is_tie = |bound: f32| ((bound / scale).abs().fract() - 0.5).abs() < 1e-3;
        ensure(!is_tie(low) && !is_tie(high), node.id, "clamps halfway between two steps")?;
    }

    let mut draft = site.draft();
    let mut real = draft.add_tensor(Tensor::new(&site.name("real"), DType::F32));
    draft.add_node(Node::new(Op::DEQUANTIZE, &[x], &[real]));
    if node.op != Op::QUANTIZE {
        real = draft.compute("result", Node { version: 1, ..node.to_node().with_input(0, real) }, real);
    }
    if node.op == Op::AVERAGE_POOL_2D {
        real = with_ties_broken(site, &mut draft, real, scale, zero)?;
    }
    draft.replace_anchor(Node::new(Op::QUANTIZE, &[real], &[]), format!("{node} computed in floats"))
}

/// A float SOFTMAX may round a probability to the next step, so no layer may follow.
fn ensure_final_softmax(site: &Site) -> Attempt<()> {
    let (softmax, output) = (site.anchor, site.anchor.output());
    let only_converts = |reader: NodeId| {
        MatchedNode::at(site.graph, reader).is_some_and(|reader| {
            let keeps_scale = || {
                let scale = |id| site.scale_and_zero(id).map(|(scale, _)| scale);
                scale(reader.output()) == scale(output)
            };
            let converts = reader.op == Op::DEQUANTIZE
                || (matches!(reader.op, Op::QUANTIZE | Op::RESHAPE) && keeps_scale());
            converts && site.graph.readers(reader.output()).is_empty()
        })
    };
    let is_final = site.is_entry && site.graph.readers(output).iter().copied().all(only_converts);
    ensure(
        is_final,
        softmax.id,
        "feeds other operators, which would amplify a result that is rounded differently",
    )?;
    // LiteRT's kernel ignores the output's quantization, which converters always set to this.
    let least = site.fact(output).dtype.integer_range().map(|(least, _)| least);
    let is_usual = site.scale_and_zero(output) == least.map(|least| (1.0 / 256.0, least));
    ensure(is_usual, output, "is not quantized as probabilities are")?;
    let [rows @ .., classes] = &site.tensor(output).shape[..] else { return Err(NoMatch) };
    let rows = rows.iter().fold(1i64, |count, &size| count.saturating_mul(size.into()));
    let is_fast = i64::from(*classes) >= SHORT_ROW || rows <= FEW_ROWS;
    ensure(is_fast, softmax.id, "has many short rows, which take longer in floats")
}

/// LiteRT's integer kernel rounds a tie away from the stored 0. A nudge that way settles ties, and moves nothing else.
fn with_ties_broken(
    site: &Site,
    draft: &mut Draft,
    mean: TensorId,
    scale: f32,
    zero: i64,
) -> Attempt<TensorId> {
    let pool = site.anchor;
    let window = POOL_SIZES.map(|size| pool.get(size)).into_iter().fold(1, i64::saturating_mul);
    let too_large = "averages too many values for float32 to round them alike";
    ensure((1..=LARGEST_WINDOW).contains(&window), pool.id, too_large)?;
    // At an edge, SAME averages fewer values.
    if window % 2 == 1 && pool.get(Strided::PADDING) == Some(Padding::VALID) {
        return Ok(mean);
    }
    let mut nudge = draft.floats("nudge", &[], &[scale / (4 * window) as f32]);
    if site.fact(pool.output()).dtype == DType::I8 {
        let [offset, slope] = [("zero", zero as f32 * scale), ("slope", 2.0 / scale)]
            .map(|(role, value)| draft.floats(role, &[], &[value]));
        let stored = draft.compute("stored", Node::new(Op::ADD, &[mean, offset], &[]), mean);
        let sign = Node::new(Op::MUL, &[stored, slope], &[]).with_activation(Activation::RELU_N1_TO_1);
        let sign = draft.compute("sign", sign, mean);
        nudge = draft.compute("outwards", Node::new(Op::MUL, &[sign, nudge], &[]), mean);
    }
    Ok(draft.compute("nudged", Node::new(Op::ADD, &[mean, nudge], &[]), mean))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn only_an_even_window_has_ties() {
        check(
            PASS.name,
            PASS.example,
            expect![[r#"
                y/real = DEQUANTIZE(x)
                y/result = AVERAGE_POOL_2D(y/real) padding=VALID filter_width=3 filter_height=3
                y = QUANTIZE(y/result)
            "#]],
        );
        let model =
            "in x: i8[1,2,2,4]@0.5,-10; y: i8@0.5,-10 = AVERAGE_POOL_2D(x) filter=2 padding=VALID; out y";
        check(
            PASS.name,
            model,
            expect![[r#"
                y/real = DEQUANTIZE(x)
                y/result = AVERAGE_POOL_2D(y/real) padding=VALID filter_width=2 filter_height=2
                y/stored = ADD(y/result, -5.0)
                y/sign = MUL(y/stored, 4.0) act=RELU_N1_TO_1
                y/outwards = MUL(y/sign, 0.03125)
                y/nudged = ADD(y/result, y/outwards)
                y = QUANTIZE(y/nudged)
            "#]],
        );
    }

    #[test]
    fn what_may_round_differently_must_come_last() {
        let softmax = "in x: i8[1,4]@0.1,0; p: i8@0.00390625,-128 = SOFTMAX(x) beta=1";
        check(
            PASS.name,
            &format!("{softmax}; out p"),
            expect![[r#"
            p/real = DEQUANTIZE(x)
            p/result = SOFTMAX(p/real) beta=1.0
            p = QUANTIZE(p/result)
        "#]],
        );
        check(
            PASS.name,
            &format!("{softmax}; y: i8@0.1,0 = MUL(p, x); out y"),
            expect![[
                r#"blocked: SOFTMAX "p" feeds other operators, which would amplify a result that is rounded differently."#
            ]],
        );
        check(
            PASS.name,
            "in x: i8[4]@0.1,0; y: i8@0.03,-128 = RELU(x); out y",
            expect![[r#"blocked: RELU "y" changes the scale, which floats would round differently."#]],
        );
    }
}
