//! Random edits are made and removed, with and without the passes after them.

use fastrand::Rng;

use super::Edit;
use super::testing::*;
use crate::graph::{Model, Port, Signature, notation};
use crate::{Inspector, Settings, Severity};

const MODEL: &str = "
    in image: f32[1,4,4,3]; in gain: f32[1,2]
    const w: f32[2,1,1,3] = random; const b: f32[2] = random; const shift: f32[2] = random
    conv = CONV_2D(image, w, b) padding=VALID
    shifted = ADD(conv, shift)
    map = RELU(shifted)
    pooled = AVERAGE_POOL_2D(map) filter=4 padding=VALID
    const target: i32[2] = 1 2
    flat = RESHAPE(pooled, target)
    scaled = MUL(flat, gain)
    scores = SOFTMAX(scaled) beta=1.0
    out scores, map";

/// Each with whether every output that stays keeps its values.
const EDITS: [(&str, bool); 21] = [
    ("--rename image=pixels", true),
    ("--rename scores=p", true),
    ("--order-inputs gain,image", true),
    ("--order-outputs map,scores", true),
    ("--add-output conv", true),
    ("--add-output flat", true),
    ("--remove-output map", true),
    ("--metadata author=us", true),
    ("--normalization image=1/2", true),
    ("--labels scores=labels.txt", true),
    ("--strip", true),
    ("--resize image=2,4,4,3 --resize gain=2,2", true),
    ("--resize image=1,6,6,3", false),
    ("--remove-input gain=2,3", false),
    ("--port-type image=uint8@0.5,3", false),
    ("--port-type image=float32", false),
    ("--port-type scores=int8@0.004,-128", false),
    ("--channels image=first", false),
    ("--fold-normalization image=1,2,3/4", false),
    ("--set shift=0.25,-1", false),
    ("--option op0.fused_activation_function=RELU6", false),
];

fn file() -> Vec<u8> {
    let plain = crate::assemble::typed_model(MODEL).unwrap();
    let graph = &plain.subgraphs[0];
    let ports = |ids: &[_]| {
        ids.iter().map(|&tensor| Port { name: graph.tensor(tensor).name.clone(), tensor }).collect()
    };
    let signature = Signature {
        key: "run".into(),
        subgraph: 0,
        inputs: ports(graph.inputs()),
        outputs: ports(graph.outputs()),
    };
    let model = Model::new(plain.format, plain.subgraphs.clone(), vec![signature]);
    let parts = crate::format::write(&model, None, model.format).unwrap().parts;
    parts.iter().flat_map(|part| part.read().unwrap()).collect()
}

fn listed(chosen: &[usize]) -> Vec<Edit> {
    chosen.iter().flat_map(|&index| edits(EDITS[index].0, b"cat\ndog\n")).collect()
}

/// Every input gets the same two numbers over and over, so neither their order nor a batch matters.
fn results(model: &Inspector) -> Vec<Vec<f64>> {
    outputs(model, &[&[3.0, 1.0][..]; 2])
}

fn is_close(a: &[f64], b: &[f64], within: f64) -> bool {
    a.iter().zip(b).all(|(a, b)| (a - b).abs() <= within)
}

/// For a longer search, set `VARIATIONS` to the number of seeds.
#[test]
fn edits_and_passes_in_any_mix_replay_and_undo_exactly() {
    let (file, mut times_taken) = (file(), [0; EDITS.len()]);
    let open = || Inspector::open(file.clone()).unwrap();
    let mut optimized = open();
    optimized.optimize(&Settings::default()).unwrap();
    for seed in 0..std::env::var("VARIATIONS").map_or(24, |count| count.parse().unwrap()) {
        let (mut rng, mut model, mut chosen) = (Rng::with_seed(seed), open(), Vec::new());
        for _ in 0..8 {
            let mut wanted = chosen.clone();
            match rng.u8(..4) {
                0 if !wanted.is_empty() => _ = wanted.remove(rng.usize(..chosen.len())),
                _ => wanted.push(rng.usize(..EDITS.len())),
            }
            if model.set_edits(listed(&wanted)).is_ok() {
                chosen = wanted;
            }
            model.timeline.find_steps(rng.usize(..4));
            let step = rng.usize(..8);
            model.at(step).problems();
        }
        chosen.iter().for_each(|&index| times_taken[index] += 1);
        println!("seed {seed}: {:?}", model.edit_arguments());

        let mut direct = open();
        direct.set_edits(listed(&chosen)).unwrap();
        model.configure(&Settings::default()).unwrap();
        assert!(saved(&model) == saved(&direct), "the way to a list of edits shows in the file");
        let edited = reopened(&model);
        assert!(edited.report().diagnostics.iter().all(|found| found.severity != Severity::Error));
        let expected = results(&edited);
        if chosen.iter().all(|&index| EDITS[index].1) {
            let ids = graph(&model).outputs().to_vec();
            for (id, old) in graph(&open()).outputs().iter().zip(results(&open())) {
                let new = ids.iter().position(|own| own == id).map(|position| &expected[position]);
                assert!(new.is_none_or(|new| is_close(new, &old, 0.0)));
            }
        }

        // With one more edit after them, the same steps are redone from their records.
        let end = model.timeline.edit_steps();
        direct.set_edits([listed(&chosen), edits("--metadata version=1", b"")].concat()).unwrap();
        let redone = direct.at(end);
        assert_eq!(notation::print(&redone.state().model), notation::print(&model.latest().state().model));
        let parts = redone.write().unwrap().parts;
        assert!(parts.iter().flat_map(|part| part.read().unwrap()).eq(saved(&model)));

        model.optimize(&Settings::default()).unwrap();
        let (after, ports) = (results(&reopened(&model)), graph(&model));
        for ((old, new), &id) in expected.iter().zip(after).zip(ports.outputs()) {
            let within = if ports.tensor(id).is_quantized() { 1.0 } else { 1e-4 };
            assert!(old.len() == new.len() && is_close(old, &new, within), "{old:?} became {new:?}");
        }

        model.set_edits(Vec::new()).unwrap();
        assert!(saved(&model) == saved(&open()), "undone edits show in the file");
        model.optimize(&Settings::default()).unwrap();
        assert!(saved(&model) == saved(&optimized), "undone edits show in the optimized file");
    }
    assert!(times_taken.iter().all(|&times| times > 0), "{times_taken:?}");
}

#[test]
fn an_edits_arguments_read_as_that_edit() {
    for edit in EDITS.iter().flat_map(|(flags, _)| edits(flags, b"")) {
        assert_eq!(edits(&edit.arguments().join(" "), b""), [edit]);
    }
    assert_eq!(edits("--resize a=1 --resize b=1 --resize a=2 --resize b=2", b"").len(), 2);
}
