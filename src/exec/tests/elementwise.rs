//! What no recording from LiteRT can show: operators that it lacks, signs of zero, and refusals.

use super::{check, outputs, record};
use crate::assemble::typed_model;
use crate::exec::run;
use crate::graph::{Quantization, TensorId};
use crate::schema::{DType, Value};
use crate::tensor::{Array, EvalError};

#[test]
fn types_that_litert_lacks_follow_the_definition() {
    check("const x: f16[2] = 2050 1; y = SUB(x, x); z = DIV(x, x); out y, z", &[0.0, 0.0, 1.0, 1.0]);
    check("const x: i16[2]@0.5,0 = 6 -4; y: i16@0.25,0 = SQUARE(x); out y", &[36.0, 16.0]);
    check("const x: i8[2]@0.5,1 = 4 -2; y: i8@1,0 = FLOOR(x); out y", &[1.0, -2.0]);
    check(
        "const x: i8[2]@1,0 = -8; const a: i8[2]@0.5/0.25,0,0 = 1; y: i8@1,0 = PRELU(x, a); out y",
        &[-4.0, -2.0],
    );
    // Both are ties, and 300 is between 288 and 320.
    check("y: f8e4m3 = CAST([17.0,-19.0,300.0]); out y", &[16.0, -20.0, 288.0]);
}

#[test]
fn stablehlo_and_flex_operators_follow_their_specifications() {
    check(
        "y = STABLEHLO_REMAINDER([17,-17], [-3,3]); z = STABLEHLO_SHIFT_LEFT([-1,1], [1,32]); out y, z",
        &[2.0, -2.0, -2.0, 0.0],
    );
    check("y = STABLEHLO_CLAMP([5,10,15], [3,13,23], 20); out y", &[5.0, 13.0, 20.0]);
    let less = "c = STABLEHLO_COMPARE([1,2], [2,2]) comparison_direction=STABLEHLO_COMPARISON_DIRECTION_LT";
    check(&format!("{less}; y = STABLEHLO_SELECT(c, [3,4], [5,6]); out y"), &[3.0, 6.0]);
    check(
        "y = CUSTOM:FlexSoftplus([0.0,200.0]); z = CUSTOM:FlexFloorMod([-7.0,7.0], 4.0); out y, z",
        &[2f64.ln(), 200.0, 1.0, 3.0],
    );
}

#[test]
fn sums_and_products_keep_the_sign_of_zero() {
    let model = "z = NEG([0.0]); a = ADD(z, z); b = ADD(z, 0.0); c = MUL(z, 2.0) act=RELU; out a, b, c";
    let signs =
        outputs(model).unwrap().1.into_iter().map(|array| array.numbers().unwrap()[0].is_sign_negative());
    assert_eq!(Vec::from_iter(signs), [true, false, true]);
}

#[test]
fn strings_are_compared_and_broadcast() {
    let graph = typed_model("in a: string[2,1]; in b: string[2]; y = EQUAL(a, b); out y")
        .unwrap()
        .subgraphs
        .remove(0);
    let strings = |shape: &[usize], texts: [&str; 2]| {
        Array::of_strings(shape, texts.map(|text| text.as_bytes().into()).into()).unwrap()
    };
    let values = run(&graph, vec![strings(&[2, 1], ["a", "ab"]), strings(&[2], ["ab", ""])]).unwrap();
    assert_eq!(values[&graph.outputs()[0]].bytes(), [0, 0, 1, 0]);
}

#[test]
fn each_block_is_dequantized_by_its_own_scale() {
    let model =
        "const w: i4[2,4] = 1 2 3 4 5 6 7 -8; const s: f16[2,2] = 1 10 100 0.5; y = DEQUANTIZE(w); out y";
    let mut graph = typed_model(model).unwrap().subgraphs.remove(0);
    let fields =
        [("scales", 1), ("zero_points", -1), ("block_size", 2)].map(|(name, n)| (name, Value::Int(n)));
    let mut weights = graph.tensor(TensorId(0)).clone();
    weights.quantization = Some(
        Quantization { details: Some(record("BlockwiseQuantization", fields)), ..Default::default() }.into(),
    );
    graph.replace_tensor(TensorId(0), weights);
    let expected =
        Array::new(DType::F32, &[2, 4], vec![1f32, 2.0, 30.0, 40.0, 500.0, 600.0, 3.5, -4.0]).unwrap();
    assert_eq!(run(&graph, Vec::new()).unwrap()[&graph.outputs()[0]], expected);
}

#[test]
fn a_strict_run_refuses_what_runtimes_disagree_on() {
    for (model, dtype) in [
        ("y = ADD([2147483647], 1) act=RELU6; out y", "INT32"),
        ("y = POW([2], 200); out y", "INT32"),
        ("y = ADD_N([2147483647], [1]); out y", "INT32"),
        ("y: u8 = CAST([256.0]); out y", "UINT8"),
    ] {
        let (graph, _) = outputs(model).unwrap();
        assert_eq!(
            run(&graph, Vec::new()).err(),
            Some(EvalError::Invalid(format!("a result does not fit {dtype}")))
        );
    }
}
