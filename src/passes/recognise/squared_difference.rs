use super::formula::repeated_number;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-squared-difference",
    summary: "A difference multiplied by itself becomes SQUARED_DIFFERENCE.",
    example: "in a: f32[1,8]; in b: f32[1,8]; d = SUB(a, b); y = MUL(d, d); out y",
    role: Role::Default,
    anchors: &[Op::MUL, Op::SQUARE, Op::POW],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let square = site.anchor;
    let difference = square.input(0).ok_or(NoMatch)?;
    let squares = match square.op {
        Op::MUL => square.input(1) == Some(difference),
        Op::POW => square.input(1).and_then(|exponent| repeated_number(site, exponent)) == Some(2.0),
        _ => true,
    };
    let sub = site.made_by(difference, Op::SUB).filter(|_| squares).ok_or(NoMatch)?;
    let [a, b] = sub.operands().ok_or(NoMatch)?;

    site.ensure_no_activation(sub)?;
    site.ensure_no_activation(square)?;
    site.ensure_type(difference, &[DType::F32, DType::I32])?;
    site.ensure_far_from_overflow(difference)?;

    let summary = format!("{square}, which squares a difference, became SQUARED_DIFFERENCE");
    site.draft().replace_anchor(Node::new(Op::SQUARED_DIFFERENCE, &[a, b], &[]), summary)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(dtype: &str, options: &str, expected: Expect) {
        let model =
            format!("in a: {dtype}[2,3]; in b: {dtype}[3]; d = SUB(a, b) {options}; y = MUL(d, d); out y");
        crate::passes::testing::check(super::PASS.name, &model, expected);
    }

    #[test]
    fn two_operators_become_one() {
        check("f32", "", expect!["y = SQUARED_DIFFERENCE(a, b)"]);
    }

    #[test]
    fn a_power_of_two_is_a_square_too() {
        let check = |square, expected| {
            let model = format!("in a: f32[3]; in b: f32[3]; d = SUB(a, b); y = {square}; out y");
            crate::passes::testing::check(super::PASS.name, &model, expected);
        };
        check("SQUARE(d)", expect!["y = SQUARED_DIFFERENCE(a, b)"]);
        check("POW(d, 2.0)", expect!["y = SQUARED_DIFFERENCE(a, b)"]);
        check("POW(d, 3.0)", expect![""]);
    }

    #[test]
    fn a_clamp_or_a_type_without_a_kernel_blocks() {
        check("f32", "act=RELU", expect![[r#"blocked: SUB "d" already applies the activation RELU."#]]);
        check(
            "i64",
            "",
            expect![[r#"blocked: Tensor "d" has type INT64, for which the result has no kernel."#]],
        );
    }
}
