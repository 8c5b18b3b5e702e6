use super::clamp::is_clamp;
use super::formula::{ENDINGS, Formula};
use super::polynomial::plain;
use super::substitute::{Substitute, at_its_end};
use crate::passes::{Attempt, NoMatch, Pass, Role, Site};
use crate::schema::Op;

pub const PASS: Pass = Pass {
    name: "fuse-hard-swish",
    summary: "A value times RELU6 of itself plus 3, over 6, becomes HARD_SWISH.",
    example: "in x: f32[1,8]; shifted = ADD(x, 3.0); gate = RELU6(shifted); gated = MUL(x, gate); y = DIV(gated, 6.0); out y",
    role: Role::Default,
    anchors: ENDINGS,
    rewrite: |site| at_its_end(site, rewrite),
};

/// `x * clamp(slope * (x + 3), 0, slope * 6)` times a number, and what multiple of HARD_SWISH that is.
fn find(mut formula: Formula<'_>) -> Option<(Formula<'_>, f64)> {
    let x = plain(formula.x);
    let result = formula.result()?;
    let [product] = result.terms() else { return None };
    let [gate] = product.without(&[x])?.tensors()?[..] else { return None };
    let (ramp, (low, high)) = formula.clamped(gate)?;
    let [slope, shift] = ramp.coefficients([&[x], &[]])?;
    let is_gate = slope > 0.0
        && low == 0.0
        && formula.is_near(shift, 3.0 * slope)
        && formula.is_near(high.into(), 6.0 * slope);
    is_gate.then_some((formula, product.coefficient * f64::from(high)))
}

fn rewrite(site: &Site) -> Attempt {
    let (formula, factor) = Formula::candidates(site, is_clamp).find_map(find).ok_or(NoMatch)?;
    formula.ensure_plain()?;

    let mut swish = Substitute::new(site, formula.x);
    swish.then(Op::HARD_SWISH, &[], |node| node);
    swish.scale(&formula, "factor", factor);
    swish.finish(Op::HARD_SWISH)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(rest: &str, expected: Expect) {
        let model = format!("in x: f32[?,8]; {rest}; out y");
        crate::passes::testing::check(super::PASS.name, &model, expected);
    }

    #[test]
    fn the_gate_may_be_fused_or_scaled_first() {
        check(
            "g = ADD(x, 3.0) act=RELU6; c = DEQUANTIZE(f16[0.16666667]); h = MUL(g, c); y = MUL(h, x)",
            expect!["y = HARD_SWISH(x)"],
        );
        check(
            "a = DIV(x, 6.0); b = ADD(a, 0.5) act=RELU; g = MINIMUM(b, 1.0); y = MUL(x, g)",
            expect!["y = HARD_SWISH(x)"],
        );
    }

    #[test]
    fn another_gate_is_another_function() {
        check("a = MUL(x, 0.2); b = ADD(a, 0.5); g = RELU_0_TO_1(b); y = MUL(x, g)", expect![""]);
        check("g = ADD(x, 3.0) act=RELU; h = DIV(g, 6.0); y = MUL(h, x)", expect![""]);
    }
}
