use super::lowering::Lowering;
use crate::passes::prelude::*;
use crate::passes::recognise;

pub const PASS: Pass = Pass {
    name: "lower-hard-swish",
    summary: "HARD_SWISH becomes an ADD with RELU6 and two MULs.",
    example: "in x: f32[1,8]; y = HARD_SWISH(x); out y",
    role: Role::Optional { undoes: &[recognise::hard_swish::PASS.name] },
    anchors: &[Op::HARD_SWISH],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let mut out = Lowering::new(site)?;
    let (x, three) = (out.x, out.number("three", 3.0));
    let ramp = out.node("ramp", Node::new(Op::ADD, &[x, three], &[]).with_activation(Activation::RELU6));
    let gate = out.with_number("gate", Op::MUL, ramp, 1.0 / 6.0);
    out.finish(Node::new(Op::MUL, &[x, gate], &[]))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn only_floats_are_spelled_out() {
        check(
            PASS.name,
            PASS.example,
            expect![[r#"
            y/ramp = ADD(x, 3.0) act=RELU6
            y/gate = MUL(y/ramp, 0.16666667)
            y = MUL(x, y/gate)
        "#]],
        );
        check(
            PASS.name,
            "in x: i8[2]@0.1,0; y: i8@0.1,0 = HARD_SWISH(x); out y",
            expect![[r#"blocked: Tensor "x" is quantized, so the rewrite would round differently."#]],
        );
    }
}
