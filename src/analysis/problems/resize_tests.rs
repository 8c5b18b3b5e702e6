//! What is said of a model at another size. Shapes and item counts here follow from the operators' definitions.

use crate::{Diagnostic, Inspector, Severity};

/// Some of the models use CALL, for which LiteRT has no kernel at any size.
fn faults(model: &Inspector) -> Vec<Diagnostic> {
    model.report().diagnostics.into_iter().filter(|found| found.device.is_none()).collect()
}

fn resized(model: &str, shape: &str) -> Inspector {
    let mut model = Inspector::open(crate::assemble(model).unwrap()).unwrap();
    assert!(faults(&model).is_empty(), "{:?}", faults(&model));
    model.resize([("x", shape)]).unwrap();
    model
}

/// The one error has all these words, and the model cannot be saved.
#[track_caller]
fn refused(model: &str, shape: &str, words: &[&str]) {
    let model = resized(model, shape);
    let found = faults(&model);
    assert!(found.len() == 1 && found[0].severity == Severity::Error, "{found:?}");
    words.iter().for_each(|word| assert!(found[0].message.contains(word), "{word}: {}", found[0].message));
    assert_eq!(model.save(&mut Vec::new()).unwrap_err().to_string(), found[0].message);
}

#[track_caller]
fn accepted(model: &str, shape: &str) {
    let model = resized(model, shape);
    assert!(faults(&model).is_empty(), "{:?}", faults(&model));
    model.save(&mut Vec::new()).unwrap();
}

const SWALLOWED: &str = "const rows: i32[3] = 1 -1 2; a = RESHAPE(x, rows)";
const PIN: &str = "\"rows\" = [1, -1, 2]";

#[test]
fn heads_that_swallow_the_batch_interleave_its_items() {
    for (stored, stride) in [("1", 1), ("1", 2), ("?", 1), ("?", 2)] {
        let model = format!(
            "in x: f32[{stored},4,4,2]; {SWALLOWED}; low = MAX_POOL_2D(x) filter=2 stride={stride}
            b = RESHAPE(low, rows); joined = CONCATENATION(a, b) axis=1; y = LOGISTIC(joined); out y"
        );
        for shape in ["4x4x4x2", "B,4,4,2", "B,H,W,2"] {
            refused(&model, shape, &["interleaves", PIN]);
        }
        accepted(&model, "1x8x8x2");
    }
}

#[test]
fn computing_along_a_swallowed_batch_mixes_it() {
    let tails = [
        "y = MEAN(a, [1])",
        "t = TRANSPOSE(a, [0,2,1]); y = SOFTMAX(t) beta=1.0",
        "y = BATCH_MATMUL(a, a) adj_y=true",
        "y = PAD(a, [[0,0],[3,0],[0,0]])",
        "y = SLICE(a, [0,0,0], [1,4,2])",
        "y = GATHER(a, [0,1]) axis=1",
        "image = EXPAND_DIMS(a, 2); const w: f32[1,3,1,2] = 1; y = CONV_2D(image, w, [0.0])",
        "y = CALL(a) subgraph=1; out y\ngraph callee; in p: f32[1,4,2]; y = CUMSUM(p, 1)",
    ];
    for tail in tails {
        refused(&format!("in x: f32[1,8]; {SWALLOWED}; {tail}; out y"), "3x8", &["mixes", PIN]);
    }
    let shuffle = "in x: f32[1,2,2,4]; g = RESHAPE(x, [1,2,2,2,-1]); t = TRANSPOSE(g, [0,1,2,4,3])
        y = RESHAPE(t, [-1,2,2,4]); out y";
    refused(shuffle, "3x2x2x4", &["[1, 2, 2, 2, -1]"]);
}

#[test]
fn a_constant_that_spells_a_batch_of_one_is_named() {
    let first = "in x: f32[1,4]; const size: i32[2] = 1 2; y = SLICE(x, [0,0], size); out y";
    refused(first, "3x4", &["only some", "\"size\" = [1, 2]"]);
    let option = "in x: f32[1,8]; r = RESHAPE(x) new_shape=[1,-1,2]; y = MEAN(r, [1]); out y";
    refused(option, "3x8", &["new_shape = [1, -1, 2]"]);
    let mean = "in x: f32[1,4,2]; const axes: i32[2] = 0 1; y = MEAN(x, axes); out y";
    refused(mean, "3x4x2", &["across", "\"axes\" = [0, 1]"]);
}

#[test]
fn a_batch_that_is_folded_and_unfolded_stays_apart() {
    let bodies = [
        "r = RESHAPE(x, [-1,2]); d = FULLY_CONNECTED(r, w, _); y = RESHAPE(d, [-1,4,2])",
        "r = RESHAPE(x, [1,-1,2]); s = SOFTMAX(r) beta=1.0; y = RESHAPE(s, [-1,4,2])",
        "t = TRANSPOSE(x, [1,0,2]); d = FULLY_CONNECTED(t, w, _); r = RESHAPE(d, [4,-1,2]); y = MEAN(r, [0])",
        "both = CONCATENATION(x, x) axis=0; a, b = SPLIT(0, both) num_splits=2; y = SUB(a, b)",
        "s = SPACE_TO_BATCH_ND(x, [2], [[0,0]]); n = NEG(s); y = BATCH_TO_SPACE_ND(n, [2], [[0,0]])",
        "y = FULLY_CONNECTED(x, w, _)",
        "y = BATCH_MATMUL(x, x) adj_y=true",
    ];
    for body in bodies {
        for shape in ["3x4x2", "N,4,2"] {
            accepted(&format!("in x: f32[1,4,2]; const w: f32[2,2] = 1; {body}; out y"), shape);
        }
    }
}

#[test]
fn a_first_axis_that_the_model_means_to_combine_is_no_batch() {
    for stored in ["?", "5"] {
        accepted(&format!("in x: f32[{stored},4]; y = SUM(x, [0]); out y"), "3x4");
    }
    accepted("in x: f32[1]; y = SUM(x, [0]); out y", "3");
}

#[test]
fn items_in_order_without_an_axis_are_a_warning() {
    let model = resized(&format!("in x: f32[1,8]; {SWALLOWED}; out a"), "3x8");
    let found = faults(&model);
    assert!(found[0].severity == Severity::Warning && found[0].message.contains(PIN), "{found:?}");
    model.save(&mut Vec::new()).unwrap();
}

/// The state enters with one row, and each round returns as many as `x` has.
fn looped(condition: &str, body: &str) -> String {
    let inputs = "in i: i32[]; in x: f32[1,4]; in h: f32[1,4]";
    format!(
        "in x: f32[1,4]; const state: f32[1,4] = 0
        n, same, y = WHILE(0, x, state) cond_subgraph_index=1 body_subgraph_index=2; out y
        graph cond; {inputs}; {condition}; go = LESS(i, 6); out go
        graph body; {inputs}; next = ADD(i, 1); {body}; new = ADD(h, x); out next, x, new
        graph inner; in p: f32[1,4]; in q: f32[1,4]; r = CONCATENATION(p, q) axis=1; out r"
    )
}

#[test]
fn a_loop_is_checked_with_the_shapes_that_enter_it() {
    let (idle, join) = ("u = NEG(x)", "j = CONCATENATION(x, h) axis=1");
    let cause = "3×4 and 1×4 cannot be joined";
    refused(&looped(idle, join), "3x4", &["WHILE", "first round", "subgraph 2", cause, "\"state\""]);
    refused(&looped(join, idle), "3x4", &["first round", "subgraph 1", cause]);
    refused(&looped(idle, "j = CALL(x, h) subgraph=3"), "3x4", &["first round", "subgraph 3", cause]);
    refused(&looped(idle, "j = RESHAPE(h, [4])"), "3x4", &["round 2", "12 elements"]);
    accepted(&looped(idle, idle), "3x4");
    let summed = looped(idle, "sum = SUM(x, [0])").replace("new = ADD(h, x)", "new = ADD(x, sum)");
    refused(&summed, "3x4", &["SUM \"sum\" mixes"]);
    assert_eq!(resized(&looped(idle, join), "N,4").report().subgraphs[0].conditions, ["N == 1"]);
}

#[test]
fn a_loop_takes_as_many_steps_as_its_sequence_has() {
    let model = |limit: &str| {
        let inputs = "in i: i32[]; in x: f32[6,4]; in h: f32[4]";
        format!(
            "in x: f32[6,4]; const state: f32[4] = 0
            n, same, y = WHILE(0, x, state) cond_subgraph_index=1 body_subgraph_index=2; out y
            graph cond; {inputs}; {limit}; go = LESS(i, steps); out go
            graph body; {inputs}; next = ADD(i, 1); row = GATHER(x, i); new = ADD(h, row); out next, x, new"
        )
    };
    let fixed = model("const steps: i32[] = 6");
    refused(&fixed, "5x4", &["WHILE", "6 steps of a sequence of 5", "past its end", "\"steps\" = [6]"]);
    refused(&fixed, "7x4", &["6 steps of a sequence of 7", "leaves out"]);
    accepted(&fixed, "6x4");
    accepted(&model("size = SHAPE(x) out_type=INT32; steps = GATHER(size, 0)"), "7x4");
}

#[test]
fn a_recurrent_layer_has_its_batch_from_its_state_and_its_depth_from_its_weights() {
    let model = "in x: f32[2,3]; const f: f32[8,3] = 1; const t: f32[8,5] = 1; var s: f32[2,40]
        y = SVDF(x, f, t, _, s) rank=1; out y";
    refused(model, "3x3", &["the variable \"s\""]);
    refused(model, "2x4", &["the constant \"f\""]);
}

#[test]
fn a_subgraph_is_checked_for_each_caller() {
    let model = "in x: f32[4]; in z: f32[4]; a = CALL(z) subgraph=1; b = CALL(x) subgraph=1; out a, b
        graph square; in p: f32[4]; q = RESHAPE(p, [2,2]); out q";
    refused(model, "6", &["CALL \"b\"", "6 elements"]);
}

#[test]
fn compiled_code_keeps_its_size() {
    for name in ["edgetpu-custom-op", "ethos-u", "DISPATCH_OP", "NeutronGraph"] {
        let model =
            |stored| format!("in x: f32[{stored},4]; a = NEG(x); y: f32[1,2] = CUSTOM:{name}(a); out y");
        refused(&model("1"), "1x8", &[name, "compiled", "1×4, not 1×8"]);
        refused(&model("1"), "N,4", &["compiled"]);
        refused(&model("?"), "2x4", &["1×4, not 2×4"]);
        accepted(&model("?"), "1x4");
    }
    let scaled = "in x: f32[1,4,4,1]; a = RESIZE_BILINEAR(x, [2,2]); y: f32[1,2] = CUSTOM:ethos-u(a); out y";
    accepted(scaled, "1x8x8x1");
}

#[test]
fn the_operator_that_first_empties_a_tensor_is_blamed() {
    let pooled =
        "in x: f32[1,7,7,2]; const w: f32[1,1,1,2] = 1; p = AVERAGE_POOL_2D(x) filter=7 padding=VALID";
    let words = ["AVERAGE_POOL_2D \"p\" cannot run", "7×7 window", "1×3×3×2", "1×0×0×2"];
    refused(&format!("{pooled}; c = CONV_2D(p, w, [0.0]); y = RESHAPE(c, [1]); out y"), "1x3x3x2", &words);
    refused(&format!("{pooled}; out p"), "1x3x3x2", &words);
    let sliced = "in x: f32[5]; s = STRIDED_SLICE(x, [4], [9], [1]); n = NEG(s)";
    refused(&format!("{sliced}; y = RESHAPE(n, [1]); out y"), "3", &["STRIDED_SLICE \"s\" cannot", "empty"]);
    accepted(&format!("{sliced}; out n"), "3");
}

#[test]
fn the_sizes_that_would_do_are_said_when_one_fails() {
    let words = |model, shape| resized(model, shape).report().subgraphs.remove(0).conditions_in_words;
    let blocks = "in x: f32[1,8,8,1]; y = SPACE_TO_DEPTH(x) block_size=8; out y";
    assert_eq!(words(blocks, "1,H,8,1"), ["H must be a multiple of 8."]);
    let said = words(blocks, "1x9x8x1");
    assert!(said[0] == "H must be a multiple of 8." && said[1].ends_with("is 1×H×8×1."), "{said:?}");
    assert!(words(blocks, "1x16x8x1").is_empty());
    let flat = "in x: f32[1,8,8,1]; p = MAX_POOL_2D(x) filter=4 stride=4; y = RESHAPE(p, [1,4]); out y";
    assert_eq!(words(flat, "1,H,W,1"), ["If W is 8, H must be 5 to 8.", "If H is 8, W must be 5 to 8."]);
}
