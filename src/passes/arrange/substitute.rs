//! Other spellings of one operator, for back ends that know fewer.

use crate::passes::prelude::*;

pub const RESHAPE: Pass = Pass {
    name: "substitute-reshape",
    summary: "SQUEEZE, EXPAND_DIMS, and a PACK, STRIDED_SLICE or TRANSPOSE that only changes the shape, become RESHAPE.",
    example: "in x: f32[1,8,1]; y = SQUEEZE(x); out y",
    role: Role::Optional { undoes: &[] },
    anchors: RESHAPING,
    rewrite: as_reshape,
};

pub const PAD: Pass = Pass {
    name: "substitute-pad",
    summary: "A PADV2 that pads with zero becomes PAD.",
    example: "in x: f32[4,4]; y = PADV2(x, [[1,1],[0,2]], 0.0); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::PADV2],
    rewrite: as_pad,
};

pub const SPLIT: Pass = Pass {
    name: "substitute-split",
    summary: "A SPLIT_V into equal parts becomes SPLIT.",
    example: "in x: f32[2,8]; low, high = SPLIT_V(x, [4,4], 1) num_splits=2; out low, high",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::SPLIT_V],
    rewrite: as_split,
};

pub const SELECT: Pass = Pass {
    name: "substitute-select",
    summary: "A SELECT whose condition has the shape of its choices becomes SELECT_V2.",
    example: "in a: f32[2,4]; in b: f32[2,4]; less = LESS(a, b); y = SELECT(less, a, b); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::SELECT],
    rewrite: as_select_v2,
};

fn as_reshape(site: &Site) -> Attempt {
    let node = site.anchor;
    let input = reshaped(site, node).filter(|_| node.op != Op::RESHAPE).ok_or(NoMatch)?;
    ensure_keeps_quantization(site, node)?;
    let mut draft = site.draft();
    let reshape = reshape_instead(site, &mut draft, node, input)?;
    draft.replace_anchor(reshape, format!("{node} spelled as RESHAPE"))
}

fn as_pad(site: &Site) -> Attempt {
    let ([input, paddings, value], output) = (site.anchor.operands().ok_or(NoMatch)?, site.anchor.output());
    let is_zero = if site.fact(value).dtype.is_float() {
        site.floats(value)? == [0.0]
    } else {
        // PAD fills a quantized tensor with its zero point.
        let zero = site.scale_and_zero(output);
        site.ints(value)? == [zero.map_or(0, |(_, zero)| zero)]
    };
    ensure(is_zero, value, "is not zero")?;
    let mut draft = site.draft();
    draft.add_node(Node::new(Op::PAD, &[input, paddings], &[output]));
    draft.finish(format!("{} spelled as PAD", site.anchor))
}

fn as_split(site: &Site) -> Attempt {
    let split = site.anchor;
    let [input, sizes, axis] = split.operands().ok_or(NoMatch)?;
    let rank = site.shape(input)?.len();
    let along = site.ints(axis)?.first().and_then(|&axis| from_start(axis, rank)).ok_or(NoMatch)?;
    let size = |id| site.fact(id).shape.as_ref().and_then(|shape| shape.get(along));
    let is_even =
        split.outputs.iter().all(|&part| size(part).is_some() && size(part) == size(split.output()));
    ensure(is_even, sizes, "does not give equal parts")?;
    site.ensure_inferred(input)?;
    let dtype = site.fact(input).dtype;
    let has_kernel = [DType::F32, DType::U8, DType::I8, DType::I16, DType::I32].contains(&dtype);
    ensure(has_kernel, input, format_args!("has type {dtype}, for which the result has no kernel"))?;
    let even =
        Node::new(Op::SPLIT, &[axis, input], &[]).with(AnySplit::NUM_SPLITS, split.outputs.len() as i64);
    site.draft().replace_anchor(even, format!("{split} spelled as SPLIT"))
}

fn as_select_v2(site: &Site) -> Attempt {
    let select = site.anchor;
    let operands: [_; 3] = select.operands().ok_or(NoMatch)?;
    for id in operands {
        ensure(same_shape(site, id, select.output()), id, "lacks the shape of the result")?;
    }
    site.draft()
        .replace_anchor(Node::new(Op::SELECT_V2, &operands, &[]), format!("{select} spelled as SELECT_V2"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::passes::testing::check;

    #[test]
    fn only_a_transpose_of_unit_axes_is_a_reshape() {
        let pass = super::RESHAPE.name;
        check(
            pass,
            "in x: f32[?,1,3]; y = TRANSPOSE(x, [0,2,1]); out y",
            expect!["y = RESHAPE(x, [-1,3,1]) new_shape=[-1,3,1]"],
        );
        check(pass, "in x: f32[?,1,3]; y = TRANSPOSE(x, [2,1,0]); out y", expect![""]);
    }

    #[test]
    fn a_quantized_zero_is_the_zero_point() {
        let model = |value| {
            format!("in x: i8[2]@1,5; const v: i8[1]@1,5 = {value}; y: i8@1,5 = PADV2(x, [[1,1]], v); out y")
        };
        check(super::PAD.name, &model(5), expect!["y = PAD(x, [[1,1]])"]);
        check(super::PAD.name, &model(0), expect![[r#"blocked: Tensor "v" is not zero."#]]);
    }

    #[test]
    fn a_condition_for_each_row_would_broadcast_along_another_axis() {
        let model = "in c: bool[2]; in a: f32[2,2]; y = SELECT(c, a, a); out y";
        check(super::SELECT.name, model, expect![[r#"blocked: Tensor "c" lacks the shape of the result."#]]);
    }

    #[test]
    fn parts_must_be_equal() {
        let model = |sizes| {
            format!("in x: f32[6]; const s: i32[2] = {sizes}; a, b = SPLIT_V(x, s, 0) num_splits=2; out a, b")
        };
        check(super::SPLIT.name, &model("3 -1"), expect!["a, b = SPLIT(0, x) num_splits=2"]);
        check(
            super::SPLIT.name,
            &model("2 -1"),
            expect![[r#"blocked: Tensor "s" does not give equal parts."#]],
        );
    }
}
