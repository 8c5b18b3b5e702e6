use super::*;
use crate::graph::{Metadata, Port, Signature};
use crate::schema::Format;

const PAIR: &str = "in a: f32[2]; in b: f32[2]; d = SUB(a, b); n = NEG(b); m = ABS(n); out d, m";

/// Each signature as its subgraph, and the names of its inputs and of its outputs, in the subgraph's order.
fn with_signatures(text: &str, signatures: &[(usize, &str, &str)]) -> Inspector {
    let mut model = crate::assemble::typed_model(text).unwrap();
    let ports = |names: &str, ids: &[TensorId]| {
        names.split(' ').zip(ids).map(|(name, &tensor)| Port { name: name.into(), tensor }).collect()
    };
    let signature = |&(subgraph, inputs, outputs): &(usize, _, _)| Signature {
        key: format!("run{subgraph}").as_str().into(),
        subgraph,
        inputs: ports(inputs, model.subgraphs[subgraph].inputs()),
        outputs: ports(outputs, model.subgraphs[subgraph].outputs()),
    };
    model.signatures = signatures.iter().map(signature).collect_vec().into();
    written(&model)
}

/// Each entry of each signature after the edits, with the name of its tensor.
#[track_caller]
fn entries(model: Inspector, flags: &str) -> String {
    let state = reopened(&with_edits(model, flags, &[]).unwrap()).latest().state();
    let listed = |signature: &Signature| {
        let graph = &state.model.subgraphs[signature.subgraph];
        let ports = || signature.inputs.iter().chain(&signature.outputs);
        assert!(ports().map(|port| &port.tensor).eq(graph.inputs().iter().chain(graph.outputs())));
        ports().map(|port| format!("{}={}", port.name, graph.tensor(port.tensor).name)).join(" ")
    };
    state.model.signatures.iter().map(listed).join("; ")
}

#[test]
fn the_signature_follows_each_edit() {
    let entries = |flags| entries(with_signatures(PAIR, &[(0, "left right", "gap size")]), flags);
    assert_eq!(entries("--rename left=right --rename b=left"), "right=right left=left gap=d size=m");
    assert_eq!(entries("--order-inputs b,#0 --order-outputs size,d"), "right=b left=a size=m gap=d");
    assert_eq!(entries("--remove-input right=1 --remove-output gap"), "left=a size=m");
    assert_eq!(entries("--add-output n --rename n=minus"), "left=a right=b gap=d size=m minus=minus");
    assert_eq!(entries("--port-type left=uint8@1,0"), "left=a right=b gap=d size=m");
}

#[test]
fn a_tensor_with_several_names_keeps_the_others() {
    let model = || with_signatures("in x: f32[2]; y = NEG(x); out y, y, x", &[(0, "p", "q r s")]);
    assert_eq!(entries(model(), "--rename r=z"), "p=x q=z z=z s=x");
    assert_eq!(entries(model(), "--rename p=z"), "z=z q=y r=y s=z");
    assert_eq!(entries(model(), "--remove-output q"), "p=x r=y s=x");
    assert_eq!(entries(model(), "--order-outputs s,y"), "p=x s=x q=y r=y");
    assert_eq!(entries(model(), "--order-outputs q,s,r"), "p=x q=y s=x r=y");
    assert_eq!(entries(model(), "--remove-output q --rename r=z"), "p=x z=z s=x");
    assert_eq!(entries(model(), "--rename q=z --remove-output q"), "p=x r=z s=x");
    assert_eq!(entries(model(), "--rename y=z --rename q=w"), "p=x w=w r=w s=x");
    assert!(
        with_edits(model(), "--remove-output q --remove-output q", &[]).err().unwrap().contains("removed")
    );
}

#[test]
fn a_rename_leaves_another_signatures_own_name() {
    let model = || with_signatures("in x: f32[2]; y = NEG(x); out y", &[(0, "p", "q"), (0, "u", "v")]);
    assert_eq!(entries(model(), "--rename p=z"), "z=z q=y; u=z v=y");
    assert_eq!(entries(model(), "--rename x=z"), "z=z q=y; z=z v=y");
}

#[test]
fn a_tensor_of_any_signature_goes_by_its_name() {
    let text = format!("{PAIR}; graph other; in u: f32[3]; v = NEG(u); w = ABS(v); out w");
    let model = with_signatures(&text, &[(0, "p q", "r s"), (1, "p", "r")]);
    assert_eq!(entries(model, "--add-output v"), "p=a q=b r=d s=m; p=u r=w v=v");
}

#[test]
fn an_output_that_is_added_after_a_strip_has_its_name() {
    let model = with_signatures(PAIR, &[(0, "p q", "r s")]);
    assert_eq!(entries(model, "--strip --add-output n"), "p=a q=b r=d s=m n=n");
}

#[test]
fn signatures_that_share_names_change_together() {
    let text = format!("{PAIR}; graph other; in u: f32[3]; in v: f32[3]; w = DIV(u, v); out w");
    let model = || with_signatures(&text, &[(0, "p q", "r s"), (1, "p q", "r")]);
    assert_eq!(entries(model(), "--order-inputs q,p"), "q=b p=a r=d s=m; q=v p=u r=w");
    assert_eq!(entries(model(), "--order-inputs v,u --rename r=z"), "p=a q=b z=z s=m; q=v p=u z=z");
    assert!(
        with_edits(model(), "--order-inputs a,v", &[]).err().unwrap().contains("not all of one subgraph")
    );
    assert!(
        with_edits(model(), "--rename a=q", &[]).err().unwrap().contains("Two inputs would be called \"q\"")
    );
}

#[test]
fn values_follow_their_ports() {
    let (a, b) = (&[5.0, 7.0][..], &[1.0, -2.0][..]);
    let ordered = after(PAIR, "--order-inputs b,a --order-outputs m,d --add-output n");
    assert_eq!(outputs(&ordered, &[b, a]), [[1.0, 2.0], [4.0, 9.0], [-1.0, 2.0]]);
    let reduced = after(PAIR, "--remove-input b=1,-2 --remove-output m");
    assert_eq!(
        (outline(&reduced), outputs(&reduced, &[a])),
        ("f32 | SUB | f32".into(), vec![vec![4.0, 9.0]])
    );
    assert_eq!(outline(&after(PAIR, "--remove-output d --remove-input a")), "f32 | NEG ABS | f32");
}

#[test]
fn a_wrong_list_is_refused_with_its_cause() {
    assert_refused(PAIR, "--order-inputs b", "lacks \"a\"");
    assert_refused(PAIR, "--order-inputs b,a,b", "has \"b\" 2 times");
    assert_refused(PAIR, "--rename d=m", "Two outputs would be called \"m\"");
    assert_refused(PAIR, "--rename d=e --remove-output e", "write \"d\" for \"e\"");
    assert_refused(PAIR, "--rename d=", "must not be empty");
    assert_refused(PAIR, "--remove-input a", "still read by SUB \"d\"");
    assert_refused(PAIR, "--remove-input a=1,2,3", "has the shape 2, and the values have 3");
    assert_refused(PAIR, "--remove-output d --remove-output m", "the only one");
    let halves = "in x: f32[2]; const h: f16[2] = 1; w = DEQUANTIZE(h); y = ADD(x, w); out y";
    assert_refused(halves, "--add-output w", "holds weights");
}

#[test]
fn a_subgraph_that_an_operator_runs_is_only_renamed() {
    let text =
        "in c: bool[1]; in x: f32[2]; y = IF(c, x, x) then_subgraph_index=1 else_subgraph_index=1; out y
        graph branch; in u: f32[2]; in v: f32[2]; w = SUB(u, v); out w";
    let model = || with_signatures(text, &[(1, "p q", "r")]);
    assert_eq!(entries(model(), "--rename p=z"), "z=z q=v r=w");
    for flags in ["--order-inputs q,p", "--port-type p=int8@1,0", "--add-output 1:t0"] {
        assert!(with_edits(model(), flags, &[]).err().unwrap().contains("runs subgraph 1 too"), "{flags}");
    }
}

#[test]
fn ethos_code_keeps_its_memory_plan() {
    let text = "in a: i8[4]@1,0; in b: i8[4]@1,0; c: i8[4]@1,0 = CUSTOM:ethos-u(a, b)
        d = DEQUANTIZE(c); s = ADD(d, d); y = RELU(s); out y";
    let mut model = crate::assemble::typed_model(text).unwrap();
    let plan = [0u32, 0, 6, 0, 16, 0, 32, 48, 64].into_iter().flat_map(u32::to_le_bytes).collect_vec();
    model.metadata.push(Metadata { name: "OfflineMemoryAllocatioN".into(), data: plan.clone().into() });
    // A model that is written from nothing loses a plan, so the entry gets its name afterwards.
    let mut bytes = saved(&written(&model));
    let letter = bytes.windows(10).position(|name| name == b"AllocatioN").unwrap() + 9;
    bytes[letter] = b'n';
    let edit = |flags| with_edits(Inspector::open(bytes.clone()).unwrap(), flags, &[]);
    let renamed = reopened(&edit("--rename y=z --order-inputs b,a").unwrap());
    assert_eq!(renamed.latest().state().model.metadata[0].data.read().unwrap(), plan);
    assert!(edit("--port-type a=float32").err().unwrap().contains("Vela"));
    assert!(edit("--option s.fused_activation_function=RELU").err().unwrap().contains("Vela"));
    let fused = Inspector::open(bytes.clone()).unwrap().optimize(&Default::default()).unwrap();
    assert!(fused.steps.is_empty() && fused.blocked[0].reason.contains("memory plan"));
}

#[test]
fn onert_gets_a_copy_of_an_output_that_is_read_on() {
    let mut model =
        crate::assemble::typed_model("in x: f32[2]; a = NEG(x); b = ABS(a); y = NEG(b); out y").unwrap();
    model.format = Format::Circle;
    let edited = reopened(&with_edits(written(&model), "--add-output a", &[]).unwrap());
    assert_eq!(outline(&edited), "f32 | NEG RESHAPE ABS NEG | f32 f32");
    assert_eq!(outputs(&edited, &[&[3.0, -4.0]]), [[-3.0, -4.0], [-3.0, 4.0]]);
}

#[test]
fn the_saved_format_decides_how_an_edit_is_made() {
    let mut model =
        edited("in x: f32[2]; a = NEG(x); b = ABS(a); y = NEG(b); out y", "--add-output a").unwrap();
    assert_eq!(outline(&reopened(&model)), "f32 | NEG ABS NEG | f32 f32");
    model.configure(&crate::Settings { target: Some(Format::Circle), ..Default::default() }).unwrap();
    assert_eq!(outline(&reopened(&model)), "f32 | NEG RESHAPE ABS NEG | f32 f32");
}
