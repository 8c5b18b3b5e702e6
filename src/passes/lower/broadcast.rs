use crate::passes::prelude::*;
use crate::tensor::broadcast_floats;

pub const PASS: Pass = Pass {
    name: "expand-broadcast-constants",
    summary: "A constant that ADD, SUB, MUL or DIV broadcasts is stored at the size of the result.",
    example: "in x: f32[2,2]; y = ADD(x, [1.0,2.0]); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::ADD, Op::SUB, Op::MUL, Op::DIV],
    rewrite,
};

/// 64 MB of floats.
const MAX_ELEMENTS: i64 = 1 << 24;

fn rewrite(site: &Site) -> Attempt {
    let (node, output) = (site.anchor, site.anchor.output());
    let is_broadcast =
        |&(_, id): &(usize, _)| site.is_constant(id) && site.fact(id).shape != site.fact(output).shape;
    let (position, constant) = node
        .operands::<2>()
        .and_then(|operands| operands.into_iter().enumerate().find(is_broadcast))
        .ok_or(NoMatch)?;

    site.ensure_float32(constant)?;
    let (small, full, values) =
        (site.fixed_shape(constant)?, site.fixed_shape(output)?, site.floats(constant)?);
    ensure(site.fact(output).element_count().surely_at_most(MAX_ELEMENTS), output, "is too large to store")?;
    let expanded = broadcast_floats(&values, &small, &full);
    let expanded = expanded.ok_or_else(|| Reason::new(constant, "does not broadcast to the result"))?;

    let mut draft = site.draft();
    let expanded = draft.floats("expanded", &full, &expanded);
    draft.edit_node(node.id, node.to_node().with_input(position, expanded));
    draft.finish(format!("The constant of {node} stored at full size"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::passes::testing::check;

    #[test]
    fn it_needs_the_size() {
        check(
            super::PASS.name,
            "in x: f32[2,2]; y = SUB([[1.0],[2.0]], x); out y",
            expect!["y = SUB([[1.0,1.0],[2.0,2.0]], x)"],
        );
        check(
            super::PASS.name,
            "in x: f32[?,2]; y = MUL(x, 2.0); out y",
            expect![[r#"blocked: Tensor "y" has a dynamic shape."#]],
        );
    }
}
