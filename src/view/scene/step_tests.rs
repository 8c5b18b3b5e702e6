//! What the two panes of a step show.

use super::columns::{ScenePane, SceneStatus};
use super::*;
use crate::api::{Inspector, Settings};

fn first_step(text: &str, pass: &str) -> Scene {
    let mut inspector = Inspector::open(crate::assemble(text).unwrap()).unwrap();
    inspector.configure(&Settings { passes: vec![pass.into()], ..Settings::default() }).unwrap();
    let model = inspector.at(1);
    assert_eq!(model.step, 1);
    model.scene(0, 0, SceneMode::Step, None)
}

fn changed_rows(scene: &Scene) -> Vec<String> {
    let text = |column: &SceneColumn, row: usize| &scene.strings[column.0[row] as usize];
    let rows = (0..scene.row_changes.0.len()).filter(|&row| scene.row_changes.0[row] == 1);
    rows.map(|row| format!("{}: {}", text(&scene.row_names, row), text(&scene.row_values, row))).collect()
}

#[test]
fn cards_that_would_read_the_same_say_what_differs() {
    let copies =
        "in x: f32[16]; const a: f32[16] = 2; const b: f32[16] = 2; y = MUL(x, a); z = POW(y, b); out z";
    let rows = changed_rows(&first_step(copies, "remove-duplicate-constants"));
    assert!(rows.len() == 2 && rows[0].ends_with(": b") && rows[1].ends_with(": a"), "{rows:?}");

    let conv = "in x: f32[1,4,4,1]; const w: f32[16,3,3,1] = random; const b: f32[16] = random";
    let biased =
        format!("{conv}; const c: f32[16] = 1; y = CONV_2D(x, w, b) padding=SAME; z = ADD(y, c); out z");
    assert_eq!(changed_rows(&first_step(&biased, "default")), ["bias: 16 f32", "bias: new values, 16 f32"]);

    let padded = format!(
        "{conv}; const p: i32[4,2] = 0 0 1 1 1 1 0 0; y = PAD(x, p); z = CONV_2D(y, w, b) padding=VALID; out z"
    );
    assert_eq!(changed_rows(&first_step(&padded, "default")), ["padding: VALID", "padding: SAME"]);
}

#[test]
fn every_pass_s_example_has_its_change_level_and_no_large_gap() {
    let mut laid_apart = 0;
    for pass in crate::passes::catalog() {
        let scene = crate::api::example_scene(pass.name).unwrap();
        let looks = scene.node_looks.0.iter().map(|&look| scene.looks[look as usize]);
        let nodes: Vec<_> = looks.zip(scene.node_boxes.0.as_chunks::<4>().0).collect();
        let middle = |side| {
            let marked =
                nodes.iter().filter(|(look, _)| look.pane == side && look.status != SceneStatus::Same);
            let ends: Vec<_> = marked.flat_map(|(_, [_, y, _, height])| [*y, y + height]).collect();
            Some((ends.iter().min()? + ends.iter().max()?) / 2)
        };
        if let (Some(before), Some(after)) = (middle(ScenePane::Before), middle(ScenePane::After)) {
            assert!((before - after).abs() < 150, "{}: {before} beside {after}", pass.name);
        }
        laid_apart += usize::from(nodes.iter().all(|(look, _)| look.pane != ScenePane::Both));
    }
    assert!(laid_apart > 0);
}
