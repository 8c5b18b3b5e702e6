//! Exact detours around a type that a back end's kernel lacks.

use std::rc::Rc;

use crate::graph::Quantization;
use crate::passes::prelude::*;

pub const UINT8: Pass = Pass {
    name: "lower-uint8-conversion",
    summary: "A QUANTIZE from float to UINT8 goes by way of INT8, and a CAST from UINT8 to float becomes a DEQUANTIZE at scale 1.",
    example: "in x: f32[1,8]; q: u8@0.1,120 = QUANTIZE(x); y: f32 = CAST(q); out y",
    role: Role::Optional { undoes: &["remove-redundant-quantize"] },
    anchors: &[Op::QUANTIZE, Op::CAST],
    rewrite: around_uint8,
};

pub const DIVISION: Pass = Pass {
    name: "divide-index-as-float",
    summary: "FLOOR_DIV or FLOOR_MOD of an ARG_MAX's position by a constant is done in floats, which hold such numbers exactly.",
    example: "in x: f32[4,12]; best = ARG_MAX(x, 1) output_type=INT32; y = FLOOR_DIV(best, 3); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::FLOOR_DIV, Op::FLOOR_MOD],
    rewrite: divide_as_floats,
};

/// Up to here, the quotient of two float32 integers never rounds up to the next integer.
const LARGEST_INDEX: i64 = 1 << 23;

fn around_uint8(site: &Site) -> Attempt {
    let (node, output, mut draft) = (site.anchor, site.anchor.output(), site.draft());
    let [x] = node.operands().ok_or(NoMatch)?;
    let quantized = |role, dtype, scale, zero_point| Tensor {
        quantization: Some(Rc::new(Quantization::per_tensor(scale, zero_point))),
        ..Tensor::new(&site.name(role), dtype)
    };
    let (first, between, second) = match (node.op, site.fact(x).dtype, site.fact(output).dtype) {
        (Op::QUANTIZE, DType::F32, DType::U8) => {
            let (scale, zero) =
                site.scale_and_zero(output).filter(|(_, zero)| (0..256).contains(zero)).ok_or(NoMatch)?;
            (
                Node::new(Op::QUANTIZE, &[x], &[]),
                quantized("signed", DType::I8, scale, zero - 128),
                Op::QUANTIZE,
            )
        }
        (Op::CAST, DType::U8, DType::F32) => {
            // A RESHAPE copies the stored numbers, whatever scale they had.
            site.ensure_inferred(x)?;
            let sizes = reshape_target(site.shape(x)?).ok_or_else(|| site.dynamic(x))?;
            ensure(!sizes.is_empty(), x, "is a scalar")?;
            (reshape(&mut draft, x, &sizes), quantized("counts", DType::U8, 1.0, 0), Op::DEQUANTIZE)
        }
        _ => return Err(NoMatch),
    };
    let between = draft.add_tensor(between);
    draft.add_node(first.with_output(between));
    draft.replace_anchor(
        Node::new(second, &[between], &[]),
        format!("{node} spelled out in simpler operators"),
    )
}

fn divide_as_floats(site: &Site) -> Attempt {
    let node = site.anchor;
    let [index, divisor] =
        node.operands().filter(|&[_, divisor]| site.graph.is_constant(divisor)).ok_or(NoMatch)?;
    let search = site.producer(before_reshape(site, index).unwrap_or(index));
    let search = search.filter(|search| matches!(search.op, Op::ARG_MAX | Op::ARG_MIN));
    let [values, axis] = search.and_then(MatchedNode::operands).ok_or(NoMatch)?;
    site.ensure_type(index, &[DType::I32])?;
    site.ensure_inferred(values)?;
    let shape = site.shape(values)?;
    let is_short =
        site.axes(axis, shape.len())?.iter().all(|&axis| shape[axis].surely_at_most(LARGEST_INDEX));
    ensure(is_short, values, "may have more positions than a float counts exactly")?;
    let divisors = site.ints(divisor)?;
    ensure(
        divisors.iter().all(|own| (1..=LARGEST_INDEX).contains(own)),
        divisor,
        "is not a small positive number",
    )?;

    let mut draft = site.draft();
    let divisors = divisors.into_iter().map(|own| own as f32).collect_vec();
    let divisor = draft.floats("divisor", &site.fixed_shape(divisor)?, &divisors);
    let position = draft.compute("position", Node::new(Op::CAST, &[index], &[]), divisor);
    let result = draft.compute("result", Node::new(node.op, &[position, divisor], &[]), divisor);
    draft.replace_anchor(Node::new(Op::CAST, &[result], &[]), format!("{node} works on floats"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::{DIVISION, UINT8};
    use crate::passes::testing::check;

    #[test]
    fn both_conversions_take_a_detour() {
        check(
            UINT8.name,
            UINT8.example,
            expect![[r#"
            q/signed = QUANTIZE(x)
            q = QUANTIZE(q/signed)
            y/counts = RESHAPE(q, [1,8]) new_shape=[1,8]
            y = DEQUANTIZE(y/counts)
        "#]],
        );
    }

    #[test]
    fn only_a_position_is_known_to_be_small() {
        check(
            DIVISION.name,
            DIVISION.example,
            expect![[r#"
            best = ARG_MAX(x, 1) output_type=INT32
            y/position = CAST(best)
            y/result = FLOOR_DIV(y/position, 3.0)
            y = CAST(y/result)
        "#]],
        );
        check(
            DIVISION.name,
            &DIVISION.example.replace("[4,12]", "[4,?]"),
            expect![[r#"blocked: Tensor "x" may have more positions than a float counts exactly."#]],
        );
        check(DIVISION.name, "in x: i32[4]; y = FLOOR_DIV(x, 3); out y", expect![""]);
    }
}
