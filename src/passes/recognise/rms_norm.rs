use super::formula::{ENDINGS, Formula, Through, reduction_behind};
use super::polynomial::{Term, plain};
use super::statistics::{NO_EPSILON, Normalizer, along_axis, as_vector, is_root};
use super::substitute::{Substitute, rewrite_at_last_match};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-rms-norm",
    summary: "Dividing by the root of the mean square of the last axis becomes Circle's RMS_NORM.",
    example: "in x: f32[1,6,2]; squares = MUL(x, x); mean = MEAN(squares, [-1]) keep_dims=true
        padded = ADD(mean, 0.001); inverse = RSQRT(padded); unit = MUL(x, inverse); y = MUL(unit, [2.0,3.0]); out y",
    role: Role::Default,
    anchors: ENDINGS,
    rewrite: |site| rewrite_at_last_match(site, rewrite),
};

/// `x / sqrt(mean(x²) + epsilon) * gamma`, with its gamma and its divisor.
fn find(mut formula: Formula<'_>) -> Option<(Formula<'_>, Term, Normalizer)> {
    let x = plain(formula.x);
    let result = formula.result()?;
    let [product] = result.terms() else { return None };
    let normalizer = formula.normalizer(&result)?;
    let mut gamma = product.without(&[x, normalizer.factor])?;
    gamma.coefficient *= normalizer.gain;
    (normalizer.squares.coefficients([&[x, x]])? == [1.0]).then_some((formula, gamma, normalizer))
}

fn is_centred(site: &Site, x: TensorId) -> bool {
    let subtracted = site.made_by(x, Op::SUB).and_then(|sub| sub.input(1));
    subtracted.is_some_and(|mean| reduction_behind(site, mean).is_some())
}

fn rewrite(site: &Site) -> Attempt {
    let (formula, gamma, normalizer) =
        Formula::candidates(site, Through::Statistics, is_root).find_map(find).ok_or(NoMatch)?;
    let (x, rank) = (formula.x, site.shape(formula.x)?.len());
    let last = rank.checked_sub(1).ok_or(NoMatch)?;
    let has_kernel = matches!(rank, 3 | 4);
    // Every norm that centres its input ends like this one. Over other axes, `fuse-instance-norm` reports it.
    if is_centred(site, x) && formula.reduced_axes()? != [last] {
        return Err(NoMatch);
    }
    formula.ensure_statistics(&[last], "the last axis")?;
    ensure(has_kernel, x, "has a rank other than 3 or 4, for which the result has no kernel")?;
    let epsilon = normalizer.epsilon?;
    // DIV gives the largest finite float where the operator's inverse root is infinite.
    let divides = formula.nodes.iter().any(|node| node.op == Op::DIV);
    ensure(epsilon > 0.0 || !divides, normalizer.radicand, NO_EPSILON)?;
    let values = along_axis(site, &gamma, x, last)?;

    let mut norm = Substitute::new(site, x);
    let gamma = as_vector(site, &gamma, values.len())
        .unwrap_or_else(|| norm.draft.floats("gamma", &[values.len() as i32], &values));
    norm.then(Op::RMS_NORM, &[gamma], |node| node.with(Norm::EPSILON, epsilon));
    norm.finish(Op::RMS_NORM)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn gamma_goes_in_too() {
        check(PASS.name, PASS.example, expect!["y = RMS_NORM(x, [2.0,3.0]) epsilon=0.001"]);
    }

    #[test]
    fn a_sum_is_a_multiple_of_the_mean() {
        // x / sqrt(4 mean + 1) is half of x / sqrt(mean + 1/4).
        check(
            PASS.name,
            "in x: f32[2,3,4]; q = SQUARE(x); s = SUM(q, [2]); p = ADD(s, 1.0); k = RESHAPE(p, [2,3,1])
            root = SQRT(k); y = DIV(x, root); out y",
            expect!["y = RMS_NORM(x, [0.5]) epsilon=0.25"],
        );
    }

    #[test]
    fn a_layer_norm_keeps_only_its_centring() {
        check(
            PASS.name,
            "in x: f32[?,3,4]; m = MEAN(x, [2]) keep_dims=true; d = SUB(x, m); q = SQUARED_DIFFERENCE(x, m)
            v = MEAN(q, [2]) keep_dims=true; p = ADD(v, 0.5); r = RSQRT(p); y = MUL(d, r); out y",
            expect![[r#"
            m = MEAN(x, [2]) keep_dims=true
            d = SUB(x, m)
            y = RMS_NORM(d, [1.0]) epsilon=0.5
        "#]],
        );
    }

    #[test]
    fn another_axis_or_rank_or_reader_blocks_once() {
        let check = |from, to, expected| check(PASS.name, &PASS.example.replace(from, to), expected);
        check("[-1]", "[1]", expect![[r#"blocked: MEAN "mean" does not reduce exactly the last axis."#]]);
        check(
            "[1,6,2]",
            "[6,2]",
            expect![[
                r#"blocked: Tensor "x" has a rank other than 3 or 4, for which the result has no kernel."#
            ]],
        );
        check(
            "out y",
            "out y, unit",
            expect![[r#"
            unit = RMS_NORM(x, [1.0]) epsilon=0.001
            y = MUL(unit, [2.0,3.0])
        "#]],
        );
    }
}
