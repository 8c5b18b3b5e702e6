use super::layer::ensure_not_hybrid;
use super::window::{DILATIONS, Window, ensure_same_quantization, margins, paddings};
use crate::graph::Node;
use crate::infer::Dim;
use crate::passes::{Attempt, NoMatch, Pass, Role, Site, ensure};
use crate::schema::Op;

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

fn rewrite(site: &Site) -> Attempt {
    let join = site.anchor;
    let [convolved, join_block, crops] = join.operands().ok_or(NoMatch)?;
    let conv = site
        .producer(convolved)
        .filter(|node| matches!(node.op, Op::CONV_2D | Op::DEPTHWISE_CONV_2D))
        .ok_or(NoMatch)?;
    let split =
        conv.input(0).and_then(|pieces| site.made_by(pieces, Op::SPACE_TO_BATCH_ND)).ok_or(NoMatch)?;
    let [x, block, pads] = split.operands().ok_or(NoMatch)?;

    let block = site.ints(block)?;
    ensure(
        block.len() == 2 && block == site.ints(join_block)?,
        join.id,
        "joins other blocks than were split",
    )?;
    site.ensure_only_read_by(convolved, join)?;
    ensure_not_hybrid(site, conv)?;
    ensure_same_quantization(site, x, split)?;
    ensure_same_quantization(site, convolved, join)?;
    let windows = Window::of(site, conv)?;
    ensure(
        windows.iter().all(|window| window.stride == 1),
        conv.id,
        "has a stride, which would skip whole blocks",
    )?;

    // What a dilated VALID convolution would need around `x`, and what SAME would give it.
    let (mut node, mut needed, mut same) = (conv.to_node(), Vec::new(), Vec::new());
    let amounts = margins(site, pads)?.into_iter().zip(margins(site, crops)?);
    for (axis, (pad, crop)) in amounts.enumerate().take(2) {
        let (reach, block) = (windows[axis].span - 1, block[axis]);
        let dilation = conv.int(DILATIONS[axis]).saturating_mul(block);
        let fits = (1..=WIDEST).contains(&dilation) && block > 0 && reach.saturating_mul(block) <= WIDEST;
        ensure(fits, conv.id, "would get a dilation that kernels cannot hold")?;
        let own = if conv.member("padding") == Some("SAME") { halves(reach) } else { [0, 0] };
        needed.push([0, 1].map(|side| &pad[side] - &crop[side] + own[side] * block));
        same.push(halves(reach * block).map(Dim::from));
        node = node.with(DILATIONS[axis], dilation);
    }

    let mut draft = site.draft();
    let is_same = needed == same;
    let input = if is_same || needed.iter().flatten().all(|amount| *amount == 0) {
        x
    } else {
        let none = [[Dim::Int(0), Dim::Int(0)]];
        let amounts = draft.add_tensor(paddings(site, &[&none[..], &needed, &none].concat(), crops)?);
        draft.compute("padded", Node::new(Op::PAD, &[x, amounts], &[]), x)
    };
    let node = node.with_input(0, input).with_member("padding", if is_same { "SAME" } else { "VALID" });
    draft.edit_node(conv.id, node.with_output(join.output()));
    draft.finish(format!(
        "SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND became the dilation of {}",
        site.describe(conv)
    ))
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
