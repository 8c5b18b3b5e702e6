use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use super::lowering::Lowering;
use crate::passes::prelude::*;
use crate::passes::recognise;

pub const PASS: Pass = Pass {
    name: "lower-gelu",
    summary: "GELU is spelled out with TANH, or for the exact form with a series that is good to a millionth.",
    example: "in x: f32[1,8]; y = GELU(x) approximate=true; out y",
    role: Role::Optional { undoes: &[recognise::gelu::PASS.name] },
    anchors: &[Op::GELU],
    rewrite,
};

/// Abramowitz and Stegun, formula 7.1.26: for `u ≥ 0` and `t = 1 / (1 + rate * u)`, `erfc(u)` is within
/// 1.5e-7 of `exp(-u²)` times the series in `t` to `t⁵`.
const ERFC_RATE: f64 = 0.3275911;
const ERFC_SERIES: [f64; 5] = [0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429];

fn rewrite(site: &Site) -> Attempt {
    let mut out = Lowering::new(site)?;
    let last = if site.anchor.get(Gelu::APPROXIMATE) { approximate(&mut out) } else { exact(&mut out) };
    out.finish(last)
}

/// `x/2 * (1 + tanh(sqrt(2/π) * (x + 0.044715 x³)))`
fn approximate(out: &mut Lowering) -> Node {
    let (x, slope) = (out.x, FRAC_2_PI.sqrt());
    let square = out.op("square", Op::MUL, &[x, x]);
    let bend = out.with_number("bend", Op::MUL, square, slope * recognise::gelu::CUBIC);
    let factor = out.with_number("factor", Op::ADD, bend, slope);
    let argument = out.op("argument", Op::MUL, &[x, factor]);
    let curve = out.op("curve", Op::TANH, &[argument]);
    let gate = out.with_number("gate", Op::ADD, curve, 1.0);
    Node::new(Op::MUL, &[out.with_number("half", Op::MUL, x, 0.5), gate], &[])
}

/// `relu(x) - |x|/2 * erfc(|x|/√2)`, since no builtin computes the error function.
fn exact(out: &mut Lowering) -> Node {
    let (x, knee) = (out.x, 1.0 / (ERFC_RATE * FRAC_1_SQRT_2));
    let size = out.op("size", Op::ABS, &[x]);
    let (numerator, denominator) =
        (out.number("knee", knee), out.with_number("widened", Op::ADD, size, knee));
    let t = out.op("t", Op::DIV, &[numerator, denominator]);
    let mut series = out.with_number("series5", Op::MUL, t, ERFC_SERIES[4] / 2.0);
    for power in (1..5).rev() {
        let sum = out.with_number(&format!("sum{power}"), Op::ADD, series, ERFC_SERIES[power - 1] / 2.0);
        series = out.op(&format!("series{power}"), Op::MUL, &[sum, t]);
    }
    let square = out.op("square", Op::MUL, &[x, x]);
    let exponent = out.with_number("exponent", Op::MUL, square, -0.5);
    let bell = out.op("bell", Op::EXP, &[exponent]);
    let tail = out.op("tail", Op::MUL, &[series, bell]);
    let shortfall = out.op("shortfall", Op::MUL, &[size, tail]);
    Node::new(Op::SUB, &[out.op("positive", Op::RELU, &[x]), shortfall], &[])
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::exec;
    use crate::infer::Assumptions;
    use crate::passes::testing::{check, plan};
    use crate::passes::{Driver, State};
    use crate::schema::{DType, Format};
    use crate::tensor::Array;

    #[test]
    fn the_approximate_form_follows_its_definition() {
        check(
            PASS.name,
            PASS.example,
            expect![[r#"
            y/square = MUL(x, x)
            y/bend = MUL(y/square, 0.035677407)
            y/factor = ADD(y/bend, 0.7978846)
            y/argument = MUL(x, y/factor)
            y/curve = TANH(y/argument)
            y/gate = ADD(y/curve, 1.0)
            y/half = MUL(x, 0.5)
            y = MUL(y/half, y/gate)
        "#]],
        );
    }

    #[test]
    fn the_exact_form_is_good_to_a_millionth() {
        let model = crate::passes::testing::fixture("in x: f32[2001]; y = GELU(x); out y");
        let facts = crate::ops::infer(&model, Assumptions::default());
        let mut driver = Driver::new(State { model, facts }, plan(vec![&PASS], Format::Tflite));
        assert_eq!(driver.by_ref().count(), 1);

        let graph = &driver.state().model.subgraphs[0];
        let values: Vec<_> = (-1000..=1000).map(|step| f64::from(step) / 128.0).collect();
        let input = Array::from_numbers(DType::F32, &[2001], values.clone()).unwrap();
        let results = exec::run(graph, vec![input]).unwrap();
        for (x, y) in values.iter().zip(results[&graph.outputs()[0]].numbers().unwrap()) {
            assert!((y - x / 2.0 * (1.0 + libm::erf(x / 2f64.sqrt()))).abs() < 1e-6, "{x}");
        }
    }
}
