mod definitions;
mod elementwise;
mod engine;
mod layers;
mod recorded;
mod regions;
mod sparse;

pub use sparse::{record, sparse_matrix};

use super::{Interpreter, run};
use crate::assemble::typed_model;
use crate::graph::Graph;
use crate::ops::{infer, work};
use crate::schema::DType;
use crate::tensor::{Array, EvalError};

fn outputs(model: &str) -> Result<(Graph, Vec<Array>), EvalError> {
    let subgraphs = typed_model(model).unwrap().subgraphs;
    Ok((subgraphs[0].clone(), Interpreter::new(subgraphs).begin(0, Vec::new())?.finish()?))
}

fn is_close(found: &[f64], expected: &[f64], slack: f64) -> bool {
    found.len() == expected.len()
        && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= slack + 2e-6 * b.abs())
}

#[track_caller]
fn check(model: &str, expected: &[f64]) {
    let found: Vec<_> =
        outputs(model).unwrap().1.into_iter().flat_map(|array| array.numbers().unwrap()).collect();
    assert!(is_close(&found, expected, 1e-6), "{found:?}");
}

#[test]
fn circle_operators_follow_their_definitions() {
    // The channels are (1, 3) and (0, 14), with variances 1 and 49.
    let image = "const x: f32[1,1,2,2] = 1 0 3 14";
    let root = 52f64.sqrt();
    check(
        &format!("{image}; y = INSTANCE_NORM(x, [2.0,1.0], [0.5,0.0]) epsilon=3 act=RELU; out y"),
        &[0.0, 0.0, 1.5, 7.0 / root],
    );
    check("y = RMS_NORM([[[1.0,7.0]]], [2.0,3.0]) epsilon=11; out y", &[2.0 / 6.0, 21.0 / 6.0]);
    check(
        &format!("{image}; y = ROPE(x, [[[[2.0,3.0]]]], [[[[5.0,7.0]]]]); out y"),
        &[5.0, 3.0, 15.0 - 28.0, 98.0 + 9.0],
    );
}

#[test]
fn custom_operators_follow_their_definitions() {
    const TRANSPOSE_A: &str = "7472616e73706f73655f6100010d0101010168022401";
    const ADJ_Y_IN_NODE_DEF: &str = "0a0561646a5f7912022801";
    const WINDOW_2_STRIDES_1_2_SAME: &str = "6b73697a65000401020201040404047374726964657300040101020104040404\
        70616464696e67000453414d4500032f10220301032e0d1f281428062401";
    let product = |call: &str, options| {
        format!("const m: f32[2,2] = 1 2 3 4; y = CUSTOM:{call}(m, m) bytes={options}; out y")
    };
    check(&product("MatMul", TRANSPOSE_A), &[10.0, 14.0, 14.0, 20.0]);
    check(&product("FlexBatchMatMulV2", ADJ_Y_IN_NODE_DEF), &[5.0, 11.0, 11.0, 25.0]);
    check("y = CUSTOM:AddV2([1,2], 3); out y", &[4.0, 5.0]);
    check("y = CUSTOM:Erf([-1.0,0.5]); out y", &[-0.842_700_8, 0.520_499_9]);
    check("y = CUSTOM:FlexRound([0.5,1.5,-2.5]); out y", &[0.0, 2.0, -2.0]);
    check("y = CUSTOM:FlexSub([1,2], 3); out y", &[-2.0, -1.0]);
    check("y = CUSTOM:BroadcastTo([7], [2]); out y", &[7.0, 7.0]);
    check("a, b = CUSTOM:SplitV([1,2,3], [1,2], 0); out b", &[2.0, 3.0]);
    check(
        &format!(
            "const x: f32[1,2,3,1] = 1 9 2 9 4 3; y, i: i32 = CUSTOM:MaxPoolWithArgmax(x) bytes={WINDOW_2_STRIDES_1_2_SAME}; out y, i"
        ),
        &[9.0, 3.0, 9.0, 3.0, 1.0, 5.0, 3.0, 5.0],
    );
    // VALID, with a stride of 2 across.
    let spread = "const x: f32[1,1,2,1] = 1 10; const w: f32[1,1,3,1] = 1 2 3; \
                  y = CUSTOM:Convolution2DTransposeBias(x, w, [0.5]) bytes=020000000200000001000000; out y";
    check(spread, &[1.5, 2.5, 13.5, 20.5, 30.5]);
}

#[test]
fn an_input_decides_the_shapes() {
    let graph = typed_model("in x: f32[1,2]; y = SUM(x, 1); out y").unwrap().subgraphs.remove(0);
    let input = Array::new(DType::F32, &[2, 2], vec![1f32, 2.0, 3.0, 4.0]).unwrap();
    assert_eq!(run(&graph, vec![input]).unwrap()[&graph.outputs()[0]].numbers(), Ok(vec![3.0, 7.0]));
}

#[test]
fn it_says_why_it_stops() {
    let stop = |model| outputs(model).err().unwrap();
    let lacks = |what| EvalError::Unsupported(format!("the interpreter has no {what}"));
    assert_eq!(stop("y = CUSTOM:Mine([1,1]); out y"), lacks("Mine"));
    assert_eq!(stop("y = FILL([65536,65536], 1.0); out y"), lacks("room for more than 1073741824 elements"));
    assert_eq!(stop("y = ADD([1,2], [1,2,3]); out y"), EvalError::Invalid("2 and 3 do not broadcast".into()));
}

/// Each operator in turn gets the operands and options that were meant for the others.
#[test]
fn no_operands_make_it_panic() {
    let operands = ["[1,0]", "-1", "2.5", "[[1.0,2.0]]", "e", "v", "[1,2,2,1]", "[[0,1],[1,0]]", "_"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut results = 0;
    for op in crate::schema::Op::all().filter(|&op| super::supports(&crate::graph::Node::new(op, &[], &[]))) {
        for _ in 0..60 {
            let chosen: Vec<_> =
                (0..random.usize(1..5)).map(|_| operands[random.usize(..operands.len())]).collect();
            let model = format!(
                "const e: f32[2,0] = 0; const v: f32[1,2,2,1] = 1; y = {op}({}); out y",
                chosen.join(", ")
            );
            results += usize::from(outputs(&model).is_ok());
        }
    }
    assert!(results > 200, "only {results} ran to the end");
}

#[test]
fn work_counts_products_and_copies() {
    let model = typed_model("in x: f32[4,3]; in w: f32[5,3]; y = FULLY_CONNECTED(x, w)").unwrap();
    let (graph, facts) = (&model.subgraphs[0], infer(&model, Default::default()));
    assert_eq!(work(graph.node(graph.order()[0]), facts.of(0)), 4 * 5 * 3 + 12 + 15 + 20);
}
