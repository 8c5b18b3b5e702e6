//! Forms of layers that LiteRT's reference kernels do not run, or that the notation cannot write.

use std::rc::Rc;

use super::{check, outputs, record};
use crate::assemble::typed_model;
use crate::exec::Interpreter;
use crate::graph::{Graph, Quantization, Tensor};
use crate::schema::{DType, Value};
use crate::tensor::{Array, EvalError};

#[test]
fn other_types_go_through_real_numbers() {
    check("const x: f16[1,2] = 1.5 -2; const w: f16[1,2] = 4 0.25; y = FULLY_CONNECTED(x, w); out y", &[5.5]);
    // Circle's uint8 weights have a scale for each channel. The real sums are 5 × 1 and 5 × 2.
    let operands = "const x: u8[1,1,1,1]@0.5,10 = 20; const w: u8[2,1,1,1]@0.5/0.25,100,0 = 102 108";
    check(&format!("{operands}; y: u8@0.1,3 = CONV_2D(x, w, _); out y"), &[53.0, 103.0]);
    assert!(matches!(outputs("y = BATCH_MATMUL([[1]], [[2]]); out y"), Err(EvalError::Unsupported(_))));
}

#[test]
fn blockwise_weights_take_their_scales_from_a_tensor() {
    let model = "const scales: f16[2,2] = 1 0.5 10 2; const w: i4[2,4]@1,0 = 1 2 3 4 -1 0 0 7; \
                 y = FULLY_CONNECTED([[250.0,2.0,-5.0,8.0]], w); out y";
    let mut graph = typed_model(model).unwrap().subgraphs.remove(0);
    let id = graph.node(graph.order()[0]).input(1).unwrap();
    let details = record("BlockwiseQuantization", [("scales", Value::Int(0)), ("block_size", Value::Int(2))]);
    let mut weights = graph.tensor(id).clone();
    weights.quantization = Some(Rc::new(Quantization { details: Some(details), ..Default::default() }));
    graph.replace_tensor(id, weights);
    let results = Interpreter::new(vec![graph]).begin(0, Vec::new()).unwrap().finish().unwrap();
    assert_eq!(results[0].numbers().unwrap(), [254.0 + 17.0 * 0.5, -2500.0 + 56.0 * 2.0]);
}

#[test]
fn computed_weights_are_packed_in_each_run() {
    let model = typed_model("in w: f32[1,2]; y = FULLY_CONNECTED([[1.0,10.0]], w); out y").unwrap();
    let interpreter = Interpreter::new(model.subgraphs);
    for (weights, expected) in [([1f32, 2.0], 21.0), ([3.0, 4.0], 43.0)] {
        let weights = Array::new(DType::F32, &[1, 2], weights.to_vec()).unwrap();
        let results = interpreter.begin(0, vec![weights]).unwrap().finish().unwrap();
        assert_eq!(results[0].numbers().unwrap(), [expected]);
    }
}

/// The outputs, and how many packed forms of weights made them.
fn outputs_and_packings(subgraphs: Vec<Graph>) -> (Vec<f64>, usize) {
    let interpreter = Interpreter::new(subgraphs);
    let results = interpreter.begin(0, Vec::new()).unwrap().finish().unwrap();
    (results.iter().flat_map(|result| result.numbers().unwrap()).collect(), interpreter.0.weights.count())
}

#[test]
fn nodes_that_read_weights_alike_share_their_packed_form() {
    let run = |model| outputs_and_packings(typed_model(model).unwrap().subgraphs);
    let unrolled = "const w: f32[1,1] = -2; a = FULLY_CONNECTED([[1.0]], w, [5.0]); \
                    b = FULLY_CONNECTED(a, w, [1.0]); c = FULLY_CONNECTED(a, w) act=RELU; out a, b, c";
    assert_eq!(run(unrolled), (vec![3.0, -5.0, 0.0], 1));
    let unpacked = "const h: f16[1,1] = 3; v = DEQUANTIZE(h); w = DEQUANTIZE(h); \
                    a = FULLY_CONNECTED([[1.0]], v); b = FULLY_CONNECTED(a, w); out b";
    assert_eq!(run(unpacked), (vec![9.0], 1));
    let transposed = "const w: f32[2,2] = 1 2 3 4; const x: f32[1,2] = 1 10; \
                      a = BATCH_MATMUL(x, w); b = BATCH_MATMUL(x, w) adj_y=true; out a, b";
    assert_eq!(run(transposed), (vec![31.0, 42.0, 21.0, 43.0], 2));
    let grouped = "const w: f32[2,1,1,2] = 1 2 3 4; const x: f32[1,1,1,2] = 1 10; \
                   const z: f32[1,1,1,4] = 1 10 100 1000; a = CONV_2D(x, w, _); b = CONV_2D(z, w, _); out a, b";
    assert_eq!(run(grouped), (vec![21.0, 43.0, 21.0, 4300.0], 2));
}

#[test]
fn tensors_with_one_buffer_are_packed_once_if_their_scales_agree() {
    for (scale, expected) in [(2, (vec![6.0, 6.0], 1)), (4, (vec![6.0, 12.0], 2))] {
        let model = format!(
            "const p: i8[1,1]@2,0 = 3; const q: i8[1,1]@{scale},0 = 3; v = DEQUANTIZE(p); w = DEQUANTIZE(q); \
             a = FULLY_CONNECTED([[1.0]], v); b = FULLY_CONNECTED([[1.0]], w); out a, b"
        );
        let mut graph = typed_model(&model).unwrap().subgraphs.remove(0);
        let [p, q] = ["p", "q"].map(|name| graph.tensors().find(|(_, own)| own.name == name).unwrap().0);
        let twin = Tensor { data: graph.tensor(p).data.clone(), ..graph.tensor(q).clone() };
        graph.replace_tensor(q, twin);
        assert_eq!(outputs_and_packings(vec![graph]), expected);
    }
}

#[test]
fn a_general_product_sums_over_any_axes() {
    // The batch is the last axis of a, and the first of b.
    let model = "y = STABLEHLO_DOT_GENERAL([[1.0,2.0],[3.0,4.0]], [[[1.0,10.0],[100.0,1000.0]],[[5.0,6.0],[7.0,8.0]]]) \
                 lhs_batching_dimensions=[1] rhs_batching_dimensions=[0] lhs_contracting_dimensions=[0] \
                 rhs_contracting_dimensions=[1]; out y";
    check(model, &[301.0, 3010.0, 38.0, 44.0]);
}

#[test]
fn a_general_convolution_dilates_pads_and_reverses() {
    // Features come before positions. Dilated and padded, the input is 0 1 0 2 0.
    let model = "y = STABLEHLO_CONVOLUTION([[[1.0,2.0,3.0]]], [[[1.0,10.0]],[[2.0,5.0]]]) input_feature_dimension=1 \
                 input_spatial_dimensions=[2] kernel_input_feature_dimension=1 kernel_spatial_dimensions=[2] \
                 output_feature_dimension=1 output_spatial_dimensions=[2] feature_group_count=1 batch_group_count=1 \
                 lhs_dilation=[2] padding=[1,-1] window_reversal=[1]; out y";
    check(model, &[1.0, 10.0, 2.0, 20.0, 2.0, 5.0, 4.0, 10.0]);
}
