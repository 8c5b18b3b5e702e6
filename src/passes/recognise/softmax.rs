use super::formula::{Formula, Through};
use super::polynomial::{Base, Power, plain};
use super::substitute::{Substitute, rewrite_at_last_match};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-softmax",
    summary: "Exponentials divided by their sum along the last axis become SOFTMAX.",
    example: "in x: f32[2,8]; top = REDUCE_MAX(x, [-1]) keep_dims=true; shifted = SUB(x, top); powers = EXP(shifted)
        total = SUM(powers, [-1]) keep_dims=true; y = DIV(powers, total); out y",
    role: Role::Default,
    anchors: &[Op::DIV, Op::MUL],
    rewrite: |site| rewrite_at_last_match(site, rewrite),
};

/// Within this, neither an exponential nor a sum of billions of them overflows or underflows.
const SAFE_LOGIT: f32 = 60.0;

/// The formula in the exponentials, what they are of, and the factor on the result.
fn find(mut formula: Formula<'_>) -> Option<(Formula<'_>, TensorId, f64)> {
    let powers = formula.x;
    let [logits] = formula.site.made_by(powers, Op::EXP)?.operands()?;
    let [factor] = formula.result()?.coefficients([&[plain(powers), (Base::Sum(powers), Power::Inverse)]])?;
    Some((formula, logits, factor))
}

/// `x`, if `logits` is `x` less its maximum along the last axis, which the kernel subtracts itself.
fn unshifted(site: &Site, logits: TensorId) -> Option<TensorId> {
    let [x, top] = site.made_by(logits, Op::SUB).filter(|sub| sub.activation().is_none())?.operands()?;
    let reshape = site.producer(top).filter(|node| node.is(Trait::OnlyReshapes));
    let maximum = site.made_by(reshape.and_then(|node| node.input(0)).unwrap_or(top), Op::REDUCE_MAX)?;
    let ([reduced, axes], dims) = (maximum.operands()?, site.shape(x).ok()?);
    let last = [dims.len().checked_sub(1)?];
    (reduced == x
        && site.axes(axes, dims.len()).ok()? == last
        && lines_up(site.shape(top).ok()?, dims, &last))
    .then_some(x)
}

fn rewrite(site: &Site) -> Attempt {
    let found = Formula::candidates(site, Through::Statistics, |node| node.op == Op::SUM).find_map(find);
    let (formula, logits, factor) = found.ok_or(NoMatch)?;
    let last = site.shape(logits)?.len().checked_sub(1).ok_or(NoMatch)?;
    formula.ensure_statistics(&[last], "the last axis")?;

    let x = unshifted(site, logits);
    let is_safe = x.is_some() || site.range(logits).is_within((-SAFE_LOGIT, SAFE_LOGIT));
    ensure(is_safe, logits, "may be far from 0, so it shows whether its maximum is subtracted first")?;
    let x = x.unwrap_or(logits);
    let is_finite = site.range(x).extent < Extent::Infinite;
    ensure(is_finite, x, "may be infinite, and the rewrite could turn that into NaN")?;

    let mut softmax = Substitute::new(site, x);
    softmax.then(Op::SOFTMAX, &[], |node| node.with(Softmax::BETA, 1.0f32));
    softmax.scale(&formula, "factor", factor);
    softmax.finish(Op::SOFTMAX)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::PASS;

    fn check(from: &str, to: &str, expected: Expect) {
        crate::passes::testing::check(PASS.name, &PASS.example.replace(from, to), expected);
    }

    #[test]
    fn the_maximum_must_be_of_the_same_axis() {
        check(
            "y = DIV(powers, total)",
            "r = DIV(1.0, total); y = MUL(r, powers)",
            expect!["y = SOFTMAX(x) beta=1.0"],
        );
        check(
            "x, [-1]",
            "x, [0]",
            expect![[
                r#"blocked: Tensor "shifted" may be far from 0, so it shows whether its maximum is subtracted first."#
            ]],
        );
    }

    #[test]
    fn another_axis_or_reader_blocks() {
        check(
            "powers, [-1]",
            "powers, [0]",
            expect![[r#"blocked: SUM "total" does not reduce exactly the last axis."#]],
        );
        check(
            "out y",
            "out y, total",
            expect![[r#"blocked: Tensor "total" is needed elsewhere too, so no operator would be saved."#]],
        );
    }

    #[test]
    fn an_empty_axis_blocks() {
        crate::passes::testing::check(
            "fuse-softmax",
            "in x: f32[4,0]; e = EXP(x); s = SUM(e, [1]) keep_dims=true; y = DIV(e, s); out y",
            expect![[r#"blocked: Tensor "e" has no elements to reduce."#]],
        );
    }
}
