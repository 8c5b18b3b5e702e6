use super::clamp::is_clamp;
use super::formula::{Formula, Through};
use super::polynomial::Polynomial;
use super::slopes::{Side, Slope};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-prelu",
    summary: "Keeping positive values and scaling negative ones becomes PRELU, or LEAKY_RELU if there is one scale.",
    example: "in x: f32[1,8,2]; positive = RELU(x); size = ABS(x); twice = SUB(x, size); scaled = MUL(twice, [0.2,0.4])
        negative = MUL(scaled, 0.5); y = ADD(positive, negative); out y",
    role: Role::Default,
    anchors: &[Op::ADD, Op::SUB, Op::SELECT, Op::SELECT_V2],
    rewrite,
};

fn is_hinge(node: MatchedNode) -> bool {
    is_clamp(node) || matches!(node.op, Op::ABS | Op::SELECT | Op::SELECT_V2)
}

/// What a SELECT on the sign of the input gives for positive inputs, and for negative ones.
fn branches(formula: &mut Formula) -> Option<[Polynomial; 2]> {
    let [condition, then, otherwise] = formula.site.anchor.operands()?;
    let comparison = formula.site.producer(condition)?;
    let is_greater = match comparison.op {
        Op::GREATER | Op::GREATER_EQUAL => true,
        Op::LESS | Op::LESS_EQUAL => false,
        _ => return None,
    };
    formula.number(comparison.other_than(formula.x)?).filter(|&limit| limit == 0.0)?;
    let tests_positive = is_greater == (comparison.input(0) == Some(formula.x));
    let [positive, negative] = if tests_positive { [then, otherwise] } else { [otherwise, then] };
    Some([formula.expand(positive)?, formula.expand(negative)?])
}

fn find(mut formula: Formula<'_>) -> Option<(Formula<'_>, Slope)> {
    let [positive, negative] = match formula.site.anchor.op {
        Op::ADD | Op::SUB => formula.result().map(|sum| [sum.clone(), sum])?,
        _ => branches(&mut formula)?,
    };
    formula.slope(&positive, Side::Positive).filter(|slope| slope.is_one())?;
    let alpha = formula.slope(&negative, Side::Negative).filter(|slope| !slope.is_one())?;
    Some((formula, alpha))
}

fn rewrite(site: &Site) -> Attempt {
    let (formula, alpha) =
        Formula::candidates(site, Through::Arithmetic, is_hinge).find_map(find).ok_or(NoMatch)?;
    formula.rectify(alpha)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::PASS;

    fn check(rest: &str, expected: Expect) {
        crate::passes::testing::check(PASS.name, &format!("in x: f32[?,2]; {rest}; out y"), expected);
    }

    #[test]
    fn every_spelling_gives_the_negative_slope() {
        crate::passes::testing::check(PASS.name, PASS.example, expect!["y = PRELU(x, [0.2,0.4])"]);
        check(
            "p = RELU(x); n = NEG(x); r = RELU(n); s = MUL([-0.5,2.0], r); y = ADD(p, s)",
            expect!["y = PRELU(x, [0.5,-2.0])"],
        );
        check(
            "p = MAXIMUM(x, 0.0); n = MINIMUM(0.0, x); s = MUL(n, 0.25); y = ADD(s, p)",
            expect!["y = LEAKY_RELU(x) alpha=0.25"],
        );
        check(
            "c = GREATER(0.0, x); s = MUL(x, [0.5,2.0]); y = SELECT(c, s, x)",
            expect!["y = PRELU(x, [0.5,2.0])"],
        );
    }

    #[test]
    fn positive_values_must_pass_unchanged() {
        check("p = RELU6(x); n = MINIMUM(x, 0.0); s = MUL(n, 0.25); y = ADD(s, p)", expect![""]);
        check("c = GREATER(x, 0.0); s = MUL(x, 0.5); y = SELECT(c, s, x)", expect![""]);
        check("c = GREATER(x, 1.0); s = MUL(x, 0.5); y = SELECT(c, x, s)", expect![""]);
    }
}
