use super::lowering::Lowering;
use crate::passes::prelude::*;
use crate::passes::recognise;

pub const PASS: Pass = Pass {
    name: "lower-rms-norm",
    summary: "Circle's RMS_NORM is spelled out in operators that TFLite has.",
    example: "in x: f32[1,6,2]; y = RMS_NORM(x, [2.0,3.0]) epsilon=0.001; out y",
    role: Role::Optional { undoes: &[recognise::rms_norm::PASS.name] },
    anchors: &[Op::RMS_NORM],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let [x, gamma] = site.anchor.operands().ok_or(NoMatch)?;
    let mut out = Lowering::new(site)?;
    let gamma = if site.shape(gamma)?.len() > 1 { out.reshape("gamma", gamma, &[-1]) } else { gamma };
    let squares = out.op("squares", Op::MUL, &[x, x]);
    let mean = out.reduce("mean", Op::MEAN, squares, &[-1]);
    let padded = out.with_number("padded", Op::ADD, mean, site.anchor.get(Norm::EPSILON).into());
    let inverse = out.op("inverse", Op::RSQRT, &[padded]);
    let unit = out.op("unit", Op::MUL, &[x, inverse]);
    out.finish(Node::new(Op::MUL, &[unit, gamma], &[]))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn it_follows_the_definition() {
        check(
            PASS.name,
            PASS.example,
            expect![[r#"
            y/squares = MUL(x, x)
            y/mean = MEAN(y/squares, [-1]) keep_dims=true
            y/padded = ADD(y/mean, 0.001)
            y/inverse = RSQRT(y/padded)
            y/unit = MUL(x, y/inverse)
            y = MUL(y/unit, [2.0,3.0])
        "#]],
        );
    }
}
