use std::f64::consts::{FRAC_2_PI, SQRT_2};

use super::formula::{ENDINGS, Formula, Through};
use super::polynomial::{Base, Power, plain};
use super::substitute::{Substitute, rewrite_at_last_match};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-gelu",
    summary: "The operators that spell a GELU, with TANH or with the custom Erf, become GELU.",
    example: "in x: f32[1,8]; cube = POW(x, 3.0); small = MUL(cube, 0.044715); sum = ADD(x, small)
        inner = MUL(sum, 0.7978846); curve = TANH(inner); gate = ADD(curve, 1.0); half = MUL(x, 0.5)
        y = MUL(half, gate); out y",
    role: Role::Default,
    anchors: ENDINGS,
    rewrite: |site| rewrite_at_last_match(site, rewrite),
};

/// The weight of `x³` in the approximate form.
pub const CUBIC: f64 = 0.044715;

pub fn is_error_function(node: &Node) -> bool {
    node.op == Op::CUSTOM && matches!(&*node.title(), "Erf" | "FlexErf" | "Erfc" | "FlexErfc")
}

fn is_curve(node: MatchedNode) -> bool {
    node.op == Op::TANH || is_error_function(&node)
}

/// `after * gelu(before * x)`. Converters fold either factor into a layer nearby.
struct Gelu<'a> {
    formula: Formula<'a>,
    is_approximate: bool,
    before: f64,
    after: f64,
    /// The layer that computes `x`, if the curve reads a scaled copy of that layer instead.
    copied_layer: Option<MatchedNode<'a>>,
    /// Whether its constants are GELU's, and not merely like them.
    is_exact: bool,
}

fn find(mut formula: Formula<'_>) -> Option<Gelu<'_>> {
    let (site, x) = (formula.site, plain(formula.x));
    let result = formula.result()?;
    let curve = result.find(|factor| match factor {
        (Base::Tensor(id), Power::One) if factor != x => site.producer(id).filter(|&node| is_curve(node)),
        _ => None,
    })?;
    let [linear, gated] = result.coefficients([&[x], &[x, plain(curve.output())]])?;
    let [argument] = curve.operands()?;
    let is_approximate = curve.op == Op::TANH;
    // erfc(-u) is 1 + erf(u).
    let (expected_linear, sign) = if curve.title().ends_with("Erfc") { (0.0, -1.0) } else { (gated, 1.0) };

    let ratio = layer_ratio(site, argument, formula.x).filter(|_| !is_approximate);
    let copied_layer = ratio.and(site.producer(formula.x));
    let mut is_exact = true;
    let before = if is_approximate {
        let [slope, cubic] = formula.expand(argument)?.coefficients([&[x], &[x, x, x]])?;
        let before = slope / FRAC_2_PI.sqrt();
        is_exact = formula.is_near(cubic, slope * CUBIC * before * before);
        (cubic != 0.0).then_some(before)?
    } else {
        sign * SQRT_2 * ratio.or_else(|| Some(formula.expand(argument)?.coefficients([&[x]])?[0]))?
    };
    let before = if formula.is_near(before, 1.0) { 1.0 } else { before };
    let after = 2.0 * gated / before;
    is_exact &= formula.is_near(linear, expected_linear);
    ((is_exact || linear != 0.0) && (after as f32).is_normal()).then_some(Gelu {
        formula,
        is_approximate,
        before,
        after,
        copied_layer,
        is_exact,
    })
}

/// `scaled / x`, where both are FULLY_CONNECTED of one input, with proportional weights and biases.
fn layer_ratio(site: &Site, scaled: TensorId, x: TensorId) -> Option<f64> {
    let (a, b) = (site.made_by(scaled, Op::FULLY_CONNECTED)?, site.made_by(x, Op::FULLY_CONNECTED)?);
    let is_plain =
        |layer: MatchedNode| layer.activation().is_none() && !layer.is_set(FullyConnected::WEIGHTS_FORMAT);
    let are_alike = a.input(0) == b.input(0) && site.fact(scaled).shape == site.fact(x).shape;
    (are_alike && is_plain(a) && is_plain(b)).then_some(())?;
    let parameters = |layer: MatchedNode| {
        let parts: Option<Vec<_>> = layer.reads().skip(1).map(|id| site.floats(id).ok()).collect();
        Some(parts?.concat().into_iter().map(f64::from).collect::<Vec<_>>())
    };
    let (a, b) = (parameters(a)?, parameters(b)?);
    let ratio = a.iter().zip(&b).max_by(|p, q| p.1.abs().total_cmp(&q.1.abs())).map(|(a, b)| a / b)?;
    let agrees =
        |(a, b): (&f64, &f64)| (a - ratio * b).abs() <= 1e-6 * a.abs() + f64::from(f32::MIN_POSITIVE);
    (a.len() == b.len() && a.iter().zip(&b).all(agrees)).then_some(ratio)
}

fn rewrite(site: &Site) -> Attempt {
    let Gelu { formula, is_approximate, before, after, copied_layer, is_exact } =
        Formula::candidates(site, Through::Activations, is_curve).find_map(find).ok_or(NoMatch)?;
    formula.ensure_plain()?;
    formula.ensure_unclamped()?;
    ensure(is_exact, site.anchor.id, "ends a formula whose constants are not quite those of GELU")?;

    // Two layers give way to one, so the formula then starts at the input that they share.
    let mut gelu = Substitute::new(site, copied_layer.and_then(|layer| layer.input(0)).unwrap_or(formula.x));
    gelu.stages.extend(copied_layer.map(MatchedNode::to_node));
    gelu.scale(&formula, "input_factor", before);
    gelu.then(Op::GELU, &[], |node| node.with(crate::schema::Gelu::APPROXIMATE, is_approximate));
    gelu.scale(&formula, "factor", after);
    gelu.finish(Op::GELU)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn the_tanh_form_in_any_grouping() {
        check(PASS.name, PASS.example, expect!["y = GELU(x) approximate=true"]);
        check(
            PASS.name,
            "in x: f32[?,8]; a = MUL(x, x); b = MUL(a, 0.0356774); c = ADD(b, 0.7978846); d = MUL(x, c); t = TANH(d)
            e = MUL(t, x); f = ADD(x, e); y = DIV(f, 2.0); out y",
            expect!["y = GELU(x) approximate=true"],
        );
    }

    #[test]
    fn another_constant_or_an_inner_clamp_is_another_function() {
        check(
            PASS.name,
            &PASS.example.replace("0.044715", "0.0447"),
            expect![[r#"blocked: MUL "y" ends a formula whose constants are not quite those of GELU."#]],
        );
        check(
            PASS.name,
            &PASS.example.replace("(x, small)", "(x, small) act=RELU"),
            expect![[r#"blocked: ADD "sum" already applies the activation RELU."#]],
        );
    }

    #[test]
    fn the_custom_operator_goes_too() {
        check(
            PASS.name,
            "in x: f32[?,8]; u = DIV(x, 1.4142135); e = CUSTOM:FlexErf(u); g = ADD(e, 1.0); p = MUL(x, g)
            y = MUL(p, 0.5); out y",
            expect!["y = GELU(x)"],
        );
    }

    #[test]
    fn a_second_layer_may_hold_the_root_of_a_half() {
        let model = "in i: f32[1,2]; x = FULLY_CONNECTED(i, [[1.0,2.0]], [4.0])
            u = FULLY_CONNECTED(i, [[0.70710678,1.41421356]], [2.82842712]); e: f32[1,1] = CUSTOM:Erf(u)
            g = ADD(e, 1.0); y = MUL(x, g); out y";
        check(
            PASS.name,
            model,
            expect![[r#"
            y/fully_connected = FULLY_CONNECTED(i, [[1.0,2.0]], [4.0])
            y/gelu = GELU(y/fully_connected)
            y = MUL(y/gelu, 2.0)
        "#]],
        );
        check(PASS.name, &model.replace("2.82842712", "4.0"), expect![""]);
    }
}
