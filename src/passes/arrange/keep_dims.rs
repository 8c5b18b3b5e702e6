use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "absorb-into-reduction",
    summary: "A reshape that restores the axes which a reduction dropped becomes the reduction's keep_dims.",
    example: "in x: f32[2,6,4]; mean = MEAN(x, [2]); root = TANH(mean); y = RESHAPE(root, [2,6,1]); out y",
    role: Role::Default,
    anchors: &[Op::RESHAPE, Op::EXPAND_DIMS],
    rewrite,
};

/// How many operators may stand between the reduction and the reshape. The limit keeps the search short.
const MAX_BETWEEN: usize = 8;

/// The position of the one operand whose shape the result has, whatever that shape is.
fn carried(site: &Site, node: MatchedNode) -> Option<usize> {
    if !node.is(Trait::FollowsReductions) {
        return None;
    } else if node.definition().inference.operands.len() == 1 {
        return Some(0);
    }
    let operands: [_; 2] = node.operands()?;
    let is_single = |id| site.is_constant(id) && site.fact(id).element_count() == 1;
    operands.into_iter().rposition(is_single).map(|position| 1 - position)
}

fn rewrite(site: &Site) -> Attempt {
    let output = site.anchor.output();
    // From the reshape back to the reduction, each with the position of the operand that leads on.
    let mut chain = vec![(site.anchor, 0)];
    let reduction = loop {
        let (reader, position) = chain[chain.len() - 1];
        let node = reader.input(position).and_then(|id| site.producer(id)).ok_or(NoMatch)?;
        // The logical reductions take only bools, for which this pass never applies, so they are not reported.
        if node.is(Trait::Reduces) && !matches!(node.op, Op::REDUCE_ANY | Op::REDUCE_ALL) {
            break node;
        }
        chain.push((node, carried(site, node).filter(|_| chain.len() <= MAX_BETWEEN).ok_or(NoMatch)?));
    };
    let [x, axes] = reduction.operands().ok_or(NoMatch)?;
    let shape = dims(site, x).ok_or(NoMatch)?;
    let kept = with_ones_at(shape, &site.axes(axes, shape.len()).map_err(|_| NoMatch)?);
    if reduction.get(Reducer::KEEP_DIMS) || site.fact(output).shape.as_deref() != Some(&kept[..]) {
        return Err(NoMatch);
    }

    // A quantized MEAN picks its kernel, and so its rounding, by `keep_dims`.
    site.ensure_type(x, &[DType::F32, DType::I32, DType::I64])?;
    site.ensure_inferred(x)?;
    if chain.len() > 1 {
        site.ensure_broadcasts(x, PORTABLE_RANK)?;
    }
    for &(reader, position) in &chain {
        site.ensure_only_read_by(reader.input(position).ok_or(NoMatch)?, reader)?;
    }

    let mut draft = site.draft();
    let (mut node, mut like) = (reduction.to_node().with(Reducer::KEEP_DIMS, true), reduction.output());
    for &(next, position) in chain[1..].iter().rev() {
        let value = draft.compute(&node.op.to_string().to_ascii_lowercase(), node, like);
        (node, like) = (next.to_node().with_input(position, value), next.output());
    }
    draft.fuse_into(site.anchor, node, format!("{} became keep_dims of {reduction}", site.anchor))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(rest: &str, expected: Expect) {
        let model = format!("in x: f32[?,6,4]; m = MEAN(x, [-1]); {rest}");
        crate::passes::testing::check(super::PASS.name, &model, expected);
    }

    #[test]
    fn the_reduction_keeps_its_axes() {
        check("y = EXPAND_DIMS(m, 2); out y", expect!["y = MEAN(x, [-1]) keep_dims=true"]);
        check(
            "d = SUB(1.0, m); y = RESHAPE(d, [-1,6,1]); out y",
            expect![[r#"
                y/mean = MEAN(x, [-1]) keep_dims=true
                y = SUB(1.0, y/mean)
            "#]],
        );
    }

    #[test]
    fn an_extreme_of_bools_says_why_it_stays() {
        let reduced = |op| format!("in b: bool[2,4]; r = {op}(b, [1]); y = EXPAND_DIMS(r, 1); out y, m");
        let reason =
            || expect![[r#"blocked: Tensor "b" has type BOOL, for which the result has no kernel."#]];
        check(&reduced("REDUCE_MAX"), reason());
        check(&reduced("REDUCE_MIN"), reason());
        check(&reduced("REDUCE_ANY"), expect![""]);
    }

    #[test]
    fn another_shape_or_reader_stays() {
        check("y = EXPAND_DIMS(m, 1); out y", expect![""]);
        check(
            "y = EXPAND_DIMS(m, 2); out y, m",
            expect![[r#"blocked: Tensor "m" is also an output, so its values must stay as they are."#]],
        );
    }
}
