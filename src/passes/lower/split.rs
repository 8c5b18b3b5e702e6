use super::pieces::Pieces;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "split-to-slices",
    summary: "SPLIT and SPLIT_V become a slice for each part that is used.",
    example: "in x: f32[2,6]; a, b = SPLIT_V(x, [2,4], 1) num_splits=2; out a, b",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::SPLIT, Op::SPLIT_V],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let split = site.anchor;
    let positions = if split.op == Op::SPLIT { [1, 0] } else { [0, 2] };
    let [Some(x), Some(axis)] = positions.map(|position| split.input(position)) else { return Err(NoMatch) };
    let (shape, mut pieces) = (site.shape(x)?, Pieces::of(site, x)?);
    let [axis] = site.axes(axis, shape.len())?[..] else { return Err(NoMatch) };
    let mut start = 0;
    pieces.draft.remove_node(split.id);
    for &part in &split.outputs {
        let length = site.shape(part)?.get(axis).and_then(Dim::as_int).ok_or_else(|| site.dynamic(part))?;
        if site.graph.is_used(part) {
            ensure(length > 0, part, "is empty")?;
            let slice = pieces.cut(x, shape, axis, start, length);
            pieces.draft.add_node(slice.with_output(part));
        }
        start += length;
    }
    pieces.draft.finish(format!("{split} spelled out as slices"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn each_part_begins_where_the_last_ended() {
        check(
            PASS.name,
            "in x: f32[2,6]; a, b, c = SPLIT_V(x, [1,-1,2], -1) num_splits=3; out a, c",
            expect![[r#"
            a = SLICE(x, [0,0], [2,1])
            c = SLICE(x, [0,4], [2,2])
        "#]],
        );
        check(
            PASS.name,
            "in x: f32[?2,6]; a, b = SPLIT(0, x) num_splits=2; out a, b",
            expect![[r#"blocked: Tensor "a" has a dynamic shape."#]],
        );
    }
}
