//! Models in which an obvious rewrite changes what LiteRT computes, and similar ones in which it is safe.

use std::rc::Rc;

use super::testing::fixture;
use super::{Driver, Plan, State, select, testing};
use crate::devices::CPU;
use crate::exec::tests::{record, sparse_matrix};
use crate::graph::{Model, Quantization, Tensor, TensorId};
use crate::infer::Assumptions;
use crate::schema::{Format, Value};

/// The operators that the default passes leave, and the reasons that they give.
fn optimize(model: Model) -> (String, String) {
    optimize_by(testing::plan(select(&["default".into()]).unwrap(), Format::Circle), model)
}

fn optimize_by(plan: Plan, model: Model) -> (String, String) {
    let facts = crate::ops::infer(&model, Assumptions::default());
    let mut driver = Driver::new(State { model, facts }, plan);
    driver.by_ref().for_each(drop);
    let reasons: Vec<_> = driver.blocked().iter().map(|blocked| &blocked.reason).collect();
    assert!(!reasons.iter().any(|reason| reason.is_bug()), "{reasons:?}");
    let reasons: Vec<_> = reasons.iter().map(|reason| reason.predicate.as_str()).collect();
    (operators(&driver.state().model), reasons.join("; "))
}

fn operators(model: &Model) -> String {
    let graph = &model.subgraphs[0];
    graph.order().into_iter().map(|id| graph.node(id).title()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn stays(model: Model, reason: &str) {
    let before = operators(&model);
    let (after, reasons) = optimize(model);
    assert_eq!(after, before);
    assert!(reasons.contains(reason), "{reasons}");
}

#[track_caller]
fn chain_stays(chain: &str, reason: &str) {
    stays(fixture(&format!("in x: f32[2,4]; {chain}; out y")), reason);
}

#[track_caller]
fn chain_becomes(chain: &str, expected: &str) {
    assert_eq!(optimize(fixture(&format!("in x: f32[2,4]; {chain}; out y"))).0, expected);
}

#[test]
fn a_large_term_swallows_no_small_one() {
    chain_stays("a = SUB(x, 1.0); b = MUL(a, 1000000000.0); y = ADD(b, [0.1,0.2,0.3,0.4])", "regrouping");
    chain_stays("b = MUL(x, 1000000000.0); c = SUB(b, 1000000000.0); y = ADD(c, 0.5)", "rounded away");
    chain_stays("a = SUB(1.0, x); b = ADD(a, 0.000000001); y = LOG(b)", "rounded away");
    chain_becomes("a = SUB(x, 1.0); b = MUL(a, 3.0); y = ADD(b, [0.1,0.2,0.3,0.4])", "MUL ADD");

    let (large, small) = ("const w: f32[2,4] = 1000000000", "const v: f32[2,4] = random");
    chain_stays(&format!("{large}; a = SUB(x, 1.0); y = FULLY_CONNECTED(a, w, [0.1,0.2])"), "regrouping");
    chain_stays(&format!("{large}; a = FULLY_CONNECTED(x, w, _); y = MUL(a, 0.3)"), "regrouping");
    let mask = "m = MUL(x, 1000000000.0); n = ABS(m)";
    chain_stays(&format!("{small}; {mask}; a = MUL(n, 0.3); y = FULLY_CONNECTED(a, v, _)"), "regrouping");
    chain_stays(&format!("{large}; a = FULLY_CONNECTED(x, w, _); y = ADD(a, 0.5)"), "round a bias away");
    chain_stays(
        &format!("{small}; a = FULLY_CONNECTED(x, v, [-1.0,-1.0]); y = MUL(a, 1000000000.0)"),
        "regrouping",
    );
    chain_stays(
        &format!(
            "{large}; {small}; a = FULLY_CONNECTED(x, w, _); b = FULLY_CONNECTED(x, v, _); y = ADD(a, b)"
        ),
        "regrouping",
    );
}

#[test]
fn a_root_that_may_be_zero_keeps_its_division() {
    let inverse = "s = SQRT(r); d = DIV(1.0, s); y = MUL(r, d)";
    chain_stays(&format!("r = RELU(x); {inverse}"), "may be 0");
    chain_stays(&format!("r = EXP(x); {inverse}"), "may be 0");
    chain_becomes(&format!("a = ABS(x); r = ADD(a, 0.00001); {inverse}"), "ABS ADD RSQRT MUL");
    let norm =
        "in x: f32[1,2,4]; q = SQUARE(x); m = MEAN(q, [2]) keep_dims=true; s = SQRT(m); d = DIV(1.0, s)
        y = MUL(x, d); out y";
    stays(fixture(norm), "no epsilon");
}

#[test]
fn a_maximum_that_may_replace_nan_stays() {
    let clamp = "f = RESHAPE(s, [8]); t = TANH(f); m = MAXIMUM(t, 0.0); y = MINIMUM(m, 6.0)";
    chain_stays(&format!("s = SQRT(x); {clamp}"), "may be NaN");
    chain_stays(&format!("s = DIV(x, x); {clamp}"), "may be NaN");
    chain_becomes("a = ABS(x); s = LOG(a); m = MAXIMUM(s, 0.0); y = MINIMUM(m, 6.0)", "ABS LOG RELU6");
    chain_stays(
        "s = SQRT(x); p = MAXIMUM(s, 0.0); n = MINIMUM(s, 0.0); l = MUL(n, 0.1); y = ADD(p, l)",
        "may be NaN",
    );
}

#[test]
fn arithmetic_that_tames_an_infinity_stays() {
    chain_stays("l = LOG(x); a = MUL(l, 1.0); y = MUL(a, x)", "replaces an infinity");
    chain_stays("l = LOG(x); a = MUL(l, 2.0); y = MUL(a, [0.0,1.0,1.0,1.0])", "may be infinite");
    chain_stays("l = LOG(x); d = SUB(l, x); s = MUL(d, d); y = MUL(s, x)", "may be infinite");
}

#[test]
fn a_softmax_without_its_maximum_keeps_a_masked_row_at_zero() {
    let softmax = "e = EXP(l); t = SUM(e, [1]) keep_dims=true; i = DIV(1.0, t); y = MUL(e, i)";
    chain_stays(&format!("l = MUL(x, -1000000000.0); {softmax}"), "maximum");
    chain_stays(&format!("l = NEG(x); {softmax}"), "maximum");
    chain_becomes(&format!("l = TANH(x); {softmax}"), "TANH SOFTMAX");
}

/// The model, with a change to its tensor `w`.
fn with_weights(text: &str, change: impl Fn(&Tensor) -> Tensor) -> Model {
    let mut model = fixture(text);
    let graph = &mut model.subgraphs[0];
    let (id, weights): (TensorId, _) =
        graph.tensors().find(|(_, tensor)| tensor.name.to_str() == "w").unwrap();
    graph.replace_tensor(id, change(weights));
    model
}

#[test]
fn a_sparse_layer_keeps_its_flatten() {
    let text =
        "in x: f32[1,2,2]; const w: f32[2,4] = 1; f = RESHAPE(x, [1,4]); y = FULLY_CONNECTED(f, w, _); out y";
    assert_eq!(optimize(fixture(text)).0, "FULLY_CONNECTED");
    stays(with_weights(text, |_| sparse_matrix([1, 0])), "does not flatten");
}

#[test]
fn a_blockwise_layer_takes_no_activation() {
    let text =
        "in x: f32[1,32]; const w: i4[4,32]@0.5,0 = 1; f = FULLY_CONNECTED(x, w, _); y = RELU(f); out y";
    assert_eq!(optimize(fixture(text)).0, "FULLY_CONNECTED");
    let details = Some(record("BlockwiseQuantization", [("block_size", Value::Int(32))]));
    let quantization = Some(Rc::new(Quantization { details, ..Default::default() }));
    let model =
        with_weights(text, |weights| Tensor { quantization: quantization.clone(), ..weights.clone() });
    let guarded = Plan::from_names(&["default".into()], Some(CPU), Format::Tflite, 0).unwrap();
    let (left, reasons) = optimize_by(guarded, model);
    assert_eq!(left, "FULLY_CONNECTED RELU");
    assert!(reasons.contains("(LiteRT before 2.4.1): with blockwise weights"), "{reasons}");
}

#[test]
fn no_step_lets_litert_overwrite_what_is_still_to_be_read() {
    let (view, reader) = ("r = RESHAPE(c, [8]); m = MUL(r, 10.0); y = SIN(m)", "z = NEG(c)");
    let model = |first: &str, rest: String| {
        fixture(&format!("in x: f32[2,4]; {first}; c = RELU(a); {rest}; out y, z"))
    };
    let in_place = "s = SIN(x); a = ADD(s, 0.5)";
    stays(model(in_place, format!("{view}; {reader}")), "overwrite");
    // The reader has run by then; and an ADD of an input owns its memory, whose readers the planner counts.
    assert_eq!(optimize(model(in_place, format!("{reader}; {view}"))).0, "SIN ADD NEG RESHAPE MUL SIN");
    assert_eq!(optimize(model("a = ADD(x, 0.5)", format!("{view}; {reader}"))).0, "ADD RESHAPE MUL SIN NEG");
}

#[test]
fn memory_with_many_readers_is_guarded_after_a_harmless_step_beside_it() {
    let late: String =
        (0..70).map(|at| format!("const k{at}: f32[2,4] = {at}.5; z{at} = ATAN2(a, k{at})\n")).collect();
    let outputs: String = (0..70).map(|at| format!(", z{at}")).collect();
    // Merging the duplicates would leave the view one reader, which then writes over it.
    let (left, reasons) = optimize(fixture(&format!(
        "in x: f32[2,4]; s = SIN(x); a = ADD(s, 0.5); dead = NEG(a); r = RESHAPE(a, [8]); const c: f32[] = 10
        m = MUL(r, c); twin = MUL(r, c); y = ATAN2(m, twin)\n{late}out y{outputs}"
    )));
    assert!(left.starts_with("SIN ADD RESHAPE MUL MUL ATAN2"), "{left}");
    assert!(reasons.contains("overwrite"), "{reasons}");
}

#[test]
fn a_dynamic_batch_beside_a_size_of_zero_is_no_bug() {
    // Below N = 9, the first RESHAPE gives a batch of 0, and the second turns that into 1.
    let text = "in x: f32[?,0]; a = RESHAPE(x, [-1,0,3,3]); y = RESHAPE(a, [-1,0,3,1,3]); out y";
    stays(fixture(text), "keep its shape");
    let text = "in x: f32[?,0,3]; a = RESHAPE(x, [-1,3,0]); y = RESHAPE(a, [-1,0]); out y";
    assert_eq!(optimize(fixture(text)).0, "RESHAPE");
}
