//! Operators that no pass makes, spelled out by their definitions.

use super::lowering::Lowering;
use crate::passes::prelude::*;

pub const LOG_SOFTMAX: Pass = Pass {
    name: "lower-log-softmax",
    summary: "LOG_SOFTMAX subtracts the maximum, and then the logarithm of the sum of exponentials.",
    example: "in x: f32[2,8]; y = LOG_SOFTMAX(x); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::LOG_SOFTMAX],
    rewrite: log_softmax,
};

pub const L2_NORM: Pass = Pass {
    name: "lower-l2-norm",
    summary: "L2_NORMALIZATION divides by the root of the sum of squares, or by a millionth if that is more.",
    example: "in x: f32[2,8]; y = L2_NORMALIZATION(x); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::L2_NORMALIZATION],
    rewrite: l2_norm,
};

pub const POWER: Pass = Pass {
    name: "lower-power",
    summary: "A POW with the exponent 2, 3 or 4 becomes MULs, and one with 0.5 becomes SQRT.",
    example: "in x: f32[2,8]; y = POW(x, 3.0); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::POW],
    rewrite: power,
};

fn log_softmax(site: &Site) -> Attempt {
    let mut out = Lowering::new(site)?;
    site.ensure_far_from_overflow(out.x)?;
    let top = out.reduce("top", Op::REDUCE_MAX, out.x, &[-1]);
    let shifted = out.op("shifted", Op::SUB, &[out.x, top]);
    let powers = out.op("powers", Op::EXP, &[shifted]);
    let total = out.reduce("total", Op::SUM, powers, &[-1]);
    let logarithm = out.op("logarithm", Op::LOG, &[total]);
    out.finish(Node::new(Op::SUB, &[shifted, logarithm], &[]))
}

fn l2_norm(site: &Site) -> Attempt {
    let mut out = Lowering::new(site)?;
    let x = out.x;
    site.ensure_no_activation(site.anchor)?;
    site.ensure_far_from_overflow(x)?;
    let squares = out.op("squares", Op::MUL, &[x, x]);
    let total = out.reduce("total", Op::SUM, squares, &[-1]);
    let length = out.op("length", Op::SQRT, &[total]);
    let divisor = out.with_number("divisor", Op::MAXIMUM, length, 1e-6);
    out.finish(Node::new(Op::DIV, &[x, divisor], &[]))
}

fn power(site: &Site) -> Attempt {
    let is_number =
        |&[_, exponent]: &[_; 2]| site.is_constant(exponent) && site.fact(exponent).element_count() == 1;
    let [x, exponent] = site.anchor.operands().filter(is_number).ok_or(NoMatch)?;
    let mut out = Lowering::new(site)?;
    site.ensure_no_broadcast(exponent, x)?;
    site.ensure_far_from_overflow(x)?;
    let last = match site.floats(exponent)?[..] {
        [0.5] => Node::new(Op::SQRT, &[x], &[]),
        [2.0] => Node::new(Op::MUL, &[x, x], &[]),
        [value @ (3.0 | 4.0)] => {
            let square = out.op("square", Op::MUL, &[x, x]);
            Node::new(Op::MUL, &[square, if value == 3.0 { x } else { square }], &[])
        }
        _ => return Err(NoMatch),
    };
    out.finish(last)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::{L2_NORM, LOG_SOFTMAX, POWER};
    use crate::passes::testing::check;

    #[test]
    fn they_follow_their_definitions() {
        check(
            LOG_SOFTMAX.name,
            LOG_SOFTMAX.example,
            expect![[r#"
            y/top = REDUCE_MAX(x, [-1]) keep_dims=true
            y/shifted = SUB(x, y/top)
            y/powers = EXP(y/shifted)
            y/total = SUM(y/powers, [-1]) keep_dims=true
            y/logarithm = LOG(y/total)
            y = SUB(y/shifted, y/logarithm)
        "#]],
        );
        check(
            L2_NORM.name,
            L2_NORM.example,
            expect![[r#"
            y/squares = MUL(x, x)
            y/total = SUM(y/squares, [-1]) keep_dims=true
            y/length = SQRT(y/total)
            y/divisor = MAXIMUM(y/length, 1e-6)
            y = DIV(x, y/divisor)
        "#]],
        );
    }

    #[test]
    fn only_a_few_exponents_are_spelled_out() {
        let model = "in x: f32[2]; a = POW(x, 0.5); b = POW(x, [2.0]); c = POW(x, 4.0); d = POW(x, 2.5); out a, b, c, d";
        check(
            POWER.name,
            model,
            expect![[r#"
            a = SQRT(x)
            b = MUL(x, x)
            c/square = MUL(x, x)
            c = MUL(c/square, c/square)
            d = POW(x, 2.5)
        "#]],
        );
    }
}
