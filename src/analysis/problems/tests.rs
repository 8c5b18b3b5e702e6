use expect_test::{Expect, expect};

use crate::assemble::typed_model;
use crate::devices::Candidate;
use crate::graph::{Graph, Model, Tensor, TensorId};
use crate::infer::{Assumptions, Size};
use crate::{Inspector, Severity};

fn model(text: &str) -> Model {
    typed_model(text).unwrap()
}

/// An empty `size` leaves the first input as it is stored. What other devices make of the model is left out.
fn check_model(model: &Model, size: &[i32], expected: Expect) {
    let mut assumptions = Assumptions::default();
    if !size.is_empty() {
        assumptions.input_shapes.insert((0, TensorId(0)), size.iter().copied().map(Size::Fixed).collect());
    }
    let found = super::find(Candidate::as_read(model, &crate::ops::infer(model, assumptions)), None);
    expected.assert_eq(
        &found
            .iter()
            .map(|problem| {
                format!(
                    "{:?}: {}",
                    problem.severity,
                    problem.message.split(" The model does run").next().unwrap()
                )
            })
            .collect::<Vec<_>>()
            .join("\n"),
    );
}

fn check(text: &str, expected: Expect) {
    check_model(&model(text), &[], expected);
}

#[test]
fn absent_shapes_and_placeholders_are_no_problem() {
    check(
        "in x: f32[?,4]; a: f32[?,4] = NEG(x); b: f32[1,4] = CONCATENATION(a, a); y = WHERE(b); out y",
        expect![""],
    );
    check_model(&crate::graph::notation::parse("in x: f32[2]\ny = NEG(x)").unwrap().model, &[], expect![""]);
}

#[test]
fn a_stored_shape_or_type_that_is_wrong_comes_with_both_values() {
    check(
        "in x: f32[2,4]; y: f32[2,5] = NEG(x)",
        expect![[r#"Error: Tensor "y" is stored as 2×5, but is 2×4."#]],
    );
    check(
        "in x: f32[1,4]; y: f32[4] = NEG(x)",
        expect![[r#"Warning: Tensor "y" is stored as 4, but is 1×4."#]],
    );
    check(
        "in x: f32[4]; y: f32[4] = LESS(x, x)",
        expect![[r#"Error: Tensor "y" is stored as FLOAT32, but is BOOL."#]],
    );
}

#[test]
fn a_failure_does_not_cascade() {
    check(
        "in x: f32[2,3]; a = ADD(x, [1.0,2.0]); b = RESHAPE(a, [7]); y = ADD(b, x); out y",
        expect![[r#"Error: ADD "a" cannot run: 2×3 and 2 do not broadcast."#]],
    );
}

#[test]
fn a_failing_size_names_the_constant_that_pins_it() {
    let heads =
        "in x: f32[1,4,4,2]; const flat: i32[2] = 1 32; y = RESHAPE(x, flat); z = RESHAPE(x, [32]); out y, z";
    check_model(
        &model(heads),
        &[1, 5, 4, 2],
        expect![[
            r#"Error: RESHAPE "y" cannot run at this size: the input, 1×5×4×2, has 40 elements, which do not fit [1, 32]. The size is pinned by the constant "flat" = [1, 32]. One other operator fails too."#
        ]],
    );
    let skip = "in x: f32[1,4,4,2]; const size: i32[2] = 4 4; low = NEG(x)
        up = RESIZE_BILINEAR(low, size); a = ABS(up); y = CONCATENATION(a, x) axis=3; out y";
    check_model(
        &model(skip),
        &[1, 8, 8, 2],
        expect![[
            r#"Error: CONCATENATION "y" cannot run at this size: 1×4×4×2 and 1×8×8×2 cannot be joined along axis 3. The size is pinned by the constant "size" = [4, 4], which RESIZE_BILINEAR "up" reads."#
        ]],
    );
    check_model(
        &model("in x: f32[2,3]; const table: f32[2,3] = 1; y = ADD(x, table); out y"),
        &[4, 3],
        expect![[
            r#"Error: ADD "y" cannot run at this size: 4×3 and 2×3 do not broadcast. The size is pinned by the constant "table" of shape 2×3."#
        ]],
    );
}

#[test]
fn an_activation_is_refused_or_ignored() {
    check(
        "in x: f32[1,2]; const w: f32[2,2] = 1; const q: i8[2,2]@0.1,0 = 1
        a = ADD(x, x) act=TANH; b = CONCATENATION(x, x) act=RELU; c = FULLY_CONNECTED(x, w, _) act=TANH
        hybrid = FULLY_CONNECTED(x, q, _) act=TANH",
        expect![[r#"
            Error: CONCATENATION "b" cannot run with LiteRT on the CPU: it must have no fused activation (found RELU).
            Error: FULLY_CONNECTED "c" cannot run with LiteRT on the CPU: its fused activation must be RELU, RELU6 or RELU_N1_TO_1 (found TANH).
            Warning: ADD "a" does not run as meant with LiteRT on the CPU: its fused activation must be RELU, RELU6 or RELU_N1_TO_1, since any other is silently ignored (found TANH)."#]],
    );
}

/// The verdicts are those of `devices/cpu/recorded.txt` and of TFLite Micro.
#[test]
fn a_refusal_names_its_runtime() {
    let errors = |text: &str, device: Option<&str>| {
        let model = Inspector::open(crate::assemble(text).unwrap()).unwrap();
        let report = device.map_or_else(|| model.report(), |device| model.report_for(device).unwrap());
        report
            .diagnostics
            .into_iter()
            .map(|found| (found.severity, found.device, found.message))
            .collect::<Vec<_>>()
    };
    let unbiased = "in x: f32[1,4,4,1]; const w: f32[1,1,1,1] = 1; y = CONV_2D(x, w, _); out y";
    let [(Severity::Error, Some("cpu"), message)] = &errors(unbiased, None)[..] else { panic!() };
    assert!(message.contains("LiteRT on the CPU: its bias must be given"), "{message}");
    assert!(message.contains("The model does run with") && message.contains("Micro"), "{message}");
    assert_eq!(errors(unbiased, Some("micro")), []);

    let logistic = |scale| format!("in x: i8[4]@0.1,0; y: i8@{scale},-128 = LOGISTIC(x); out y");
    assert!(matches!(errors(&logistic("0.003906"), None)[..], [(Severity::Error, Some("cpu"), _)]));
    assert_eq!(errors(&logistic("0.00390625"), None), []);

    let custom = "in x: f32[4]; y: f32[4] = CUSTOM:Mine(x); out y";
    assert_eq!(errors(custom, None), []);
    assert!(matches!(errors(custom, Some("cpu"))[..], [(Severity::Warning, Some("cpu"), _)]));
}

#[test]
fn a_size_that_only_the_runtime_refuses_is_not_saved() {
    let mut model =
        Inspector::open(crate::assemble("in x: f32[2,2]; y = BATCH_MATMUL(x, x); out y").unwrap()).unwrap();
    model.resize([("x", "1x1x1x1x2x2")]).unwrap();
    let message = model.save(&mut Vec::new()).unwrap_err().to_string();
    assert!(
        message.contains("at this size with LiteRT on the CPU: its left operand must have rank 2 to 5"),
        "{message}"
    );
    assert_eq!(model.report().diagnostics.len(), 1);
}

#[test]
fn a_read_must_follow_the_write() {
    let mut model = model("in x: f32[2]; a = NEG(x); y = ABS(a); out y");
    let graph = &model.subgraphs[0];
    let rebuilt = |nodes: &[usize]| {
        let tensors = graph.tensors().map(|(_, tensor)| tensor.clone()).collect();
        let nodes = nodes.iter().map(|&index| graph.node(graph.order()[index]).clone()).collect();
        Graph::new(graph.name.clone(), tensors, nodes, graph.inputs().to_vec(), graph.outputs().to_vec())
    };
    let (swapped, lone) = (rebuilt(&[1, 0]), rebuilt(&[1]));
    model.subgraphs[0] = swapped;
    check_model(&model, &[], expect![[r#"Error: ABS "y" reads "a" before NEG "a" writes it."#]]);
    model.subgraphs[0] = lone;
    check_model(
        &model,
        &[],
        expect![[r#"Error: ABS "y" reads "a", which has no data and which nothing writes."#]],
    );
}

#[test]
fn buffers_and_scales_must_fit_their_shapes() {
    check(
        "const a: i8[2,3]@0.1/0.2,0,1 = 1; const b: i8[2]@0.1/0.2,0,3 = 1",
        expect![[r#"
            Error: Tensor "a" cannot run with LiteRT on the CPU: a tensor must have one scale, or one for each index of its quantized axis (found 2 scales for size 3).
            Error: Tensor "b" cannot run with LiteRT on the CPU: a tensor must be quantized along one of its axes (found axis 3 at rank 1)."#]],
    );
    let mut model = model("const a: f32[2] = 1; const b: f32[2] = 1");
    for (id, size) in [(TensorId(0), 3), (TensorId(1), 1)] {
        let tensor = Tensor { shape: vec![size], ..model.subgraphs[0].tensor(id).clone() };
        model.subgraphs[0].replace_tensor(id, tensor);
    }
    check_model(
        &model,
        &[],
        expect![[r#"
        Error: Tensor "a" has 8 bytes of data, but FLOAT32 of shape [3] takes 12.
        Warning: Tensor "b" has 8 bytes of data, but FLOAT32 of shape [1] takes 4."#]],
    );
}
