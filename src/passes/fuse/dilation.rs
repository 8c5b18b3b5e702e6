use super::layer::ensure_not_hybrid;
use super::window::{Window, ensure_same_quantization, margins, paddings};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-dilation",
    summary: "A convolution between SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND becomes a dilated convolution.",
    example: "in x: f32[1,8,8,3]; const w: f32[2,3,3,3] = random; pieces = SPACE_TO_BATCH_ND(x, [2,2], [[2,2],[2,2]])
        conv = CONV_2D(pieces, w, [0.5,1.0]) padding=VALID; y = BATCH_TO_SPACE_ND(conv, [2,2], [[0,0],[0,0]]); out y",
    role: Role::Default,
    anchors: &[Op::BATCH_TO_SPACE_ND],
    rewrite,
};

/// Kernels keep dilation and padding in 16 bits.
const WIDEST: i64 = i16::MAX as i64;

/// A convolution of the pieces that SPACE_TO_BATCH_ND cuts.
struct Pieces<'a> {
    split: MatchedNode<'a>,
    conv: MatchedNode<'a>,
    /// For a sequence, the operators that make an image of it, and a sequence of the result.
    reshapes: Option<[MatchedNode<'a>; 2]>,
}

fn find<'a>(site: &Site<'a>, convolved: TensorId) -> Option<Pieces<'a>> {
    let as_reshape = |id| site.producer(id).filter(|&node| reshaped(site, node).is_some());
    let back = as_reshape(convolved);
    let conv = site.producer(back.map_or(Some(convolved), |node| node.input(0))?)?;
    let image = conv.input(0).filter(|_| matches!(conv.op, Op::CONV_2D | Op::DEPTHWISE_CONV_2D))?;
    let reshapes = match back {
        Some(back) => Some([as_reshape(image)?, back]),
        None => None,
    };
    let split =
        site.made_by(reshapes.map_or(Some(image), |[there, _]| there.input(0))?, Op::SPACE_TO_BATCH_ND)?;
    Some(Pieces { split, conv, reshapes })
}

/// Whether the height (0) or the width (1) of the convolution is the length of a sequence.
fn length_axis(
    site: &Site,
    conv: MatchedNode,
    [there, back]: [MatchedNode; 2],
    windows: &[Window; 2],
) -> Attempt<usize> {
    let adds_unit = |sequence: Option<TensorId>, image, unit| {
        let sequence = sequence.and_then(|id| dims(site, id)).filter(|shape| shape.len() == 3);
        sequence.is_some_and(|shape| dims(site, image) == Some(&with_unit_axis(shape, unit)))
    };
    let found = [1, 0].into_iter().find(|&axis| {
        windows[1 - axis].span == 1
            && adds_unit(there.input(0), there.output(), 2 - axis)
            && adds_unit(Some(back.output()), conv.output(), 2 - axis)
    });
    Ok(found.ok_or_else(|| Reason::new(conv.id, "does not run along the length of the pieces alone"))?)
}

fn rewrite(site: &Site) -> Attempt {
    let join = site.anchor;
    let [convolved, join_block, crops] = join.operands().ok_or(NoMatch)?;
    let Pieces { split, conv, reshapes } = find(site, convolved).ok_or(NoMatch)?;
    let [x, block, pads] = split.operands().ok_or(NoMatch)?;

    let windows = Window::of(site, conv)?;
    let axes = match reshapes {
        Some(reshapes @ [there, back]) => {
            site.ensure_only_read_by(conv.output(), back)?;
            site.ensure_inferred(back.output())?;
            ensure_keeps_quantization(site, there)?;
            ensure_keeps_quantization(site, back)?;
            vec![length_axis(site, conv, reshapes, &windows)?]
        }
        None => vec![0, 1],
    };
    let block = site.ints(block)?;
    ensure(
        block.len() == axes.len() && block == site.ints(join_block)?,
        join.id,
        "joins other blocks than were split",
    )?;
    site.ensure_only_read_by(convolved, join)?;
    ensure_not_hybrid(site, conv)?;
    ensure_same_quantization(site, x, split)?;
    ensure_same_quantization(site, convolved, join)?;
    ensure(
        windows.iter().all(|window| window.stride == 1),
        conv.id,
        "has a stride, which would skip whole blocks",
    )?;

    // What a dilated VALID convolution would need around `x`, and what SAME would give it.
    let (mut node, mut needed, mut same) = (conv.to_node(), Vec::new(), Vec::new());
    let amounts = margins(site, pads)?.into_iter().zip(margins(site, crops)?);
    for ((&axis, block), (pad, crop)) in axes.iter().zip(block).zip(amounts) {
        let reach = windows[axis].span - 1;
        let dilation = conv.get(DILATIONS[axis]).saturating_mul(block);
        let fits = (1..=WIDEST).contains(&dilation) && block > 0 && reach.saturating_mul(block) <= WIDEST;
        ensure(fits, conv.id, "would get a dilation that kernels cannot hold")?;
        let own = if conv.get(Strided::PADDING) == Some(Padding::SAME) { halves(reach) } else { [0, 0] };
        needed.push([0, 1].map(|side| &pad[side] - &crop[side] + own[side] * block));
        same.push(halves(reach * block).map(Dim::from));
        node = node.with(DILATIONS[axis], dilation);
    }

    let mut draft = site.draft();
    let is_same = needed == same;
    let (mut input, mut back) = (x, None);
    if reshapes.is_some() {
        let (unit, shapes) = (2 - axes[0], [x, join.output()].map(|id| inferred_dims(site, id)));
        let [to_image, to_sequence] = through_image(&mut draft, x, unit, shapes);
        (input, back) = (draft.compute("image", to_image, x), Some(to_sequence));
        needed.insert((unit - 1).min(needed.len()), [Dim::Int(0), Dim::Int(0)]);
    }
    if !is_same && needed.iter().flatten().any(|amount| *amount != 0) {
        let none = [[Dim::Int(0), Dim::Int(0)]];
        let amounts = paddings(&mut draft, &[&none[..], &needed, &none].concat(), crops)?;
        input = draft.compute("padded", Node::new(Op::PAD, &[input, amounts], &[]), x);
    }
    let node = node
        .with_input(0, input)
        .with(Strided::PADDING, if is_same { Padding::SAME } else { Padding::VALID });
    match back {
        Some(back) => {
            let image = draft.add_tensor(tensor_like(site, conv.output(), "dilated"));
            draft.edit_node(conv.id, node.with_output(image));
            draft.add_node(back.with_input(0, image).with_output(join.output()));
        }
        None => draft.edit_node(conv.id, node.with_output(join.output())),
    }
    draft.finish(format!("SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND became the dilation of {conv}"))
}

fn halves(total: i64) -> [i64; 2] {
    [total / 2, total - total / 2]
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(size: u32, pads: &str, options: &str, crops: &str, expected: Expect) {
        let model = format!(
            "in x: f32[1,{size},{size},1]; const w: f32[1,3,3,1] = random; s = SPACE_TO_BATCH_ND(x, [2,2], [[{pads}],[{pads}]])
            c = CONV_2D(s, w, [0.0]) {options}; y = BATCH_TO_SPACE_ND(c, [2,2], [[{crops}],[{crops}]]); out y"
        );
        crate::passes::testing::check(super::PASS.name, &model, expected);
    }

    #[test]
    fn the_paddings_less_the_crops_decide_the_padding() {
        check(
            7,
            "2,3",
            "padding=VALID",
            "0,1",
            expect!["y = CONV_2D(x, w, [0.0]) dilation_w_factor=2 dilation_h_factor=2"],
        );
        check(
            8,
            "0,0",
            "padding=SAME",
            "0,0",
            expect!["y = CONV_2D(x, w, [0.0]) dilation_w_factor=2 dilation_h_factor=2"],
        );
        check(
            7,
            "0,1",
            "padding=VALID",
            "0,1",
            expect!["y = CONV_2D(x, w, [0.0]) padding=VALID dilation_w_factor=2 dilation_h_factor=2"],
        );
        check(
            8,
            "4,0",
            "padding=VALID",
            "0,0",
            expect![[r#"
                y/padded = PAD(x, [[0,0],[4,0],[4,0],[0,0]])
                y = CONV_2D(y/padded, w, [0.0]) padding=VALID dilation_w_factor=2 dilation_h_factor=2
            "#]],
        );
    }

    fn sequence(input: &str, filter: &str, axis: u32, pads: &str) -> String {
        format!(
            "in x: f32{input}; const w: f32{filter} = random; s = SPACE_TO_BATCH_ND(x, [2], [[{pads}]])
            e = EXPAND_DIMS(s, {axis}); c = CONV_2D(e, w, [0.5]) padding=VALID act=RELU
            q = SQUEEZE(c) squeeze_dims=[{axis}]; y = BATCH_TO_SPACE_ND(q, [2], [[0,0]]); out y"
        )
    }

    #[test]
    fn a_sequence_is_dilated_along_its_length() {
        let check =
            |model: String, expected| crate::passes::testing::check(super::PASS.name, &model, expected);
        check(
            sequence("[?,8,2]", "[1,1,3,2]", 1, "2,2"),
            expect![[r#"
            y/image = RESHAPE(x, [-1,1,8,2]) new_shape=[-1,1,8,2]
            c/dilated = CONV_2D(y/image, [[[[0.18337975,-0.33983862],[0.45716214,-0.3715056],[-0.4882452,-0.27253225]]]], [0.5]) act=RELU dilation_w_factor=2
            y = RESHAPE(c/dilated, [-1,8,1]) new_shape=[-1,8,1]
        "#]],
        );
        check(
            sequence("[1,8,2]", "[1,3,1,2]", 2, "4,0"),
            expect![[r#"
            y/image = RESHAPE(x, [1,8,1,2]) new_shape=[1,8,1,2]
            y/padded = PAD(y/image, [[0,0],[4,0],[0,0],[0,0]])
            c/dilated = CONV_2D(y/padded, [[[[0.18337975,-0.33983862]],[[0.45716214,-0.3715056]],[[-0.4882452,-0.27253225]]]], [0.5]) padding=VALID act=RELU dilation_h_factor=2
            y = RESHAPE(c/dilated, [1,8,1]) new_shape=[1,8,1]
        "#]],
        );
        check(
            sequence("[1,8,2]", "[1,3,3,2]", 1, "2,2").replace("VALID", "SAME"),
            expect![[r#"blocked: CONV_2D "c" does not run along the length of the pieces alone."#]],
        );
    }

    #[test]
    fn a_sequence_of_any_length_is_padded_by_what_its_shape_gives() {
        crate::passes::testing::check(
            "default",
            "in x: f32[?,?,1]; size = SHAPE(x) out_type=INT32; length = GATHER(size, 1); odd = FLOOR_MOD(length, 2)
            extra = MUL(odd, [[0,1]]); pads = ADD(extra, 2); s = SPACE_TO_BATCH_ND(x, [2], pads); e = EXPAND_DIMS(s, -3)
            c = DEPTHWISE_CONV_2D(e, [[[[1.0],[2.0],[3.0]]]], [0.0]) padding=VALID depth_multiplier=1
            q = SQUEEZE(c) squeeze_dims=[-3]; y = BATCH_TO_SPACE_ND(q, [2], extra); out y",
            expect![[r#"
                y/image = EXPAND_DIMS(x, [1])
                c/dilated = DEPTHWISE_CONV_2D(y/image, [[[[1.0],[2.0],[3.0]]]], [0.0]) depth_multiplier=1 dilation_w_factor=2
                y = SQUEEZE(c/dilated) squeeze_dims=[1]
            "#]],
        );
    }

    #[test]
    fn a_stride_blocks() {
        check(
            8,
            "2,2",
            "stride=2",
            "0,0",
            expect![[r#"blocked: CONV_2D "c" has a stride, which would skip whole blocks."#]],
        );
    }
}
