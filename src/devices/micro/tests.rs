use super::*;
use crate::graph::{Metadata, Model};

fn with_candidate<T>(model: &Model, original: &Model, look: impl Fn(Candidate) -> T) -> T {
    let facts = crate::ops::infer(model, Default::default());
    look(Candidate { original, ..Candidate::as_read(model, &facts) })
}

fn model(text: &str) -> Model {
    crate::assemble::typed_model(text).unwrap()
}

fn arena(model: &Model) -> Option<Arena> {
    with_candidate(model, model, arena::plan)
}

fn rules(model: &Model) -> Vec<String> {
    let blockers = with_candidate(model, model, |candidate| DEVICE.place(candidate).blockers);
    blockers.into_iter().map(|blocker| blocker.refusal.rule).collect()
}

fn header_text(model: &Model) -> (String, Vec<String>) {
    let written = with_candidate(model, model, |candidate| header(candidate, "g_net_resolver"));
    (String::from_utf8(written.parts[0].read().unwrap()).unwrap(), written.warnings)
}

#[test]
fn the_rules_and_the_arena_agree_with_the_runtime() {
    crate::devices::testing::agrees_with(&DEVICE, include_str!("recorded.txt"));
}

#[test]
fn a_scratch_buffer_lives_while_its_operator_runs() {
    let buffers = arena(&model("in x: f32[10]; a = NEG(x); y = ADD_N(a, a, a); out y")).unwrap().buffers;
    let seen: Vec<_> =
        buffers.iter().map(|it| (it.tensor, it.operator, it.offset, it.bytes, it.first, it.last)).collect();
    let expected = [
        (Some(0), None, 0, 48, 0, 1),
        (Some(1), Some(0), 48, 48, 1, 2),
        (Some(2), Some(1), 0, 48, 2, 2),
        (None, Some(1), 96, 32, 2, 2),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn an_offline_plan_holds_until_the_graph_is_edited() {
    let planned = |text, words: &[i32]| {
        let data = words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>().into();
        Model { metadata: vec![Metadata { name: "OfflineMemoryAllocation".into(), data }], ..model(text) }
    };
    let (negated, plan) = ("in x: f32[4]; y = NEG(x); out y", [0, 0, 2, 1024, -1]);
    let original = planned(negated, &plan);
    assert_eq!(arena(&original).unwrap().head_bytes, 1024 + 16);
    let edited = planned("in x: f32[4]; y = SIN(x); out y", &plan);
    assert_eq!(with_candidate(&edited, &original, arena::plan).unwrap().head_bytes, 16 + 16);
    assert_eq!(
        rules(&planned(negated, &[0, 0, 1, 0])),
        ["the offline memory plan must have an offset for each tensor"]
    );
}

#[test]
fn a_lost_shape_is_a_doubt_even_where_the_rank_is_unknown() {
    let lost = model("in x: f32[?2,2]; y = SQUEEZE(x); out y");
    assert_eq!(rules(&lost), ["its output must have a fixed, stored shape, since nothing is resized"]);
    assert!(rules(&model("in x: f32[?2,2]; y: f32[2,2] = SQUEEZE(x); out y")).is_empty());
}

#[test]
fn weights_after_the_flatbuffer_are_refused() {
    let appended = Model { has_appended_weights: true, ..model("in x: f32[4]; y = ADD(x, 1.0); out y") };
    assert_eq!(rules(&appended), ["the weights must be inside the FlatBuffer"]);
}

#[test]
fn tangled_calls_end_the_walk() {
    let caller = |callee: usize| {
        format!(
            "graph g; in c: bool[]; y: bool[] = IF(c, c) then_subgraph_index={callee} else_subgraph_index={callee}; out y\n"
        )
    };
    let circle = model(&[1, 0].map(caller).concat());
    assert!(arena(&circle).is_none());
    assert!(rules(&circle).contains(&"subgraphs must not call each other in a circle".into()));
    let doubling = model(&((1..40).map(caller).collect::<String>() + "graph g; in c: bool[]; out c"));
    assert!(arena(&doubling).is_none());
}

#[test]
fn the_header_registers_each_kernel_once() {
    let net = model("in x: f32[4]; a = RELU(x); b = ADD(a, x); y = RELU(b); out y");
    let (text, warnings) = header_text(&net);
    assert!(text.contains("MicroMutableOpResolver<2>") && warnings.is_empty(), "{text}");
    let calls: Vec<_> =
        text.lines().filter_map(|line| line.split_once("resolver.Add")).map(|(_, call)| call).collect();
    assert_eq!(calls, ["Add());", "Relu());"]);
    assert!(text.contains(&format!("kArenaSize = {};", arena(&net).unwrap().enough_bytes)));
}

#[test]
fn the_header_does_not_hide_what_micro_lacks() {
    let (text, warnings) =
        header_text(&model("in x: f32[4]; a = GELU(x); y: f32[4] = CUSTOM:a\"??/\\é(a); out y"));
    assert!(
        text.contains("#error \"TFLite Micro does not run this model. GELU: there is no kernel for it.\"")
    );
    assert!(text.contains("RegisterOps(OpResolver& resolver, const TFLMRegistration* custom_1)"));
    assert!(text.contains(r#"AddCustom("a\042\077\077/\134\303\251", custom_1)"#), "{text}");
    assert_eq!(warnings.len(), 2);
}
