use super::lowering::Lowering;
use crate::passes::prelude::*;
use crate::passes::recognise;

pub const PASS: Pass = Pass {
    name: "lower-softmax",
    summary: "SOFTMAX becomes exponentials divided by their sum, with the maximum subtracted first.",
    example: "in x: f32[2,8]; y = SOFTMAX(x) beta=1.0; out y",
    role: Role::Optional { undoes: &[recognise::softmax::PASS.name] },
    anchors: &[Op::SOFTMAX],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let mut out = Lowering::new(site)?;
    let (x, beta) = (out.x, site.anchor.get(Softmax::BETA));
    let top = out.reduce("top", Op::REDUCE_MAX, x, &[-1]);
    let shifted = out.op("shifted", Op::SUB, &[x, top]);
    let logits = if beta == 1.0 { shifted } else { out.with_number("logits", Op::MUL, shifted, beta.into()) };
    let powers = out.op("powers", Op::EXP, &[logits]);
    let total = out.reduce("total", Op::SUM, powers, &[-1]);
    out.finish(Node::new(Op::DIV, &[powers, total], &[]))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn beta_scales_the_exponent() {
        check(
            PASS.name,
            &PASS.example.replace("1.0", "2.0"),
            expect![[r#"
            y/top = REDUCE_MAX(x, [-1]) keep_dims=true
            y/shifted = SUB(x, y/top)
            y/logits = MUL(y/shifted, 2.0)
            y/powers = EXP(y/logits)
            y/total = SUM(y/powers, [-1]) keep_dims=true
            y = DIV(y/powers, y/total)
        "#]],
        );
    }
}
