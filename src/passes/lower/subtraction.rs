use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "sub-to-add",
    summary: "Subtracting a constant becomes adding its negation.",
    example: "in x: f32[1,2]; y = SUB(x, [1.0,2.0]); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::SUB],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let sub = site.anchor;
    let [x, constant] = sub.operands().filter(|&[_, constant]| site.is_constant(constant)).ok_or(NoMatch)?;
    site.ensure_float32(x)?;
    let negated: Vec<_> = site.floats(constant)?.into_iter().map(|value| -value).collect();

    let mut draft = site.draft();
    let negated = draft.floats("negated", &site.fixed_shape(constant)?, &negated);
    draft.add_node(Node::new(Op::ADD, &[x, negated], &sub.outputs).with_activation(sub.activation()));
    draft.finish(format!("{sub} became an ADD"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::passes::testing::check;

    #[test]
    fn only_a_constant_subtrahend_is_negated() {
        check(
            super::PASS.name,
            "in x: f32[2]; y = SUB(x, [1.0,-2.0]) act=RELU; out y",
            expect!["y = ADD(x, [-1.0,2.0]) act=RELU"],
        );
        check(super::PASS.name, "in x: f32[2]; y = SUB([1.0,-2.0], x); out y", expect![""]);
    }
}
