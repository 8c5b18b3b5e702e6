use super::formula::{Formula, Through};
use super::polynomial::plain;
use super::slopes::Side;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-leaky-relu",
    summary: "The larger of a value and a fraction of it becomes LEAKY_RELU, or PRELU if the fractions differ.",
    example: "in x: f32[1,8]; leak = MUL(x, 0.2); y = MAXIMUM(x, leak); out y",
    role: Role::Default,
    anchors: &[Op::MAXIMUM, Op::MINIMUM],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let found = site.anchor.either_way().find_map(|[x, leak]| {
        let mut formula = Formula::new(site, x, Through::Activations);
        let leak = formula.expand(leak)?;
        let is_linear = leak.find(|factor| (factor == plain(x)).then_some(())).is_some();
        let alpha = formula.slope(&leak, Side::Negative).filter(|_| is_linear && leak.terms().len() == 1)?;
        Some((formula, alpha))
    });
    let (formula, alpha) = found.ok_or(NoMatch)?;
    formula.ensure_plain()?;
    formula.ensure_unclamped()?;
    // With any other slope, it is the positive side that is scaled.
    let keeps_positive =
        |&slope: &f32| if site.anchor.op == Op::MAXIMUM { slope <= 1.0 } else { slope >= 1.0 };
    let is_rectifier = alpha.values(&formula)?.iter().all(keeps_positive);
    ensure(is_rectifier, site.anchor.id, "scales positive values, which the operator would keep")?;
    formula.rectify(alpha)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(leak: &str, op: &str, expected: Expect) {
        let model = format!("in x: f32[?,2]; leak = {leak}; y = {op}(leak, x); out y");
        crate::passes::testing::check(super::PASS.name, &model, expected);
    }

    #[test]
    fn the_slope_decides_which_side_is_kept() {
        check("DIV(x, 4.0)", "MAXIMUM", expect!["y = LEAKY_RELU(x) alpha=0.25"]);
        check("MUL(x, 4.0)", "MINIMUM", expect!["y = LEAKY_RELU(x) alpha=4.0"]);
        check("MUL([0.5,-1.0], x)", "MAXIMUM", expect!["y = PRELU(x, [0.5,-1.0])"]);
        check(
            "MUL([0.5,2.0], x)",
            "MAXIMUM",
            expect![[r#"blocked: MAXIMUM "y" scales positive values, which the operator would keep."#]],
        );
        check(
            "MUL(x, 0.5) act=RELU",
            "MAXIMUM",
            expect![[r#"blocked: MUL "leak" already applies the activation RELU."#]],
        );
    }
}
