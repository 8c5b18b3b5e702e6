//! A batch is checked against each item alone, and another length against a model that was written for it.

use crate::Inspector;
use crate::edit::testing::*;
use crate::passes::State;

fn numbers(count: usize, seed: usize) -> Vec<f64> {
    (0..count).map(|at| ((at * 37 + seed * 11) % 23) as f64 / 4.0 - 2.5).collect()
}

fn run(model: &Inspector, values: &[f64]) -> Vec<Vec<f64>> {
    let values = vec![values; graph(model).inputs().len()];
    let mut results = outputs(model, &values);
    results.iter_mut().flatten().for_each(|value| *value = (*value * 1e3 + 0.123).round());
    results
}

fn shapes(model: &Inspector) -> Vec<Vec<i32>> {
    let graph = graph(model);
    graph.outputs().iter().map(|&id| graph.tensor(id).shape.clone()).collect()
}

/// The model resized to `shape`, and the one resized to `dynamic` and then only given that shape.
#[track_caller]
fn both_ways(model: &str, shape: &str, dynamic: &str) -> [Inspector; 2] {
    let resized = |shape| reopened(&edited(model, &format!("--resize x={shape}")).unwrap());
    let mut free = resized(dynamic);
    let inputs: Vec<_> = (0..graph(&free).inputs().len()).map(|at| format!("#{at}")).collect();
    free.resize(inputs.iter().map(|name| (name.as_str(), shape))).unwrap();
    [resized(shape), reopened(&free)]
}

/// `rest` is the shape of `x` behind its first axis.
#[track_caller]
fn assert_batches(rest: &str, body: &str) {
    let model = format!("in x: f32[1,{rest}]; {body}");
    let (alone, count) =
        (opened(&model), rest.split(',').map(|size| size.parse::<usize>().unwrap()).product());
    let items = [0, 1, 2].map(|seed| numbers(count, seed));
    let each = items.each_ref().map(|item| run(&alone, item));
    let expected: Vec<_> =
        (0..each[0].len()).map(|at| each.each_ref().map(|own| &own[at][..]).concat()).collect();
    for batched in both_ways(&model, &format!("3,{rest}"), &format!("N,{rest}")) {
        assert_eq!(run(&batched, &items.concat()), expected, "{body}");
        assert!(shapes(&batched).iter().all(|shape| shape[0] == 3), "{body}");
    }
}

/// In `template`, `<6|10>` is 6 at the old size and 10 at the new.
fn written_for(template: &str, side: usize) -> String {
    let part = |(at, part): (usize, &str)| {
        if at % 2 == 0 { part } else { part.split('|').nth(side).unwrap() }.to_owned()
    };
    template.split(['<', '>']).enumerate().map(part).collect()
}

#[track_caller]
fn assert_follows(shape: &str, dynamic: &str, body: &str) {
    let [old, new] = [0, 1].map(|side| written_for(&format!("in x: f32[{shape}]; {body}"), side));
    let (written, values) = (opened(&new), numbers(997, 0));
    for resized in both_ways(&old, &written_for(shape, 1), dynamic) {
        assert_eq!(run(&resized, &values), run(&written, &values), "{body}");
    }
}

const FILTER: &str = "const w: f32[2,2,2,2] = random; const b: f32[2] = random";

#[test]
fn a_minus_one_does_not_swallow_the_batch() {
    let heads = "a = RESHAPE(x, [1,-1,2]); n = NEG(x); b = RESHAPE(n) new_shape=[1,6,2]
        y = CONCATENATION(a, b) axis=1; out y";
    assert_batches("2,3,2", heads);
    let steps = summaries(&edited(&format!("in x: f32[1,2,3,2]; {heads}"), "--resize x=3,2,3,2").unwrap());
    assert_eq!(steps.len(), 3);
    assert_eq!(
        steps[1],
        r#"RESHAPE "a" gets the shape [3, -1, 2] in place of [1, -1, 2], since axis 0 holds the batch"#
    );
}

#[test]
fn the_batch_moves_out_of_an_operators_way() {
    for body in [
        "t = RESHAPE(x, [4,1,6]); y = CUMSUM(t, 0); out y",
        "t = RESHAPE(x, [4,6]); n = SOFTMAX(t) beta=1.0; y = ADD(x, n); out y",
        "y = MEAN(x, [0,2]); unread = RESHAPE(x, [1,24]); out y",
        "n = NEG(x); t = CONCATENATION(x, n) axis=0; y = REVERSE_V2(t, [0]); out y",
        "t = SQUEEZE(x); y = TRANSPOSE(t, [1,0]); z = NEG(y); out y, z",
        "t = RESHAPE(x, [4,6]); y = STRIDED_SLICE(t, [0,0], [0,0], [-1,1]) begin_mask=3 end_mask=3; out y",
        "y = STRIDED_SLICE(x, [0,0,0], [1,4,6], [1,1,2]) shrink_axis_mask=1; out y",
        "t = TRANSPOSE(x, [1,0,2]); const w: f32[2,24] = random; y = FULLY_CONNECTED(t, w, _); out y",
    ] {
        assert_batches("4,6", body);
    }
}

#[test]
fn what_was_shared_is_repeated_for_each_item() {
    for body in [
        "const token: f32[1,1,6] = random; y = CONCATENATION(token, x) axis=1; out y",
        "t = RESHAPE(x, [4,6]); const table: f32[4,6] = random; y = MUL(t, table); out y",
        "in other: f32[1,4,6]; y = MUL(x, other); out y",
        "y = BROADCAST_TO(x, [1,4,6]); s = SLICE(y, [0,1,0], [1,2,6]); out s",
    ] {
        assert_batches("4,6", body);
    }
    assert_batches("2,2,2", &format!("{FILTER}; y = TRANSPOSE_CONV([1,4,4,2], w, x) stride=2; out y"));
}

const LOOP: &str =
    "const zeros: f32[1,2] = 0; const rows: f32[<3|5>,1,2] = 0; steps = RESHAPE(x, [<3|5>,1,2])
    i, last, all, same = WHILE(0, zeros, rows, steps) cond_subgraph_index=1 body_subgraph_index=2
    y = RESHAPE(all, [1,<3|5>,2]); out y, last
    graph cond; in i: i32[]; in h: f32[1,2]; in r: f32[<3|5>,1,2]; in s: f32[<3|5>,1,2]
    go = LESS(i, <3|5>); out go
    graph body; in i: i32[]; in h: f32[1,2]; in r: f32[<3|5>,1,2]; in s: f32[<3|5>,1,2]; next = ADD(i, 1)
    step = GATHER(s, i); half = MUL(h, 0.5); sum = ADD(half, step); row = RESHAPE(sum, [1,1,2])
    at = PACK(i, 0, 0) values_count=3; new = DYNAMIC_UPDATE_SLICE(r, row, at); out next, sum, new, s";

#[test]
fn a_loop_takes_a_batch_or_a_longer_sequence() {
    let sizes = |model: &Inspector| {
        let State { model, .. } = &*model.latest().state();
        let shape = |subgraph: usize, at: usize| {
            let graph = &model.subgraphs[subgraph];
            graph.tensor(graph.inputs()[at]).shape.clone()
        };
        let condition = &model.subgraphs[1];
        let bound = condition.node(condition.order()[0]).input(1).unwrap();
        (shape(2, 1), shape(2, 2), condition.tensor(bound).ints().unwrap())
    };
    let model = written_for(&format!("in x: f32[1,3,2]; {LOOP}"), 0);
    let resized = |shape| reopened(&edited(&model, &format!("--resize x={shape}")).unwrap());
    assert_eq!(sizes(&resized("4,3,2")), (vec![4, 2], vec![3, 4, 2], vec![3]));
    assert_eq!(sizes(&resized("1,5,2")), (vec![1, 2], vec![5, 1, 2], vec![5]));
    assert_eq!(shapes(&resized("4,5,2")), [vec![4, 5, 2], vec![4, 2]]);
}

#[test]
fn sizes_on_the_way_up_follow_the_picture() {
    for body in [
        "y = RESIZE_BILINEAR(x, [<8|14>,<12|10>]); out y",
        "p = MAX_POOL_2D(x) filter=2 stride=2; u = RESIZE_NEAREST_NEIGHBOR(p, [<4|7>,<6|5>])
        y = ADD(u, x); out y",
        "y = TRANSPOSE_CONV([1,<8|14>,<12|10>,2], w, x) stride=2; out y",
        "p = AVERAGE_POOL_2D(x) filter_height=<4|7> filter_width=<6|5> padding=VALID
        u = RESIZE_BILINEAR(p, [<4|7>,<6|5>]); n = NEG(u); y = CONCATENATION(n, x) axis=3; out y",
        "const ones: f32[1,<4|7>,<6|5>,1] = 1; y = CONCATENATION(x, ones) axis=3; z = ADD(x, ones); out y, z",
        "f = FILL([1,<4|7>,<6|5>,1], 2.0); y = CONCATENATION(x, f) axis=3; out y",
        "t = RESHAPE(x, [1,<24|35>,2]); s = SOFTMAX(t) beta=1.0; y = RESHAPE(s, [1,<4|7>,<6|5>,2]); out y",
    ] {
        assert_follows("1,<4|7>,<6|5>,2", "N,H,W,2", &format!("{FILTER}; {body}"));
    }
}

#[test]
fn slices_keep_their_distance_from_the_end() {
    for body in [
        "y = SLICE(x, [0,1,0], [1,<6|9>,1]); out y",
        "y = STRIDED_SLICE(x, [0,1,0], [1,<8|11>,2], [1,2,1]); out y",
        "y = STRIDED_SLICE(x, [0,<7|10>,0], [1,<8|11>,2], [1,1,1]) shrink_axis_mask=2; out y",
        "y = SLICE(x, [0,0,0], [1,1,2]); out y",
        "a, b = SPLIT_V(x, [2,<6|9>], 1) num_splits=2; out a, b",
    ] {
        assert_follows("1,<8|11>,2", "1,S,2", body);
    }
}

#[test]
fn a_dilated_convolution_fills_up_its_blocks_again() {
    let body = format!(
        "in x: f32[<1|2>,<4|5>,<5|6>,2]; {FILTER}; s = SPACE_TO_BATCH_ND(x, [2,2], [[1,<1|2>],[1,<2|1>]])
        c = CONV_2D(s, w, b) padding=VALID; y = BATCH_TO_SPACE_ND(c, [2,2], [[0,<0|1>],[0,<1|0>]]); out y"
    );
    let resized = edited(&written_for(&body, 0), "--resize x=2,5,6,2").unwrap();
    assert_eq!(run(&resized, &numbers(120, 0)), run(&opened(&written_for(&body, 1)), &numbers(120, 0)));
}

#[test]
fn a_dynamic_batch_that_the_graph_ignores_is_followed_too() {
    let model = "in x: f32[?,2,3]; y = RESHAPE(x, [1,-1,2]); out y";
    assert_eq!(shapes(&edited(model, "--resize x=4,2,3").unwrap()), [[4, 3, 2]]);
    let tied = "in x: f32[?,3]; in z: f32[?,3]; y = CONCATENATION(x, z) axis=1; out y";
    assert_eq!(summaries(&edited(tied, "--resize x=4,3").unwrap()).len(), 2);
}

#[test]
fn what_fixes_the_size_is_named() {
    for (body, cause) in [
        ("const d: f32[3,32] = random; y = FULLY_CONNECTED(x, d, _)", r#"the weights "d" (3×32)"#),
        ("const d: f32[2,4,4,2] = random; y = CONV_2D(x, d, b) padding=VALID", r#"the weights "d""#),
        ("const places: f32[4,4,2] = random; y = ADD(x, places)", r#"the constant "places" (4×4×2)"#),
        ("in z: f32[1,4,4,2]; y = ADD(x, z)", r#"the input "z" (1×4×4×2). Resize that too"#),
        ("s = SUM(x, [1,2]); y = MUL(s, 0.0625)", "may divide that by the old count"),
        ("a = ARG_MAX(x, 1) output_type=INT32; y = ADD(a, 1)", "read by the old size"),
        ("y = RESHAPE(x, [1,2,2,4,2])", "splits the height"),
        ("y = SLICE(x, [0,0,0,0], [1,2,4,2])", "takes a fixed part of the height"),
        ("p = MAX_POOL_2D(x) filter=1 stride=4; y = RESHAPE(p, [1,2])", "nothing says which axis"),
        ("y: f32[1,4,4,2] = CUSTOM:Mine(x)", "custom operator"),
        ("y: f32[1,4,4,2] = CUSTOM:ethos-u(x)", "compiled for an Ethos-U NPU"),
    ] {
        assert_refused(&format!("in x: f32[1,4,4,2]; {FILTER}; {body}; out y"), "--resize x=1,8,4,2", cause);
    }
    let joined = "in x: f32[1,2,3,1]; a = RESHAPE(x, [1,-1]); b = CONCATENATION(a, a) axis=1
        const anchors: f32[12] = random; y = ADD(b, anchors); out y";
    assert_refused(joined, "--resize x=1,3,2,1", r#"the constant "anchors""#);
    let grouped = format!("in x: f32[1,4,4,2]; {FILTER}; y = CONV_2D(x, w, b); out y");
    assert_refused(&grouped, "--resize x=1,4,4,4", r#"the weights "w""#);
    assert_refused(&grouped, "--resize x=4,4,2", "needs 4 sizes");
}

#[test]
fn items_that_would_mix_are_refused() {
    for (body, cause) in [
        ("y = SUM(x, [0,1])", "would mix the items"),
        (
            "s = SHAPE(x) out_type=INT32; n = REDUCE_PROD(s, [0]); f: f32[] = CAST(n); y = DIV(x, f)",
            "holds the batch",
        ),
    ] {
        assert_refused(&format!("in x: f32[1,4]; {body}; out y"), "--resize x=3,4", cause);
    }
}

#[test]
fn a_failure_at_a_tried_size_points_to_the_edit_only_if_that_helps() {
    let is_offered = |body: &str| {
        let mut model = opened(&format!("in x: f32[1,4]; {body}; out y"));
        model.resize([("x", "1,6")]).unwrap();
        let saved = model.latest().write().err().unwrap().to_string();
        [saved, model.report().diagnostics[0].message.clone()].map(|text| text.contains("edit --resize"))
    };
    assert_eq!(is_offered("y = RESHAPE(x, [1,4,1])"), [true; 2]);
    assert_eq!(is_offered("y = ADD(x, [1.0,2.0,3.0,4.0])"), [false; 2]);
}
