use super::columns::{SceneKind, SceneStatus};
use super::*;
use crate::api::Inspector;
use crate::view::details::Subject as Shown;

/// Six blocks of four operators, each with one RELU to fuse, and a mask that feeds them all.
fn model() -> Inspector {
    let mut text = "in block_0/x: f32[2,4]; in mask: f32[4]\n".to_string();
    for n in 0..6 {
        let (p, x) =
            (format!("block_{n}"), if n == 0 { "block_0/x".into() } else { format!("block_{}/y", n - 1) });
        text += &format!(
            "{p}/a = SIN({x}); {p}/b = ADD({p}/a, mask); {p}/c = RELU({p}/b); {p}/y = MUL({p}/c, {x})\n"
        );
    }
    Inspector::open(crate::assemble(&format!("{text}out block_5/y")).unwrap()).unwrap()
}

fn texts(scene: &Scene, column: &SceneColumn) -> Vec<String> {
    column.0.iter().map(|&id| scene.strings[id as usize].clone()).collect()
}

fn titles(scene: &Scene) -> String {
    texts(scene, &scene.node_titles).join(", ")
}

fn group_named(scene: &Scene, title: &str) -> usize {
    scene.node_ids.0[texts(scene, &scene.node_titles).iter().position(|text| text == title).unwrap()] as usize
}

fn folded(model: &Inspector, mode: SceneMode, folding: Folding) -> Scene {
    model.latest().scene(usize::MAX, 0, mode, Some(&folding))
}

#[test]
fn a_closed_group_shows_the_shapes_that_cross_its_border() {
    let scene = folded(&model(), SceneMode::Single, Folding::default());
    assert_eq!(titles(&scene), "block_0/x, mask, block × 6, block_5/y");
    assert_eq!(texts(&scene, &scene.row_values), ["24", "2×4 f32", "4 f32"]);
    assert_eq!(texts(&scene, &scene.label_texts), ["2×4 f32", "4 f32", "2×4 f32"]);
    assert_eq!(texts(&scene, &scene.node_footers)[2], "block_0 … block_5");
}

#[test]
fn an_open_group_is_a_band_that_holds_its_own_nodes_and_no_others() {
    let model = model();
    let mut opened = Vec::new();
    for title in ["block × 6", "block_2"] {
        let scene =
            folded(&model, SceneMode::Single, Folding { opened: opened.clone(), ..Folding::default() });
        opened.push(group_named(&scene, title));
    }
    let scene = folded(&model, SceneMode::Single, Folding { opened, ..Folding::default() });
    assert_eq!(texts(&scene, &scene.band_titles), ["block × 6", "block_2"]);
    let within = |band: usize| {
        let (top, bottom) = (scene.band_spans.0[2 * band], scene.band_spans.0[2 * band + 1]);
        let nodes = texts(&scene, &scene.node_titles).into_iter().zip(scene.node_boxes.0.chunks(4));
        let meeting = nodes.filter(|(_, rect)| rect[1] < bottom && rect[1] + rect[3] > top);
        let inside = |(title, rect): (String, &[i32])| {
            assert!(rect[1] >= top + scene.metrics.band_header && rect[1] + rect[3] <= bottom);
            title
        };
        meeting.map(inside).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(within(0), "block_0, block_1, Sin, Add, Relu, Mul, block_3, block_4, block_5");
    assert_eq!(within(1), "Sin, Add, Relu, Mul");
}

#[test]
fn a_step_opens_the_group_that_it_is_in_and_no_other() {
    let mut model = model();
    model.timeline.find_steps(3);
    let scene = folded(&model, SceneMode::Step, Folding::default());
    assert_eq!(titles(&scene), "block_0/x, mask, block × 2, Sin, Add, Add, Relu, Mul, block × 3, block_5/y");
    // The two earlier steps took one operator each.
    assert_eq!(texts(&scene, &scene.row_values)[0], "6");

    let closed = vec![scene.band_ids.0[0] as usize];
    let scene = folded(&model, SceneMode::Step, Folding { closed, ..Folding::default() });
    let looks = scene.node_looks.0.iter().map(|&look| scene.looks[look as usize]);
    let groups: Vec<_> = looks.filter(|look| look.kind == SceneKind::Group).map(|look| look.status).collect();
    assert_eq!(groups, [SceneStatus::Changed; 2]);
    assert_eq!(texts(&scene, &scene.row_values), ["22", "2×4 f32", "4 f32", "21", "2×4 f32", "4 f32"]);
}

#[test]
fn revealing_opens_what_is_needed_and_unknown_ids_do_nothing() {
    let revealed = vec![Shown::Node(23), Shown::Node(999), Shown::Tensor(999)];
    let scene =
        folded(&model(), SceneMode::Single, Folding { revealed, opened: vec![999], closed: vec![999] });
    assert_eq!(titles(&scene), "block_0/x, mask, block × 5, Sin, Add, Relu, Mul, block_5/y");
    let hiding = group_named(&scene, "block × 5") as i32;
    assert_eq!(scene.hiding_groups.0, [&[hiding; 20][..], &[-1; 4]].concat());
}
