use super::lowering::Lowering;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "lower-prelu",
    summary: "PRELU becomes the sum of a RELU and of the negative part, scaled.",
    example: "in x: f32[1,4,2]; y = PRELU(x, [0.25,-0.5]); out y",
    role: Role::Optional { undoes: &["fuse-prelu"] },
    anchors: &[Op::PRELU],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let [x, slopes] = site.anchor.operands().ok_or(NoMatch)?;
    let mut out = Lowering::new(site)?;
    site.ensure_broadcasts(x, PORTABLE_RANK)?;
    let positive = out.op("positive", Op::RELU, &[x]);
    let negative = out.with_number("negative", Op::MINIMUM, x, 0.0);
    let scaled = out.op("scaled", Op::MUL, &[negative, slopes]);
    out.finish(Node::new(Op::ADD, &[positive, scaled], &[]))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn each_sign_gets_its_own_term() {
        check(
            PASS.name,
            PASS.example,
            expect![[r#"
            y/positive = RELU(x)
            y/negative = MINIMUM(x, 0.0)
            y/scaled = MUL(y/negative, [0.25,-0.5])
            y = ADD(y/positive, y/scaled)
        "#]],
        );
    }
}
