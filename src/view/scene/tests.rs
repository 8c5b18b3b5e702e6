use expect_test::{Expect, expect};

use super::columns::{SceneKind, ScenePane, SceneStatus};
use super::*;
use crate::graph::{Activation, Change, Graph, Model, Node, NodeId, Patch, Tensor, TensorId, notation};
use crate::infer::Assumptions;
use crate::schema::{DType, Op};

fn model(text: &str) -> Model {
    notation::parse(text).unwrap().model
}

fn scene_of(before: Option<&Model>, after: &Model, mode: SceneMode) -> Scene {
    let state = |model: &Model| State {
        facts: crate::ops::infer(model, Assumptions::default()),
        model: model.clone(),
    };
    let (before, after) = (before.map(state), state(after));
    let before = before.as_ref().and_then(|state| TypedSubgraph::of(state, 0));
    compose(before, TypedSubgraph::of(&after, 0).unwrap(), None, mode)
}

fn single(text: &str) -> Scene {
    scene_of(None, &model(text), SceneMode::Single)
}

fn step(text: &str, anchor: u32, rewrite: impl Fn(&Graph, &mut Patch)) -> Scene {
    let before = model(text);
    let mut after = before.clone();
    let mut patch = Patch::new(&before.subgraphs[0]);
    rewrite(&before.subgraphs[0], &mut patch);
    Change::apply(&mut after.subgraphs[0], patch, NodeId(anchor), |_, _| false).unwrap();
    scene_of(Some(&before), &after, SceneMode::Step)
}

fn output(graph: &Graph, node: u32) -> TensorId {
    graph.node(NodeId(node)).outputs[0]
}

/// A line for each node, then for each label.
fn check(scene: &Scene, expected: Expect) {
    let text = |column: &[i32], index: usize| scene.strings[column[index] as usize].clone();
    let look = |look: i32| {
        let look = scene.looks[look as usize];
        format!("{:?} {:?} {:?}:", look.pane, look.status, look.kind).replace("Both Same ", "")
    };
    let mut lines = String::new();
    let mut first_row = 0;
    for (node, &end) in scene.node_row_ends.0.iter().enumerate() {
        let rows = (first_row..end as usize)
            .map(|row| format!(" | {} {}", text(&scene.row_names.0, row), text(&scene.row_values.0, row)));
        let (title, footer) = (text(&scene.node_titles.0, node), text(&scene.node_footers.0, node));
        let line = format!("{} {title}{} {footer}", look(scene.node_looks.0[node]), rows.collect::<String>());
        lines += &format!("{}\n", line.trim_end());
        first_row = end as usize;
    }
    for (label, &id) in scene.label_looks.0.iter().enumerate() {
        lines += &format!("{} {}\n", look(id), text(&scene.label_texts.0, label));
    }
    expected.assert_eq(&lines);
}

fn node_box<'a>(scene: &'a Scene, title: &str) -> &'a [i32] {
    let node = scene.node_titles.0.iter().position(|&id| scene.strings[id as usize] == title).unwrap();
    &scene.node_boxes.0[4 * node..][..4]
}

/// The added edges form one unbroken vertical line with one arrowhead, from `from` to `to`.
fn assert_added_line(scene: &Scene, from: &str, to: &str) {
    let looks = scene.edge_looks.0.iter().map(|&look| scene.looks[look as usize]);
    let mut added: Vec<_> = scene
        .edge_curves
        .0
        .chunks(6)
        .zip(looks)
        .filter(|(_, look)| look.status == SceneStatus::Added)
        .collect();
    added.sort_by_key(|(curve, _)| curve[1]);
    let (from, to) = (node_box(scene, from), node_box(scene, to));
    let (x, mut y) = (from[0] + from[2] / 2, from[1] + from[3]);
    for (curve, look) in added {
        assert_eq!((curve[0], curve[1], curve[4], look.pane), (x, y, x, ScenePane::After));
        y = curve[5];
        assert_eq!(look.kind == SceneKind::Arrow, y == to[1]);
    }
    assert_eq!(y, to[1]);
}

#[test]
fn nodes_show_constants_and_activations_and_edges_show_types() {
    let scene = single(
        "in x: f32[1,8,8,3]; const w: f32[16,1,1,3] = random; var state: f32[16]
         y = CONV_2D(x, w, state) padding=VALID act=RELU6; z: f32[7] = CUSTOM:Mine(y, [1,-1], 0.5); out z",
    );
    check(
        &scene,
        expect![[r#"
        Input: x
        Layer: Conv2D | filter 16×1×1×3 f32 | bias 16 f32, variable Relu6
        Other: Mine | input 2 [1, -1] | input 3 0.5
        Output: z
        Label: 1×8×8×3 f32
        Label: 1×8×8×16 f32
        Repeated: 7 f32 (not inferred)
    "#]],
    );
}

#[test]
fn inference_marks_the_stored_shapes_that_differ() {
    let model = model("in x: f32[2,3]; y: f32[2,3] = ABS(x); z: f32[9] = NEG(y); out z");
    check(
        &scene_of(Some(&model), &model, SceneMode::Inference),
        expect![[r#"
        Input: x
        Math: Abs
        Math: Neg
        Output: z
        Label: 2×3 f32
        Label: 2×3 f32
        Before Changed Label: 9 f32
        After Changed Label: 2×3 f32
    "#]],
    );
}

#[test]
fn a_fusion_changes_one_node_and_its_edge_runs_through_the_gap() {
    let scene = step("in x: f32[4]; a = ADD(x, x); b = RELU(a); c = NEG(b); out c", 1, |graph, patch| {
        let fused = graph.node(NodeId(0)).clone().with_activation(Activation::RELU);
        patch.edit_node(NodeId(0), fused.with_output(output(graph, 1)));
    });
    check(
        &scene,
        expect![[r#"
        Input: x
        Before Changed Math: Add
        After Changed Math: Add Relu
        Before Removed Activation: Relu
        Math: Neg
        Output: c
        Label: 4 f32
        Before Same Label: 4 f32
        After Same Label: 4 f32
        Before Same Label: 4 f32
        Label: 4 f32
    "#]],
    );
    let [before, after] = [1, 2].map(|node| &scene.node_boxes.0[4 * node..][..3]);
    assert_eq!(before, after);
}

#[test]
fn an_added_node_takes_the_slot_of_what_it_replaces() {
    let text = "in x: f32[4]; a = SQRT(x); b = ABS(a); c = DIV(x, b); d = NEG(c); out d";
    let scene = step(text, 2, |graph, patch| {
        patch.add_node(Node::new(Op::RSQRT, graph.inputs(), &[output(graph, 2)]));
    });
    assert_eq!(node_box(&scene, "Rsqrt"), node_box(&scene, "Div"));
    let text = "in x: f32[4]; a = SQRT(x); b = ABS(a); c = EXP(b); d = NEG(c); out d";
    let scene = step(text, 2, |graph, patch| {
        patch.add_node(Node::new(Op::RSQRT, graph.inputs(), &[output(graph, 2)]));
    });
    assert_added_line(&scene, "x", "Rsqrt");
}

#[test]
fn a_reader_that_is_only_rewired_is_not_changed() {
    let scene = step("in x: f32[4]; a = ABS(x); b = NEG(a); c = EXP(b); out c", 1, |graph, patch| {
        patch.redirect(output(graph, 1), output(graph, 0));
    });
    let statuses: Vec<_> = scene.node_looks.0.iter().map(|&look| scene.looks[look as usize].status).collect();
    use SceneStatus::{Removed, Same};
    assert_eq!(statuses, [Same, Same, Removed, Same, Same]);
    assert_added_line(&scene, "Abs", "Exp");
}

#[test]
fn a_lone_pane_tells_which_operators_a_step_wrote() {
    let before = model("in x: f32[4]; a = ABS(x); b = NEG(a); c = EXP(b); out c").subgraphs.remove(0);
    let (mut after, mut patch) = (before.clone(), Patch::new(&before));
    patch.add_node(Node::new(Op::SQRT, &[output(&before, 0)], &[output(&before, 1)]));
    Change::apply(&mut after, patch, NodeId(1), |_, _| false).unwrap();
    assert_eq!(written_ids(&before, &after).0, [3]);
}

#[test]
fn an_output_that_nothing_computes_has_a_source() {
    check(
        &single("const k: i32[2] = 1 2; out k"),
        expect![[r#"
        Constant: k
        Output: k
        Label: 2 i32
    "#]],
    );
}

#[test]
fn small_values_show_their_nesting_and_say_when_rounded() {
    let ints = |shape: &[i32], values: &[i64]| {
        names::small_values(&Tensor::from_ints("", DType::I32, shape, values))
    };
    let float = |value| names::small_values(&Tensor::from_f32("", &[], &[value])).unwrap();
    assert_eq!(ints(&[2, 2], &[0, 1, 2, 3]).unwrap(), "[[0, 1], [2, 3]]");
    assert_eq!(ints(&[9], &[0; 9]), None);
    assert_eq!(ints(&[3], &[0; 2]), None);
    assert_eq!([0.0, 1e-5, 0.125, 1.0 / 6.0, -1e9].map(float), ["0", "1e-5", "0.125", "≈0.1667", "-1e9"]);
}

#[test]
fn operators_are_named_in_camel_case() {
    let names = ["DEPTHWISE_CONV_2D", "BATCH_MATMUL", "RELU_N1_TO_1", "UNIDIRECTIONAL_SEQUENCE_LSTM"];
    let expected = ["DepthwiseConv2D", "BatchMatMul", "ReluN1To1", "UnidirectionalSequenceLSTM"];
    assert_eq!(names.map(names::camel_case), expected);
}
