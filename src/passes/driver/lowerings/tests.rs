//! Which lowerings a device gets. The verdicts are those of its rules, which its own tests hold to the runtime's.

use expect_test::{Expect, expect};
use itertools::Itertools;

use crate::devices::Device;
use crate::infer::Assumptions;
use crate::passes::{Driver, Plan, State, Step, testing};
use crate::schema::Format;

fn plan(device: &str, passes: &str) -> Plan {
    let names = passes.split(',').map(String::from).collect_vec();
    let plan = Plan::from_names(&names, Device::named(device).ok(), Format::Tflite, 0).unwrap();
    Plan { checks: true, ..plan }
}

fn run(plan: Plan, model: &str) -> (Driver, Vec<Step>) {
    let model = testing::fixture(model);
    let facts = crate::ops::infer(&model, Assumptions::default());
    let mut driver = Driver::new(State { model, facts }, plan);
    let steps = driver.by_ref().collect();
    assert!(driver.blocked().iter().all(|blocked| !blocked.reason.is_bug()));
    (driver, steps)
}

fn is_whole(driver: &Driver) -> bool {
    driver.plan.device.unwrap().place(driver.guard.candidate(&driver.state)).is_whole() == Some(true)
}

/// Compares the lowerings that were made, the operators that are left, and why other lowerings were not made.
#[track_caller]
fn check(device: &str, model: &str, expected: Expect) {
    let (driver, steps) = run(plan(device, "default"), model);
    let graph = &driver.state.model.subgraphs[0];
    let mut text = format!(
        "[{}] {}: {}",
        steps.iter().filter(|step| !step.pass.is_default()).map(|step| step.pass.name).join(", "),
        if is_whole(&driver) { "whole" } else { "not whole" },
        graph.order().into_iter().map(|id| graph.node(id).title()).join(" ")
    );
    for blocked in driver.blocked().iter().filter(|blocked| !blocked.pass.is_default()) {
        text += &format!("\n{}: {}", blocked.pass.name, blocked.reason.describe(graph));
    }
    expected.assert_eq(&text);
}

const HALVES: &str = "in x: f32[1,4]; const h: f16[1,4] = random; c = DEQUANTIZE(h); m = MUL(x, c)";
const LOOKUP: &str = "in words: i32[1,3]; const table: f32[4,8] = random; g = GATHER(table, words)";

#[test]
fn an_output_that_onert_would_overwrite_is_copied() {
    // Two earlier lowerings replace the SPLIT, and leave the fault.
    let parts = "in x: f32[1,8]; a, b = SPLIT(1, x) num_splits=2; t = TANH(a); y = SUB(t, b); out a, y";
    check("onert", parts, expect!["[copy-output] whole: SPLIT RESHAPE TANH SUB"]);
    check(
        "onert",
        "in x: f32[1,8]; a = TANH(x); b = NEG(a); y = EXP(b); out a, y",
        expect!["[copy-output] whole: TANH RESHAPE NEG EXP"],
    );
}

#[test]
fn a_split_whose_parts_the_gpu_would_mix_up_is_rewritten() {
    let parts = "in x: f32[1,4,8]; a, b = SPLIT(2, x) num_splits=2";
    check(
        "gpu",
        &format!("{parts}; t = TANH(a); y = MUL(t, b); out y"),
        expect!["[split-to-slices] whole: SLICE SLICE TANH MUL"],
    );
    check(
        "gpu",
        &format!("{parts}; y = CONCATENATION(b, a) axis=2; out y"),
        expect!["[raise-rank] whole: RESHAPE SPLIT RESHAPE RESHAPE CONCATENATION"],
    );
}

#[test]
fn onert_gets_its_missing_operators_and_axes() {
    let image =
        "in x: f32[1,4,4,2]; const w: f32[2,2,2,2] = random; t = TRANSPOSE_CONV([1,8,8,2], w, x) stride=2";
    check(
        "onert",
        &format!("{image}; p = PRELU(t, [0.5,0.25]); y = SUM(p, [1]); out y"),
        expect![
            "[keep-reduced-axes, lower-prelu, lower-transpose-conv] whole: CONV_2D DEPTH_TO_SPACE RELU MINIMUM MUL ADD SUM RESHAPE"
        ],
    );
    let rows =
        "in x: f32[2,3,4]; const w: f32[4,4] = random; t = FULLY_CONNECTED(x, w, _) keep_num_dims=true";
    check(
        "onert",
        &format!("{rows}; u = TANH(t); y = ADD(u, x); out y"),
        expect!["[flatten-fc] whole: FULLY_CONNECTED RESHAPE TANH ADD"],
    );
}

#[test]
fn each_device_gets_only_what_it_needs() {
    let model = format!("{HALVES}; g = GELU(m) approximate=true; y = RELU_0_TO_1(g); out y");
    check(
        "micro",
        &model,
        expect![
            "[fold-dequantize, lower-clamp, lower-gelu] whole: MUL MUL MUL ADD MUL TANH ADD MUL MUL MINIMUM"
        ],
    );
    check("gpu", &model, expect!["[lower-clamp] whole: DEQUANTIZE MUL GELU RELU MINIMUM"]);
    check("cpu", &model, expect!["[] whole: DEQUANTIZE MUL GELU RELU_0_TO_1"]);
}

#[test]
fn none_is_made_without_a_device_or_without_the_default_passes() {
    let model = format!("{HALVES}; out m");
    for (device, passes) in [("", "default"), ("micro", "fuse-relu"), ("micro", "default,-fold-dequantize")] {
        assert!(run(plan(device, passes), &model).1.is_empty(), "{device} {passes}");
    }
}

#[test]
fn the_step_says_by_how_much_the_file_grows() {
    let model = "in x: f32[5000]; const h: f16[5000] = random; c = DEQUANTIZE(h); y = MUL(x, c); out y";
    // Two more bytes for each weight, less the operator and the tensor that go.
    expect![[
        r#"DEQUANTIZE "c" folded into a constant, for TFLite Micro. The file grows by about 9911 bytes"#
    ]]
    .assert_eq(&run(plan("micro", "default"), model).1[0].summary);
}

#[test]
fn all_are_dropped_if_the_model_would_still_not_load() {
    check(
        "micro",
        &format!("{HALVES}; y = SIGN(m); out y"),
        expect![[r#"
        [] not whole: DEQUANTIZE MUL SIGN
        fold-dequantize: DEQUANTIZE "c" stays as it is, since TFLite Micro would still refuse the SIGN: there is no kernel for it."#]],
    );
}

#[test]
fn skipping_a_step_that_the_model_needs_drops_the_others() {
    let model = format!("{HALVES}; y = GELU(m) approximate=true; out y");
    let (_, steps) = run(plan("micro", "default"), &model);
    let skipped = [steps.last().unwrap().key.clone()].into();
    assert_eq!((steps.len(), run(Plan { skipped, ..plan("micro", "default") }, &model).1.len()), (2, 0));
}

#[test]
fn a_step_whose_operators_would_be_stranded_is_dropped() {
    let rest = "a = TANH(b); e = EXP(a); s = SIN(e); k = COS(s); n = NEG(k)";
    let barrier = "b = LOCAL_RESPONSE_NORMALIZATION(r) radius=1 bias=1.0 alpha=1.0 beta=0.5";
    let head = "in x: f32[1,2,2,4]; r = RELU_0_TO_1(x)";
    check(
        "gpu",
        &format!("{head}; {barrier}; {rest}; out n"),
        expect![[r#"
            [] not whole: RELU_0_TO_1 LOCAL_RESPONSE_NORMALIZATION TANH EXP SIN COS NEG
            lower-clamp: RELU_0_TO_1 "r" stays as it is, since the model as a whole would fare no better on the GPU delegate."#]],
    );
    // The same pass is kept where it lengthens the GPU's part.
    check(
        "gpu",
        &format!("{head}; {barrier}; {rest}; y = RELU_0_TO_1(n); out y"),
        expect![[r#"
            [lower-clamp] not whole: RELU_0_TO_1 LOCAL_RESPONSE_NORMALIZATION TANH EXP SIN COS NEG RELU MINIMUM
            lower-clamp: RELU_0_TO_1 "r" stays as it is, since the model as a whole would fare no better on the GPU delegate."#]],
    );
}

#[test]
fn one_step_may_make_way_for_another() {
    let model = "in words: i32[1,3]; const h: f16[4,8] = random; table = DEQUANTIZE(h); y = GATHER(table, words); out y";
    check("gpu", model, expect!["[flatten-gather, fold-dequantize] whole: RESHAPE GATHER RESHAPE"]);
    check("gpu", &format!("{LOOKUP}; out g"), expect!["[flatten-gather] whole: RESHAPE GATHER RESHAPE"]);
}

#[test]
fn a_chain_above_rank_four_comes_down_as_a_whole() {
    let model = "in x: f32[1,4,4,6]; tiles = RESHAPE(x, [1,2,2,2,2,6]); t = TRANSPOSE(tiles, [0,1,3,2,4,5])
        s = SLICE(t, [0,0,0,0,0,2], [1,2,2,2,2,4]); e = TANH(s); y = RESHAPE(e, [4,4,4]); out y";
    check(
        "gpu",
        model,
        expect!["[lower-rank, lower-rank, lower-rank] whole: RESHAPE TRANSPOSE RESHAPE SLICE TANH RESHAPE"],
    );
}

#[test]
fn what_a_device_computes_wrongly_is_lowered_too() {
    check(
        "gpu",
        "in x: f32[2,3]; const c: f32[2,3] = random; y = ADD(x, c); out y",
        expect!["[raise-rank] whole: RESHAPE ADD RESHAPE"],
    );
    check(
        "gpu",
        "in x: f32[1,2,4]; const w: f32[3,8] = random; y = FULLY_CONNECTED(x, w, _); out y",
        expect!["[flatten-fc] whole: RESHAPE FULLY_CONNECTED"],
    );
    check(
        "gpu",
        "in a: f32[1,2,4]; in b: f32[1,3,4]; y = BATCH_MATMUL(a, b) adj_y=true; out y",
        expect!["[unfuse-adjoints] whole: TRANSPOSE BATCH_MATMUL"],
    );
}

#[test]
fn a_fault_that_stranding_hides_goes_too() {
    let head =
        "in words: i32[1,2]; const table: f32[4,3] = random; g = GATHER(table, words); r = RESHAPE(g, [2,3])";
    let rest = "in x: f32[2,3]; a = SIN(x); b = COS(a); e = EXP(b); t = TANH(e)";
    let model = format!("{rest}; {head}; const c: f32[2,3] = random; y = DIV(c, r); out y, t");
    check(
        "gpu",
        &model,
        expect!["[flatten-gather, raise-rank] whole: SIN COS EXP TANH RESHAPE GATHER RESHAPE DIV RESHAPE"],
    );
}

#[test]
fn none_may_bring_a_dynamic_tensor_to_the_gpu() {
    // As a RESHAPE to a scalar, it would have a shape without data.
    let model = "in x: f32[1]; y = SQUEEZE(x); out y";
    check(
        "gpu",
        model,
        expect![[r#"
        [] not whole: SQUEEZE
        substitute-reshape: SQUEEZE "y" stays as it is, since the model as a whole would fare no better on the GPU delegate."#]],
    );
}

#[test]
fn a_version_that_only_another_operator_needs_goes() {
    let model = "in x: f32[1,2,2,2]; const w: f32[2,2,2,2] = random
        a = TRANSPOSE_CONV([1,4,4,2], w, x) stride=2 act=RELU version=4
        y = TRANSPOSE_CONV([1,8,8,2], w, a) stride=2 version=4; out y";
    check(
        "gpu",
        model,
        expect!["[lower-versions, unfuse-activation] whole: TRANSPOSE_CONV RELU TRANSPOSE_CONV"],
    );
}

#[test]
fn a_constant_that_is_too_large_for_the_default_passes_is_folded() {
    let model = "in x: f32[1,1,99,16]; const row: f32[16] = random; rows = BROADCAST_TO(row, [1,1,99,16])
        y = ATAN2(x, rows); out y";
    check("gpu", model, expect!["[fold-large-constants] whole: ATAN2"]);
}

#[test]
fn the_default_passes_undo_none_of_them() {
    let long = format!("in x: f32[1,2]; y = CONCATENATION({}x) axis=1; out y", "x, ".repeat(11));
    for (device, model) in [("micro", &*long), ("xnnpack", &long), ("gpu", &format!("{LOOKUP}; out g"))] {
        let (driver, steps) = run(plan(device, "default"), model);
        assert!(is_whole(&driver) && steps.len() == 1, "{device}");
        assert_eq!(Driver::new(driver.state, plan(device, "default")).count(), 0, "{device}");
    }
}

#[test]
fn a_deep_model_takes_one_step_for_each_fault() {
    let chain = (0..40).map(|at| format!("s{at} = SIN(t{at}); t{} = RELU_0_TO_1(s{at})", at + 1)).join("\n");
    let model = format!("in t0: f32[2]\n{chain}\nout t40");
    let (driver, steps) = run(Plan { checks: false, ..plan("micro", "default") }, &model);
    assert!(is_whole(&driver));
    assert_eq!(steps.len(), 40);
}
