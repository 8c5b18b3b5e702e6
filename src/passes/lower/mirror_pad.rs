use super::pieces::Pieces;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "lower-mirror-pad",
    summary: "MIRROR_PAD becomes slices of the rows beside each edge, and a CONCATENATION for each padded axis.",
    example: "in x: f32[1,4,4,2]; y = MIRROR_PAD(x, [[0,0],[1,1],[1,1],[0,0]]) mode=REFLECT; out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::MIRROR_PAD],
    rewrite,
};

/// Each row of a margin takes an operator.
const WIDEST_MARGIN: i64 = 64;

fn rewrite(site: &Site) -> Attempt {
    let [input, paddings] = site.anchor.operands().ok_or(NoMatch)?;
    let (mut shape, margins) = (site.shape(input)?.to_vec(), site.ints(paddings)?);
    if margins.len() != 2 * shape.len() || margins.iter().all(|&margin| margin == 0) {
        return Err(NoMatch);
    }
    let is_narrow = margins.iter().all(|margin| (0..=WIDEST_MARGIN).contains(margin));
    ensure(
        is_narrow,
        paddings,
        format_args!("asks for a margin of over {WIDEST_MARGIN}, and each row takes a slice"),
    )?;
    let mut pieces = Pieces::of(site, input)?;
    // REFLECT does not repeat the edge.
    let edge = i64::from(site.anchor.get(MirrorPad::MODE) == Some(MirrorPadMode::REFLECT));

    // Inner axes are copied in short runs, so they go first, while the tensor is smallest.
    let (mut x, mut last) = (input, None);
    for (axis, &[before, after]) in
        margins.as_chunks().0.iter().enumerate().rev().filter(|(_, pair)| **pair != [0, 0])
    {
        let size = shape[axis].as_int().ok_or_else(|| site.dynamic(input))?;
        x = last.map_or(x, |node| pieces.add("padded", node));
        let mut row = |index| {
            let node = pieces.cut(x, &shape, axis, index, 1);
            pieces.add("row", node)
        };
        let head = (0..before).rev().map(|distance| row(edge + distance)).collect_vec();
        let tail = (0..after).map(|distance| row(size - 1 - edge - distance)).collect_vec();
        last = Some(pieces.join(&[&head, &[x], &tail], axis));
        shape[axis] = (before + size + after).into();
    }
    pieces.draft.replace_anchor(last.ok_or(NoMatch)?, format!("{} spelled out as slices", site.anchor))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn the_width_is_padded_before_the_height() {
        check(
            PASS.name,
            PASS.example,
            expect![[r#"
            y/row1 = SLICE(x, [0,0,1,0], [1,4,1,2])
            y/row2 = SLICE(x, [0,0,2,0], [1,4,1,2])
            y/padded3 = CONCATENATION(y/row1, x, y/row2) axis=2
            y/row4 = SLICE(y/padded3, [0,1,0,0], [1,1,6,2])
            y/row5 = SLICE(y/padded3, [0,2,0,0], [1,1,6,2])
            y = CONCATENATION(y/row4, y/padded3, y/row5) axis=1
        "#]],
        );
    }

    #[test]
    fn a_wide_margin_is_joined_first() {
        let model = "in x: i8[4]@0.5,1; y: i8@0.5,1 = MIRROR_PAD(x, [[4,1]]) mode=SYMMETRIC; out y";
        check(
            PASS.name,
            model,
            expect![[r#"
            y/row1 = SLICE(x, [3], [1])
            y/row2 = SLICE(x, [2], [1])
            y/row3 = SLICE(x, [1], [1])
            y/row4 = SLICE(x, [0], [1])
            y/row5 = SLICE(x, [3], [1])
            y/joined6 = CONCATENATION(y/row1, y/row2, y/row3, y/row4)
            y = CONCATENATION(y/joined6, x, y/row5)
        "#]],
        );
    }

    #[test]
    fn only_the_padded_axes_need_a_size() {
        check(
            PASS.name,
            "in x: f32[?4,3]; y = MIRROR_PAD(x, [[0,0],[0,1]]) mode=REFLECT; out y",
            expect![[r#"
            y/row1 = STRIDED_SLICE(x, [0,1], [0,2], [1,1]) begin_mask=1 end_mask=1
            y = CONCATENATION(x, y/row1) axis=1
        "#]],
        );
        check(
            PASS.name,
            "in x: f32[?4,3]; y = MIRROR_PAD(x, [[0,1],[0,0]]) mode=REFLECT; out y",
            expect![[r#"blocked: Tensor "x" has a dynamic shape."#]],
        );
    }
}
