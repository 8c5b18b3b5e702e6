use super::report::DiffStatus;
use super::*;
use crate::assemble::typed_model;
use crate::graph::{Graph, Model, Node, Port, Signature, Tensor};
use crate::infer::Assumptions;

fn compare(a: &Model, b: &Model) -> Vec<Difference> {
    let facts = [a, b].map(|model| crate::ops::infer(model, Assumptions::default()));
    diff([(a, &facts[0]), (b, &facts[1])].map(|(model, facts)| ComparedModel {
        model,
        facts,
        attachments: &[],
    }))
    .unwrap()
    .differences
}

/// B is shuffled in several ways, so no answer can rest on names or on order. Operators go by their names in A.
#[track_caller]
fn check(a: &str, b: &str, expected: &[&str]) {
    let [a, b] = [a, b].map(|text| typed_model(text).unwrap());
    for seed in 0..6 {
        let line = |found: &Difference| {
            let name = found.a.as_ref().map_or("", |place| &place.name);
            let changes: Vec<_> = found.changes.iter().map(|change| &change.of[..]).collect();
            let words = format!("{:?} {} {name} {}", found.status, found.title(), changes.join(", "));
            words.split_whitespace().collect::<Vec<_>>().join(" ")
        };
        let mut lines: Vec<_> = compare(&a, &shuffled(&b, seed)).iter().map(line).collect();
        let mut expected = expected.to_vec();
        lines.sort();
        expected.sort();
        assert_eq!(lines, expected, "seed {seed}");
    }
}

/// With new names, its tensors in another order, and its operators in another order that respects the edges.
fn shuffled(model: &Model, seed: u64) -> Model {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut shuffle = |graph: &Graph| {
        let mut old: Vec<_> = graph.tensors().map(|(id, _)| id).collect();
        random.shuffle(&mut old);
        let new = |id: &TensorId| TensorId(old.iter().position(|other| other == id).unwrap() as u32);
        let (mut waiting, mut nodes) = (graph.order(), Vec::new());
        while !waiting.is_empty() {
            random.shuffle(&mut waiting);
            let is_late = |id| graph.producer(id).is_some_and(|producer| waiting.contains(&producer));
            let ready = waiting.iter().position(|&id| !graph.node(id).reads().any(is_late)).unwrap();
            let node = graph.node(waiting.swap_remove(ready));
            let inputs = node.inputs.iter().map(|id| id.as_ref().map(new)).collect();
            nodes.push(Node { inputs, outputs: node.outputs.iter().map(new).collect(), ..node.clone() });
        }
        let renamed = |id: &TensorId| Tensor {
            name: format!("#{}", new(id).0)[..].into(),
            ..graph.tensor(*id).clone()
        };
        let [inputs, outputs] = [graph.inputs(), graph.outputs()].map(|ids| ids.iter().map(new).collect());
        Graph::new(Default::default(), old.iter().map(renamed).collect(), nodes, inputs, outputs)
    };
    Model::new(model.format, model.subgraphs.iter().map(&mut shuffle).collect(), Vec::new())
}

const BRANCHES: &str = "
    in x: f32[1,8,8,4]
    const u: f32[4,1,1,4] = random; const v: f32[4,1,1,4] = random; const bias: f32[4] = random
    left = CONV_2D(x, u, bias); right = CONV_2D(x, v, bias); twin = CONV_2D(x, v, bias)
    l = RELU(left); r = RELU(right); t = RELU(twin)
    unused = NEG(r); idle = NEG(t)
    gap = SUB(r, t)
    y = CONCATENATION(l, gap) axis=3
    out y";

#[test]
fn names_and_order_are_no_difference() {
    check(BRANCHES, BRANCHES, &[]);
    let sized_by_data = "in x: f32[?]; a = ABS(x); y, at = UNIQUE(a); z = NEG(y); out z";
    check(sized_by_data, sized_by_data, &[]);
}

#[test]
fn a_fusion_is_one_change_even_among_twins() {
    let fused = BRANCHES.replace("twin = CONV_2D(x, v, bias)", "t = CONV_2D(x, v, bias) act=RELU");
    let fused = fused.replace("; t = RELU(twin)", "");
    check(BRANCHES, &fused, &["Removed RELU t", "Changed CONV_2D twin fused_activation_function"]);
}

#[test]
fn swapped_operands_are_rewired() {
    let swapped = BRANCHES.replace("CONCATENATION(l, gap)", "CONCATENATION(gap, l)");
    let found = compare(&typed_model(BRANCHES).unwrap(), &typed_model(&swapped).unwrap());
    assert_eq!(found.len(), 1);
    let change = &found[0].changes[0];
    assert_eq!(
        (change.aspect, &change.a[..], &change.b[..]),
        (DiffAspect::Operand, "RELU \"l\"", "SUB \"gap\"")
    );
}

#[test]
fn a_removed_operator_does_not_hide_a_new_source() {
    let model = |rest| format!("in x: f32[4]; a = ABS(x); b = EXP(a); {rest}; out y, b");
    check(&model("c = NEG(a); y = TANH(c)"), &model("y = TANH(a)"), &["Removed NEG c"]);
    check(
        &model("c = NEG(a); y = TANH(c)"),
        &model("y = TANH(b)"),
        &["Removed NEG c", "Changed TANH y input"],
    );
}

#[test]
fn one_block_of_many_equal_ones_is_found() {
    let chain = |odd: usize| {
        let block = |n| {
            let last = if n == odd { "LOGISTIC" } else { "TANH" };
            format!("a{n} = ADD(x{n}, mask); b{n} = {last}(a{n}); x{} = MUL(b{n}, x{n})\n", n + 1)
        };
        format!("in x0: f32[4]; in mask: f32[4]\n{}out x40", (0..40).map(block).collect::<String>())
    };
    check(&chain(99), &chain(17), &["Removed TANH b17", "Added LOGISTIC"]);
}

#[test]
fn another_input_size_keeps_every_pair() {
    let model = |size| format!("in x: f32[{size}]; a = ABS(x); b = ABS(x); y = SUB(a, b); out y");
    let operators =
        ["Changed ABS a output shape", "Changed ABS b output shape", "Changed SUB y output shape"];
    check(
        &model(4),
        &model(6),
        &[&operators[..], &["Changed Input x shape", "Changed Output y shape"]].concat(),
    );
}

#[test]
fn quantized_weights_are_compared_as_real_numbers() {
    let float = "in x: f32[1,12]; const w: f32[1,12] = 0.5 -1.125; y = FULLY_CONNECTED(x, w, _); out y";
    let quantized = |values| {
        format!(
            "in x: f32[1,12]; const w: i8[1,12]@0.5,0 = {values}; q: i8[1,12]@0.1,0 = QUANTIZE(x)
             p: i8[1,1]@0.1,0 = FULLY_CONNECTED(q, w, _); y: f32[1,1] = DEQUANTIZE(p); out y"
        )
    };
    // -2 stands for -1, which is within half a step of -1.125. -3 is not.
    for (values, aspect, gap) in [("1 -2", DiffAspect::Rounding, 0.125), ("1 -3", DiffAspect::Values, 0.375)]
    {
        let found = compare(&typed_model(float).unwrap(), &typed_model(&quantized(values)).unwrap());
        let titles: Vec<_> = found.iter().map(|found| (found.status, found.title())).collect();
        let added = [(DiffStatus::Added, "QUANTIZE"), (DiffStatus::Added, "DEQUANTIZE")];
        assert_eq!(titles, [&added[..], &[(DiffStatus::Changed, "FULLY_CONNECTED")]].concat());
        let change = found[2].changes.iter().find(|change| change.aspect == aspect).unwrap();
        let distance = change.distance.unwrap();
        assert_eq!((distance.values, distance.differing, distance.largest_difference), (12, 6, gap));
    }
}

#[test]
fn sharing_a_dequantized_constant_only_removes_an_operator() {
    let model = |rest| {
        format!(
            "in x: f32[4]; const h: f16[4] = 1; const g: f16[4] = 1; c: f32[4] = DEQUANTIZE(h); a = ADD(x, c); {rest}; out y"
        )
    };
    let [a, b] = ["d: f32[4] = DEQUANTIZE(g); y = MUL(a, d)", "y = MUL(a, c)"]
        .map(|rest| typed_model(&model(rest)).unwrap());
    let headings: Vec<_> = compare(&a, &b).into_iter().map(|found| found.heading).collect();
    assert_eq!(headings, ["DEQUANTIZE removed"]);
}

#[test]
fn one_weight_past_the_first_piece_counts() {
    let model = |last: f32| {
        let mut model = typed_model("in x: f32[1]; const w: f32[70000] = 1; y = ADD(x, w); out y").unwrap();
        let values = [vec![1.0; 69_999], vec![last]].concat();
        model.subgraphs[0].replace_tensor(TensorId(1), Tensor::from_f32("w", &[70_000], &values));
        model
    };
    let note = |last| compare(&model(1.0), &model(last))[0].changes[0].note.clone().unwrap();
    assert_eq!(note(2.0), "1 of 70000 values differ by up to 1, 50% of the largest");
    assert_eq!(note(f32::NAN), "1 of 70000 values differ; 1 infinite or NaN on one side");
}

#[test]
fn subgraphs_are_paired_by_their_callers() {
    let main = |then, other| {
        format!(
            "in flag: bool[1]; in x: f32[2]; y = IF(flag, x) then_subgraph_index={then} else_subgraph_index={other}; out y\n"
        )
    };
    let branch = |op| format!("graph {op}\nin a: f32[2]; b = {op}(a); out b\n");
    let a = main(1, 2) + &branch("ABS") + &branch("NEG");
    check(&a, &(main(2, 1) + &branch("NEG") + &branch("ABS")), &[]);
    check(&a, &(main(2, 1) + &branch("EXP") + &branch("ABS")), &["Removed NEG b", "Added EXP"]);
}

#[test]
fn outputs_that_swap_or_go_are_reported() {
    let model = |outputs| format!("in x: f32[4]; a = ABS(x); b = NEG(x); {outputs}");
    check(&model("out a, b"), &model("out b, a"), &["Changed Output a source", "Changed Output b source"]);
    check(&model("out a, b"), &model("out a"), &["Removed Output b"]);
}

#[test]
fn a_read_that_moves_past_a_write_is_reported() {
    let model = |first, second| {
        typed_model(&format!("in x: f32[4]; h: resource[] = VAR_HANDLE(); {first}; {second}; out y")).unwrap()
    };
    let (write, read) = ("ASSIGN_VARIABLE(h, x)", "y: f32[4] = READ_VARIABLE(h)");
    let found = compare(&model(write, read), &model(read, write));
    let changes: Vec<_> = found.iter().map(|found| (found.title(), found.changes[0].aspect)).collect();
    assert_eq!(changes, [("READ_VARIABLE", DiffAspect::Order)]);
}

#[test]
fn a_state_that_two_operators_share_differs_from_one_each() {
    let rnns = |second: &str| {
        format!(
            "in x: f32[1,2]; const w: f32[2,2] = 1; const b: f32[2] = 0; var s: f32[1,2]; var t: f32[1,2]
             h = RNN(x, w, w, b, s); y = RNN(h, w, w, b, {second}); out y"
        )
    };
    check(&rnns("s"), &rnns("s"), &[]);
    for (a, b) in [("s", "t"), ("t", "s")] {
        check(&rnns(a), &rnns(b), &["Changed RNN y state variable"]);
    }
}

#[test]
fn every_signature_counts_and_may_name_an_inner_tensor() {
    let signed = |second: [u32; 3]| {
        let model =
            typed_model("in a: f32[1]; in b: f32[1]; d = SUB(a, b); n = NEG(d); y = ABS(n); out y").unwrap();
        let signature = |key: &str, [a, b, out]: [u32; 3]| {
            let port = |name: &str, id| Port { name: name.into(), tensor: TensorId(id) };
            Signature {
                key: key.into(),
                subgraph: 0,
                inputs: vec![port("a", a), port("b", b)],
                outputs: vec![port("y", out)],
            }
        };
        Model::new(model.format, model.subgraphs, vec![signature("one", [0, 1, 4]), signature("two", second)])
    };
    let renamings = |second| {
        let changes =
            compare(&signed([0, 1, 2]), &signed(second)).into_iter().flat_map(|found| found.changes);
        changes.map(|change| format!("{} → {}", change.a, change.b)).collect::<Vec<_>>()
    };
    assert_eq!(renamings([0, 1, 2]), [""; 0]);
    assert_eq!(renamings([0, 1, 3]), ["y of two → none", "none → y of two"]);
    assert_eq!(renamings([1, 0, 2])[0], "a of one, a of two → a of one, b of two");
}

#[test]
fn long_integers_are_spelled_exactly() {
    let adding = |last: u8| {
        let mut model = typed_model("in x: i64[1]; const k: i64[1] = 1; y = ADD(x, k); out y").unwrap();
        let data = Some(vec![last, 0, 0, 0, 0, 0, 0, 16].into());
        let constant = Tensor { data, ..model.subgraphs[0].tensor(TensorId(1)).clone() };
        model.subgraphs[0].replace_tensor(TensorId(1), constant);
        model
    };
    let change = &compare(&adding(1), &adding(3))[0].changes[0];
    assert_eq!([&change.a, &change.b], [1, 3].map(|low| format!("[{}]", (1i64 << 60) + low)).each_ref());
}

#[test]
fn blockwise_weights_are_measured() {
    use crate::graph::Quantization;
    let text = |weights| {
        format!(
            "in x: f32[1,4]; const w: {weights}; const s: f32[2,2] = 0; y = FULLY_CONNECTED(x, w, _); out y"
        )
    };
    let blockwise = |scales: [f32; 4]| {
        let mut model = typed_model(&text("i8[2,4] = 1 2 3 4 5 6 7 8")).unwrap();
        let mut details = crate::exec::tests::record("BlockwiseQuantization", Vec::new());
        [("scales", 2), ("zero_points", -1), ("block_size", 2)]
            .into_iter()
            .for_each(|(field, value)| details.set(field, value));
        let quantization = Some(Quantization { details: Some(details), ..Quantization::default() }.into());
        let graph = &mut model.subgraphs[0];
        graph.replace_tensor(TensorId(1), Tensor { quantization, ..graph.tensor(TensorId(1)).clone() });
        graph.replace_tensor(TensorId(2), Tensor::from_f32("s", &[2, 2], &scales));
        model
    };
    let measured = |a: &Model, b: &Model| {
        let change = compare(a, b).remove(0).changes.pop().unwrap();
        let distance = change.distance.unwrap();
        (change.aspect, distance.differing, distance.largest_difference)
    };
    let a = blockwise([1.0, 2.0, 1.0, 0.5]);
    // The last block goes from 3.5 and 4 to 14 and 16.
    assert_eq!(measured(&a, &blockwise([1.0, 2.0, 1.0, 2.0])), (DiffAspect::Values, 2, 12.0));
    // Half a step is 1 in the second block, and 0.25 in the last.
    let float = |values| typed_model(&text(values)).unwrap();
    assert_eq!(measured(&float("f32[2,4] = 1 2 6.75 8 5 6 3.5 4"), &a), (DiffAspect::Rounding, 1, 0.75));
    assert_eq!(measured(&float("f32[2,4] = 1 2 6 8 5 6 3.5 4.75"), &a), (DiffAspect::Values, 1, 0.75));
}

#[test]
fn changed_metadata_is_shown_decoded() {
    let holding = |version: &str, notes: &str, blob: u8| {
        // In metadata_schema.fbs, ModelMetadata's first field is its name, and the third its version.
        let mut builder = flatbuffers::FlatBufferBuilder::new();
        let [name, version] = ["net", version].map(|text| builder.create_string(text));
        let start = builder.start_table();
        builder.push_slot_always(4, name);
        builder.push_slot_always(8, version);
        let root = builder.end_table(start);
        builder.finish(root, Some("M001"));
        let entries =
            [("TFLITE_METADATA", builder.finished_data()), ("notes", notes.as_bytes()), ("blob", &[blob])];
        let metadata = entries
            .map(|(name, bytes)| crate::graph::Metadata { name: name.into(), data: bytes.to_vec().into() });
        Model {
            metadata: metadata.into(),
            description: "a net".into(),
            ..typed_model("in x: f32[1]; out x").unwrap()
        }
    };
    let found = compare(&holding("v1", "one\ntwo", 1), &holding("v2", "one\n2", 2));
    let lines: Vec<_> =
        found[0].changes.iter().map(|change| format!("{}: {} → {}", change.of, change.a, change.b)).collect();
    assert_eq!(lines[..2], ["TFLITE_METADATA.version: v1 → v2", "notes line 2: two → 2"]);
    assert!(lines.len() == 3 && lines[2].starts_with("blob: 1 bytes, hash"), "{lines:?}");
}
