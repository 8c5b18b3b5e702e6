use super::clamp::is_clamp;
use super::formula::{ENDINGS, Formula, Through};
use super::polynomial::plain;
use super::substitute::{Substitute, rewrite_at_last_match};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-hard-swish",
    summary: "A value times RELU6 of itself plus 3, over 6, becomes HARD_SWISH.",
    example: "in x: f32[1,8]; shifted = ADD(x, 3.0); gate = RELU6(shifted); gated = MUL(x, gate); y = DIV(gated, 6.0); out y",
    role: Role::Default,
    anchors: ENDINGS,
    rewrite: |site| rewrite_at_last_match(site, rewrite),
};

/// Matches `c * x * ramp(x)`. If the ramp runs from -3 to 3, also gives what multiple of HARD_SWISH that is.
fn find(mut formula: Formula<'_>) -> Option<(Formula<'_>, Option<f64>)> {
    let x = plain(formula.x);
    let result = formula.result()?;
    let [product] = result.terms() else { return None };
    let [gate] = product.without(&[x])?.tensors()?[..] else { return None };
    let (ramp, (low, high)) = formula.clamped(gate)?;
    let [slope, shift] = ramp.coefficients([&[x], &[]])?;
    let is_ramp = slope > 0.0 && shift > 0.0 && low == 0.0 && high.is_finite();
    let is_exact = formula.is_near(shift, 3.0 * slope) && formula.is_near(high.into(), 6.0 * slope);
    is_ramp.then_some((formula, is_exact.then_some(product.coefficient * f64::from(high))))
}

fn rewrite(site: &Site) -> Attempt {
    let (formula, factor) =
        Formula::candidates(site, Through::Arithmetic, is_clamp).find_map(find).ok_or(NoMatch)?;
    formula.ensure_plain()?;
    let factor =
        factor.ok_or_else(|| Reason::new(site.anchor.id, "has a gate that does not rise from -3 to 3"))?;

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
        check(
            "a = MUL(x, 0.2); b = ADD(a, 0.5); g = RELU_0_TO_1(b); y = MUL(x, g)",
            expect![[r#"blocked: MUL "y" has a gate that does not rise from -3 to 3."#]],
        );
        check("g = ADD(x, 3.0) act=RELU; h = DIV(g, 6.0); y = MUL(h, x)", expect![""]);
    }
}
