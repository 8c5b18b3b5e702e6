use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "resolve-squared-difference",
    summary: "SQUARED_DIFFERENCE becomes a SUB, and a MUL of it by itself.",
    example: "in a: f32[1,8]; in b: f32[1,8]; y = SQUARED_DIFFERENCE(a, b); out y",
    role: Role::Optional { undoes: &[crate::passes::recognise::squared_difference::PASS.name] },
    anchors: &[Op::SQUARED_DIFFERENCE],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let node = site.anchor;
    let [a, b] = node.operands().ok_or(NoMatch)?;
    site.ensure_type(a, &[DType::F32, DType::I32])?;

    let mut draft = site.draft();
    let difference = draft.compute("difference", Node::new(Op::SUB, &[a, b], &[]), a);
    let square = Node::new(Op::MUL, &[difference, difference], &[]);
    draft.replace_anchor(square, format!("{node} spelled out as SUB and MUL"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::passes::testing::check;

    #[test]
    fn one_operator_becomes_two_in_its_place() {
        check(
            super::PASS.name,
            "in x: f32[2]; a = EXP(x); s = SQUARED_DIFFERENCE(a, x); y = NEG(s); out y",
            expect![[r#"
            a = EXP(x)
            s/difference = SUB(a, x)
            s = MUL(s/difference, s/difference)
            y = NEG(s)
        "#]],
        );
    }

    #[test]
    fn a_quantized_one_has_no_scale_for_the_middle() {
        check(
            super::PASS.name,
            "in x: i8[2]@0.1,0; y: i8@0.5,0 = SQUARED_DIFFERENCE(x, x); out y",
            expect![[r#"blocked: Tensor "x" is quantized, so the rewrite would round differently."#]],
        );
    }
}
