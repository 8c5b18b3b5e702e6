use fastrand::Rng;

use super::{Extent, Range};
use crate::assemble::typed_model;
use crate::exec;
use crate::infer::Assumptions;
use crate::schema::DType;
use crate::tensor::Array;

fn range(statements: &str) -> Range {
    let model = typed_model(&format!("in x: f32[2,4]; {statements}; out y")).unwrap();
    let (graph, facts) = (&model.subgraphs[0], crate::ops::infer(&model, Assumptions::default()));
    crate::ops::ranges(true).of(graph, facts.of(0), graph.outputs()[0])
}

#[test]
fn an_epsilon_keeps_a_variance_from_zero() {
    let variance = "s = MUL(x, x); v = MEAN(s, [1])";
    let padded = range(&format!("{variance}; y = ADD(v, 0.25)"));
    assert_eq!((padded.low, padded.may_be_zero, padded.may_be_nan), (0.25, false, false));
    assert!(range(&format!("{variance}; y = SQRT(v)")).may_be_zero);
    assert!(range(&format!("{variance}; d = SUB(v, 1.0); y = SQRT(d)")).may_be_nan);
}

#[test]
fn nan_passes_through_layers_and_clamps() {
    let layer = "const w: f32[4,4] = random; f = FULLY_CONNECTED(r, w, _); y = RELU6(f)";
    assert!(range(&format!("r = SQRT(x); {layer}")).may_be_nan);
    assert_eq!(range(&format!("r = ABS(x); {layer}")), Range::between(0.0, 6.0));
}

#[test]
fn poles_and_masks_set_the_extent() {
    assert_eq!(range("r = RELU(x); y = LOG(r)").extent, Extent::Infinite);
    assert_eq!(range("r = RELU(x); e = ADD(r, 0.001); y = LOG(e)").extent, Extent::Ordinary);
    assert_eq!(range("y = DIV(1.0, x)").extent, Extent::Saturated);
    assert_eq!(range("y = MUL(x, -10000.0)").extent, Extent::Large);
    assert_eq!(range("m = MUL(x, -10000.0); y = SOFTMAX(m) beta=1.0").extent, Extent::Ordinary);
    assert_eq!(range("y: f32[2,4] = CUSTOM:Mystery(x)"), Range::ANY);
}

#[test]
fn computed_values_stay_within_their_range() {
    const UNARY: [&str; 15] = [
        "ABS",
        "NEG",
        "SQRT",
        "RSQRT",
        "LOG",
        "EXP",
        "RELU",
        "RELU6",
        "TANH",
        "LOGISTIC",
        "SIN",
        "FLOOR",
        "SQUARE",
        "HARD_SWISH",
        "ELU",
    ];
    const BINARY: [&str; 8] = ["ADD", "SUB", "MUL", "DIV", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "POW"];
    const NUMBERS: [&str; 6] = ["0.0", "1.0", "-1.0", "0.5", "2.0", "-3.0"];
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let mut text = String::from("in v0: f32[8]");
        for made in 1..5 {
            let [a, b] = [(); 2].map(|()| format!("v{}", rng.usize(..made)));
            let (number, binary) = (NUMBERS[rng.usize(..6)], BINARY[rng.usize(..8)]);
            text += &match rng.u8(..6) {
                0 => format!("; v{made} = {binary}({a}, {b})"),
                1 => format!("; v{made} = {binary}({a}, {number})"),
                2 => format!("; v{made} = {binary}({number}, {a})"),
                _ => format!("; v{made} = {}({a})", UNARY[rng.usize(..15)]),
            };
        }
        let model = typed_model(&format!("{text}; out v4")).unwrap();
        let (graph, facts) = (&model.subgraphs[0], crate::ops::infer(&model, Assumptions::default()));
        let values = vec![-100.0, -2.0, -1.0, 0.0, 0.5, 1.0, 3.0, 100.0];
        let input = Array::from_numbers(DType::F32, &[8], values).unwrap();
        let arrays = exec::run(graph, vec![input]).unwrap();
        // An ordinary value that is near overflowing is outside what ranges assume.
        if arrays
            .values()
            .flat_map(|array| array.numbers().unwrap())
            .any(|value| (1e15..3e38).contains(&value.abs()))
        {
            continue;
        }
        for (&id, array) in &arrays {
            let range = crate::ops::ranges(true).of(graph, facts.of(0), id);
            for value in array.floats().unwrap().iter().copied() {
                let fits = match value {
                    _ if value.is_nan() => range.may_be_nan,
                    _ if Extent::of(value) > range.extent.max(Extent::Large) => false,
                    _ => range.low <= value && value <= range.high,
                };
                assert!(fits, "{text}: {} is {value}, outside {range:?}", graph.tensor(id).name);
            }
        }
    }
}
