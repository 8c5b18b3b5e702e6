use super::Cut;
use crate::api::Inspector;
use crate::data::Data;
use crate::graph::{Model, Port, Signature, TensorId};
use crate::schema::Format;

fn joined(parts: &[Data]) -> Vec<u8> {
    parts.iter().flat_map(|part| part.read().unwrap()).collect()
}

fn open(text: &str) -> Inspector {
    Inspector::open(crate::assemble(text).unwrap()).unwrap()
}

/// The part as it reads back from its file, and the warnings.
fn cut_in(whole: &Inspector, subgraph: usize, from: &[&str], to: &[&str]) -> Result<(Model, String), String> {
    let state = whole.latest().state();
    let id = |name: &&str| {
        state.model.subgraphs[subgraph].tensors().find(|(_, tensor)| tensor.name == *name).unwrap().0.0
    };
    let ids = |names: &[&str]| names.iter().map(id).collect();
    let cut = Cut { subgraph, from: ids(from), to: ids(to) };
    let warnings = whole.latest().part(&cut).map_err(|error| error.to_string())?.warnings;
    let part = Inspector::open(joined(&whole.latest().write_part(&cut).unwrap().parts)).unwrap();
    let part = part.latest().state();
    assert!(crate::analysis::problems::first_failure(&part.model, &part.facts).is_none());
    Ok((part.model.clone(), warnings.join(" ")))
}

fn cut(text: &str, from: &[&str], to: &[&str]) -> (Model, String) {
    cut_in(&open(text), 0, from, to).unwrap()
}

/// `inputs | operators | outputs` for each subgraph.
fn outline(model: &Model) -> Vec<String> {
    let graphs = model.subgraphs.iter().map(|graph| {
        let names =
            |ids: &[TensorId]| ids.iter().map(|&id| graph.tensor(id).name.to_string()).collect::<Vec<_>>();
        let operators: Vec<_> = graph.order().into_iter().map(|id| graph.node(id).op.to_string()).collect();
        [names(graph.inputs()), operators, names(graph.outputs())].map(|words| words.join(" ")).join(" | ")
    });
    graphs.collect()
}

const FORK: &str = "in x: f32[?,4]; in z: f32[2]; const w: f32[4] = random
    a = MUL(x, w); b = NEG(a); c = ADD(b, x); d = ABS(z); out c, d";

#[test]
fn a_part_holds_what_its_outputs_need_and_no_more() {
    let (part, warnings) = cut(FORK, &["a"], &["b"]);
    assert_eq!(outline(&part), ["a | NEG | b"]);
    assert_eq!((part.subgraphs[0].tensor_id_limit(), &*warnings), (2, ""));
    assert_eq!(part.subgraphs[0].tensor(TensorId(0)).shape_signature, [-1, 4]);
    assert_eq!(outline(&cut(FORK, &[], &["a"]).0), ["x | MUL | a"]);
}

#[test]
fn a_path_that_is_not_cut_keeps_its_input() {
    let (part, warnings) = cut(FORK, &["b", "a"], &[]);
    assert_eq!(outline(&part), ["b x | ADD | c"]);
    assert!(
        warnings.contains(r#"also takes t0 "x""#) && warnings.contains(r#"not need t3 "a""#),
        "{warnings}"
    );
    assert_eq!(cut_in(&open(FORK), 0, &["a"], &["a"]).err().unwrap(), "The part would hold no operator.");
}

#[test]
fn weights_that_are_left_out_leave_the_file() {
    let whole = open("in x: f32[4096]; const w: f32[4096] = random; a = MUL(x, w); b = NEG(a); out b");
    let cut = Cut { subgraph: 0, from: vec![2], to: vec![] };
    assert!(joined(&whole.latest().write_part(&cut).unwrap().parts).len() < 1000);
}

#[test]
fn an_operator_that_stays_does_not_overwrite_an_input() {
    let text = "in x: f32[4]; low, high = SPLIT(0, x) num_splits=2; y = ADD(low, high); out y";
    let graph = &cut(text, &["low"], &[]).0.subgraphs[0];
    assert_eq!((graph.node_count(), graph.producer(graph.inputs()[0])), (2, None));
}

#[test]
fn a_size_that_only_the_rest_cannot_take_is_no_obstacle() {
    let mut whole = open("in x: f32[1,4]; a = NEG(x); b = ABS(a); y = RESHAPE(b, [2,2]); out y");
    whole.resize([("x", "3x5")]).unwrap();
    let graph = &cut_in(&whole, 0, &["a"], &["b"]).unwrap().0.subgraphs[0];
    assert!(graph.tensors().all(|(_, tensor)| tensor.shape == [3, 5]));
    assert!(cut_in(&whole, 0, &["a"], &[]).err().unwrap().starts_with("RESHAPE \"y\" cannot run"));
}

#[test]
fn called_subgraphs_are_kept_and_renumbered() {
    let text = "in f: bool[1]; in x: f32[2]
        a = IF(f, x) then_subgraph_index=1 else_subgraph_index=1
        b = IF(f, a) then_subgraph_index=3 else_subgraph_index=2; out b
        graph one; in p: f32[2]; q = NEG(p); out q
        graph two; in p: f32[2]; q = ABS(p); out q
        graph three; in p: f32[2]; q = EXP(p); out q";
    let part = cut(text, &["a"], &[]).0;
    assert_eq!(outline(&part), ["a f | IF | b", "p | ABS | q", "p | EXP | q"]);
    let main = &part.subgraphs[0];
    assert_eq!(main.node(main.order()[0]).callees(), [("then", 2), ("else", 1)]);
    assert_eq!(outline(&cut_in(&open(text), 3, &[], &[]).unwrap().0), ["p | EXP | q"]);
}

const COUNTER: &str = "in x: f32[4]; CALL_ONCE() init_subgraph_index=2
    h: resource[] = VAR_HANDLE() shared_name=v; old = READ_VARIABLE(h); y = NEG(old)
    new = ADD(old, x); ASSIGN_VARIABLE(h, new); free = ABS(x); out y, free
    graph reader; h: resource[] = VAR_HANDLE() shared_name=v; seen: f32[4] = READ_VARIABLE(h); out seen
    graph init; const zeros: f32[4] = 0; h: resource[] = VAR_HANDLE() shared_name=v; ASSIGN_VARIABLE(h, zeros)";

#[test]
fn a_variable_brings_its_writers_and_its_first_value() {
    let init = " | VAR_HANDLE ASSIGN_VARIABLE | ";
    let main = "x | CALL_ONCE VAR_HANDLE READ_VARIABLE NEG ADD ASSIGN_VARIABLE | y";
    assert_eq!(outline(&cut(COUNTER, &[], &["y"]).0), [main, init]);
    assert_eq!(outline(&cut(COUNTER, &[], &["free"]).0), ["x | ABS | free"]);
    let (part, warnings) = cut_in(&open(COUNTER), 1, &[], &[]).unwrap();
    assert_eq!(outline(&part), [" | CALL_ONCE VAR_HANDLE READ_VARIABLE | seen", init]);
    assert!(warnings.contains("subgraph 0, which is left out, may write"));
    assert!(cut_in(&open(COUNTER), 0, &["h"], &["y"]).err().unwrap().contains("is a handle"));
}

#[test]
fn the_signature_follows_and_stale_metadata_goes() {
    let mut model = crate::assemble::typed_model(FORK).unwrap();
    let port = |name: &str, id| Port { name: name.into(), tensor: TensorId(id) };
    let (inputs, outputs) = (vec![port("b", 0), port("other", 1)], vec![port("sum", 5), port("size", 6)]);
    model.signatures = vec![Signature { key: "run".into(), subgraph: 0, inputs, outputs }].into();
    for name in ["TFLITE_METADATA", "min_runtime_version"] {
        model.metadata.push(crate::graph::Metadata { name: name.into(), data: b"1.5.0".to_vec().into() });
    }
    let whole = Inspector::open(joined(&crate::format::write(&model, None, Format::Tflite).unwrap().parts));
    let (part, warnings) = cut_in(&whole.unwrap(), 0, &["b"], &[]).unwrap();
    let ports = part.signatures[0].inputs.iter().chain(&part.signatures[0].outputs);
    let named = ports.map(|port| format!("{}={}", port.name, part.subgraphs[0].tensor(port.tensor).name));
    assert_eq!(named.collect::<Vec<_>>(), ["b=x", "b#4=b", "sum=c"]);
    assert_eq!(
        part.metadata.iter().map(|entry| entry.name.to_string()).collect::<Vec<_>>(),
        ["min_runtime_version"]
    );
    assert!(warnings.contains("TFLITE_METADATA is dropped"));
}

#[test]
fn a_handle_from_elsewhere_may_be_any_variable() {
    let text = "in x: f32[1]; in any: resource[]
        v: resource[] = VAR_HANDLE() shared_name=v; w: resource[] = VAR_HANDLE() shared_name=w
        ASSIGN_VARIABLE(any, x); ASSIGN_VARIABLE(w, x); own: f32[1] = READ_VARIABLE(v); some: f32[1] = READ_VARIABLE(any)
        out own, some";
    let whole = open(text).latest().state();
    let graph = &whole.model.subgraphs[0];
    let needs = super::needs::Dependencies::of(&whole.model, graph);
    let needed = |output: usize| {
        let reached = needs.upstream(&graph.outputs()[output..][..1], &[]);
        graph.order().into_iter().filter(|&id| reached.has_node(id)).map(|id| id.0).collect::<Vec<_>>()
    };
    assert_eq!([needed(0), needed(1)], [vec![0, 2, 4], vec![1, 2, 3, 5]]);
}

#[test]
fn a_dynamic_size_of_0_is_stored_as_0() {
    let part = cut("in x: f32[?0,4]; a = NEG(x); y = ABS(a); out y", &["a"], &[]).0;
    let input = part.subgraphs[0].tensor(part.subgraphs[0].inputs()[0]);
    assert_eq!((&input.shape[..], &input.shape_signature[..]), (&[0, 4][..], &[-1, 4][..]));
}

#[test]
fn a_constant_that_is_cut_away_pins_nothing() {
    let mut whole = open("in x: f32[1,4]; const to: i32[2] = 2 2; r = RESHAPE(x, to); y = NEG(r); out y");
    for shape in ["3x5", "4x1"] {
        whole.resize([("x", shape)]).unwrap();
        let graph = &cut_in(&whole, 0, &["to"], &[]).unwrap().0.subgraphs[0];
        assert_eq!(graph.tensor(graph.outputs()[0]).shape_signature, [-1, -1]);
    }
    whole.resize([("x", "3x5")]).unwrap();
    let graph = &cut_in(&whole, 0, &["r"], &[]).unwrap().0.subgraphs[0];
    assert_eq!(graph.tensor(graph.inputs()[0]).shape_signature, [-1, -1]);
}

#[test]
fn a_part_must_keep_the_items_of_a_new_batch_apart() {
    let mut whole = open("in x: f32[1,8]; a = NEG(x); r = RESHAPE(a, [1,-1,2]); y = MEAN(r, [1]); out y");
    whole.resize([("x", "3x8")]).unwrap();
    assert!(cut_in(&whole, 0, &[], &["a"]).is_ok());
    assert!(cut_in(&whole, 0, &["a"], &[]).err().unwrap().contains("mixes the items"));
}
