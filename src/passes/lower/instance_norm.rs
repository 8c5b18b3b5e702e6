use super::lowering::Lowering;
use crate::passes::prelude::*;
use crate::passes::recognise;

pub const PASS: Pass = Pass {
    name: "lower-instance-norm",
    summary: "Circle's INSTANCE_NORM is spelled out in operators that TFLite has.",
    example: "in x: f32[1,8,8,2]; y = INSTANCE_NORM(x, [2.0,3.0], [4.0,5.0]) epsilon=0.001; out y",
    role: Role::Optional { undoes: &[recognise::instance_norm::PASS.name] },
    anchors: &[Op::INSTANCE_NORM],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let norm = site.anchor;
    let [x, mut gamma, mut beta] = norm.operands().ok_or(NoMatch)?;
    let mut out = Lowering::new(site)?;
    site.ensure_portable_activation(norm)?;
    let rank = site.shape(x)?.len();
    ensure(matches!(rank, 3 | 4), x, "has a rank other than 3 or 4, for which the operator is not defined")?;
    // At rank 3, ONE's kernel has the channels in the middle.
    let axes: &[i64] = if rank == 3 { &[2] } else { &[1, 2] };
    for (role, vector) in [("gamma", &mut gamma), ("beta", &mut beta)] {
        if rank == 3 {
            *vector = out.reshape(role, *vector, &[-1, 1]);
        } else if site.shape(*vector)?.len() != 1 {
            *vector = out.reshape(role, *vector, &[-1]);
        }
    }

    let mean = out.reduce("mean", Op::MEAN, x, axes);
    let centred = out.op("centred", Op::SUB, &[x, mean]);
    let squares = out.op("squares", Op::MUL, &[centred, centred]);
    let variance = out.reduce("variance", Op::MEAN, squares, axes);
    let padded = out.with_number("padded", Op::ADD, variance, norm.get(Norm::EPSILON).into());
    let inverse = out.op("inverse", Op::RSQRT, &[padded]);
    let scale = out.op("scale", Op::MUL, &[inverse, gamma]);
    let scaled = out.op("scaled", Op::MUL, &[centred, scale]);
    out.finish(Node::new(Op::ADD, &[scaled, beta], &[]).with_activation(norm.activation()))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn the_activation_goes_to_the_last_operator() {
        check(
            PASS.name,
            &PASS.example.replace("0.001", "0.5 act=RELU"),
            expect![[r#"
            y/mean = MEAN(x, [1,2]) keep_dims=true
            y/centred = SUB(x, y/mean)
            y/squares = MUL(y/centred, y/centred)
            y/variance = MEAN(y/squares, [1,2]) keep_dims=true
            y/padded = ADD(y/variance, 0.5)
            y/inverse = RSQRT(y/padded)
            y/scale = MUL(y/inverse, [2.0,3.0])
            y/scaled = MUL(y/centred, y/scale)
            y = ADD(y/scaled, [4.0,5.0]) act=RELU
        "#]],
        );
    }
}
