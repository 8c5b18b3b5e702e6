use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "divide-to-rsqrt",
    summary: "Dividing by a square root becomes multiplying by RSQRT, for back ends that divide slowly.",
    example: "in x: f32[1,8]; in v: f32[1,8]; root = SQRT(v); y = DIV(x, root); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::DIV],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let div = site.anchor;
    let [x, root] = div.operands().ok_or(NoMatch)?;
    let [radicand] =
        site.made_by(root, Op::SQRT).and_then(|sqrt| sqrt.operands()).filter(|_| x != root).ok_or(NoMatch)?;
    site.ensure_float32(radicand)?;
    site.ensure_only_read_by(root, div)?;

    let mut draft = site.draft();
    let inverse = draft.compute("rsqrt", Node::new(Op::RSQRT, &[radicand], &[]), root);
    draft.add_node(Node::new(Op::MUL, &[x, inverse], &div.outputs).with_activation(div.activation()));
    draft.finish(format!("{div} by a square root became MUL by RSQRT"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn the_activation_stays() {
        check(
            PASS.name,
            &PASS.example.replace("root);", "root) act=RELU;"),
            expect![[r#"
            y/rsqrt = RSQRT(v)
            y = MUL(x, y/rsqrt) act=RELU
        "#]],
        );
    }
}
