use super::*;
use crate::graph::side_file::Content;
use Format::{Circle, Tflite};

const SUM: &str = "
    in x: f32[2]
    const unused: f32[2] = 0
    const w: f32[2] = 0
    y: f32[2] = ADD(x, w)
    out y";

/// `unused` and `w` lie at 4 and 12 in `w.bin`.
pub fn external(packing: &str) -> Data {
    let bytes = edited(&bytes_of(&model(SUM)), |root| {
        let mut groups = vec![record(Tflite, "ExternalBufferGroup", &[]); 2];
        groups[1].set("name", Value::Text("w.bin".into()));
        root.set("external_buffer_groups", Value::Records(groups));
        let buffers = [1, 2].map(|index| {
            let (id, offset) = ((1 << 31) + index, 8 * index - 4);
            let tensor = at(root, &format!("subgraphs.0.tensors.{index}"));
            tensor.set("buffer", 0);
            tensor.set("external_buffer", id);
            let mut buffer = record(
                Tflite,
                "ExternalBuffer",
                &[("id", id), ("group", 1), ("offset", offset), ("length", 8)],
            );
            buffer.set("packing", Value::Text(packing.into()));
            buffer
        });
        root.set("external_buffers", Value::Records(buffers.into()));
    });
    bytes.into()
}

fn weights(count: usize) -> Data {
    [0f32, 1., 2., 3., 4.][..count].iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>().into()
}

fn linked(file: &Data, content: Content) -> Model {
    let mut model = read(file).unwrap();
    model.link_side_files(&mut |name| if name == "w.bin" { content.clone() } else { Content::Missing });
    model
}

fn w(model: &Model) -> Result<Vec<f32>, Unreadable> {
    model.subgraphs[0].tensor(id(&model.subgraphs[0], "w")).floats()
}

#[test]
fn values_come_only_from_a_side_file_that_fits() {
    let model = linked(&external("unpacked"), Content::Beside(weights(5)));
    assert_eq!((w(&model), model.side_files[0].shortfall()), (Ok(vec![3., 4.]), None));
    for (packing, content, fault) in [
        ("", Content::Missing, "is missing"),
        ("", Content::Beside(weights(4)), "is 4 bytes too short"),
        ("gpu", Content::Beside(weights(5)), "holds them in a packing"),
    ] {
        let model = linked(&external(packing), content);
        let message = model.side_files[0].shortfall().unwrap();
        assert!(
            message.contains(&format!("2 tensors are in the side file \"w.bin\", which {fault}")),
            "{message}"
        );
        assert_eq!(w(&model), Err(Unreadable::External));
    }
}

#[test]
fn a_saved_model_keeps_its_references_and_says_what_it_needs() {
    let file = external("");
    for content in [Content::Missing, Content::Beside(weights(5))] {
        let mut model = linked(&file, content);
        remove_unused(&mut model.subgraphs[0]);
        let written = write(&model, Some(&file), Tflite).unwrap();
        assert!(written.warnings[0].contains("needs the side file \"w.bin\" beside it"));
        let saved = join(&written.parts);
        assert_eq!(root_of(&saved).records("external_buffers").len(), 1);
        assert_eq!(w(&open(&saved)), Err(Unreadable::External));
        assert_eq!(w(&linked(&saved.into(), Content::Beside(weights(5)))), Ok(vec![3., 4.]));
    }
}

#[test]
fn weights_that_cannot_stay_behind_go_into_the_saved_model() {
    let file = external("");
    for (content, target) in [(Content::Bundled(weights(5)), Tflite), (Content::Beside(weights(5)), Circle)] {
        let written = write(&linked(&file, content), Some(&file), target).unwrap();
        assert!(written.warnings[0].contains("no longer needs"));
        assert_eq!(w(&open(&join(&written.parts))), Ok(vec![3., 4.]));
    }
    assert!(write(&linked(&file, Content::Missing), Some(&file), Circle).is_err());
}

#[test]
fn a_changed_tensor_no_longer_refers_to_its_old_values() {
    let file = external("");
    let mut model = linked(&file, Content::Beside(weights(5)));
    model.subgraphs[0].replace_tensor(TensorId(2), Tensor::from_f32("w", &[2], &[7., 8.]));
    let saved = join(&write(&model, Some(&file), Tflite).unwrap().parts);
    assert_eq!(w(&linked(&saved.into(), Content::Beside(weights(5)))), Ok(vec![7., 8.]));
}
