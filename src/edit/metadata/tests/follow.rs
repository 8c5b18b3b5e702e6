use super::*;
use crate::edit::cut::Cut;
use crate::edit::metadata::classes::describe_detections;
use crate::edit::metadata::document::set_record;
use crate::format::record_mut;
use crate::graph::Tensor;
use crate::schema::Value;

fn texts(texts: &[&str]) -> Value {
    Value::Texts(texts.iter().map(|&text| text.into()).collect())
}

/// With labels on `y`, names for the axes of `x`, and a group that holds `z` alone.
fn classifier() -> Inspector {
    let model = after(&opened(PICTURE), "--metadata name=net --normalization x=128/64 --labels y=a.txt");
    described(&model, |document| {
        let (mut group, mut size) = (table("TensorGroup"), table("ImageSize"));
        group.set("tensor_names", texts(&["z"]));
        document.subgraph.set("output_tensor_groups", Value::Records(vec![group]));
        let input = &mut document.entries[0][0];
        input.set("dimension_names", texts(&["n", "h", "w", "c"]));
        ["width", "height"].into_iter().for_each(|side| size.set(side, 8i64));
        let properties = record_mut(input, "content").and_then(|own| record_mut(own, "content_properties"));
        set_record(properties.unwrap(), "default_size", size);
    })
}

fn groups(model: &Inspector) -> Json {
    metadata(model)["subgraph_metadata"][0]["output_tensor_groups"].clone()
}

/// The mean, the deviation, and the least and greatest value.
fn numbers(model: &Inspector) -> Json {
    let input = &entries(model, "input")[0];
    let (options, stats) = (&input["process_units"][0]["options"], &input["stats"]);
    json!([options["mean"], options["std"], stats["min"], stats["max"]])
}

#[test]
fn entries_groups_and_files_go_with_their_ports() {
    let model = classifier();
    let swapped = after(&model, "--rename z=y --rename y=z --order-outputs z,y");
    assert_eq!(names(entries(&swapped, "output")), ["y", "z"]);
    assert_eq!(entries(&swapped, "output")[1]["associated_files"][0]["name"], "a.txt");
    assert_eq!(groups(&swapped), json!([{"tensor_names": ["y"]}]));

    let fewer = after(&model, "--remove-output y");
    assert_eq!((names(entries(&fewer, "output")), files(&fewer).len()), (vec!["z".into()], 0));
    assert_eq!(entries(&after(&fewer, "--add-output y"), "output")[1], json!({"name": "y"}));
    let fewer = after(&model, "--remove-output z");
    assert_eq!((groups(&fewer), files(&fewer).len()), (Json::Null, 1));
}

#[test]
fn an_edit_that_changes_no_port_leaves_the_bytes() {
    let model = classifier();
    assert!(saved(&after(&model, "--rename x=x --order-outputs y,z --port-type x=float32")) == saved(&model));
}

#[test]
fn a_detector_keeps_the_names_that_loaders_need() {
    let model = opened(super::labels::DETECTOR);
    let old = described(&model, |document| {
        describe_detections(&graph(&model), &mut document.entries[1]);
        document.entries[1].iter_mut().for_each(|entry| set_text(entry, "name", "other"));
    });
    let model = after(&old, "--order-outputs r,p,n,q --rename p=boxes");
    assert_eq!(names(entries(&model, "output")), ["score", "location", "number of detections", "category"]);
}

#[test]
fn a_caller_is_asked_for_what_the_graph_does_not_do() {
    let model = classifier();
    assert_eq!(numbers(&model), json!([[128.0], [64.0], [-2.0], [1.984375]]));
    let folded = |scaling: &str| numbers(&after(&model, &format!("--fold-normalization x={scaling}")));
    assert_eq!(folded("128/64"), json!([[0.0], [1.0], [0.0], [255.0]]));
    // ((p - 96) / 32 - 1) / 2 is (p - 128) / 64.
    assert_eq!(folded("1/2"), json!([[96.0], [32.0], [-3.0], [4.96875]]));
    assert_eq!(folded("0,1,2/1")[0], json!([128.0, 64.0, 0.0]));
}

#[test]
fn raw_bytes_and_a_fold_go_in_either_order() {
    let (bytes, fold) = ("--port-type x=uint8@1,0", "--fold-normalization x=128/64");
    for opened in [classifier(), after(&classifier(), "--port-type x=uint8")] {
        let at_once = |flags: String| after(&opened, &flags);
        let ways = [at_once(format!("{bytes} {fold}")), at_once(format!("{fold} {bytes}"))];
        for model in ways.iter().chain([&after(&after(&opened, bytes), fold)]) {
            assert_eq!(numbers(model), json!([[0.0], [1.0], [0.0], [255.0]]));
        }
    }
    let back = numbers(&after(&classifier(), &format!("{bytes} --port-type x=float32")));
    assert_eq!([&back[0], &back[1]], [&json!([128.0]), &json!([64.0])]);
}

#[test]
fn a_loader_feeds_the_same_values_to_another_type() {
    let needs_scale = |model: Inspector| model.ports_for_edit()[0].inputs[0].needs_scale;
    assert!(needs_scale(opened(PICTURE)) && !needs_scale(classifier()));
    let bytes = after(&classifier(), "--port-type x=uint8");
    let input = graph(&bytes).tensor(graph(&bytes).inputs()[0]).clone();
    assert_eq!(input.quantization.unwrap().uniform(), Some((1.0 / 64.0, 128)));
    assert_eq!(numbers(&bytes), json!([[128.0], [64.0], [0.0], [255.0]]));
    assert_eq!(numbers(&after(&bytes, "--port-type x=int8")), json!([[128.0], [64.0], [-128.0], [127.0]]));
    assert_eq!(numbers(&after(&bytes, "--port-type x=float32")), numbers(&classifier()));
    let folded = after(&classifier(), "--port-type x=uint8 --fold-normalization x=128/64");
    assert_eq!(outputs(&folded, &[&[192.0]])[0], [1.0; 3]);

    // Loaders never applied this to the bytes, but would to floats.
    let misstated = after(&bytes, "--normalization x=0/1");
    assert_eq!(numbers(&after(&misstated, "--port-type x=float32"))[1], json!([64.0]));
    assert_eq!(numbers(&after(&misstated, "--fold-normalization x=128/64"))[0], json!([0.0]));
    assert_eq!(numbers(&after(&bytes, "--normalization x=0/1 --port-type x=float32"))[1], json!([1.0]));

    let inner = opened("in x: f32[1,8,8,3]; q: u8[1,8,8,3]@0.5,0 = QUANTIZE(x); y = DEQUANTIZE(q); out y");
    let refusal = with_edits(inner, "--normalization x=0/255 --port-type x=uint8", &[]).err().unwrap();
    assert!(refusal.contains("would get wrong values"), "{refusal}");
}

#[test]
fn axes_and_sizes_follow() {
    let convolution = "in x: f32[1,8,8,3]; const w: f32[3,1,1,3] = random; const b: f32[3] = 0
        y = CONV_2D(x, w, b); out y";
    let model = described(&opened(convolution), |document| {
        document.entries[0][0] =
            Document::of(&model_of(&classifier())).unwrap().unwrap().entries[0][0].clone();
    });
    let input = |flags| entries(&after(&model, flags), "input")[0].clone();
    assert_eq!(input("--channels x=first")["dimension_names"], json!(["n", "c", "h", "w"]));
    let size = &input("--resize x=1x6x10x3")["content"]["content_properties"]["default_size"];
    assert_eq!(*size, json!({"height": 6, "width": 10}));
}

#[test]
fn a_cut_keeps_what_still_applies() {
    let model = classifier();
    let id = |name: &str| graph(&model).tensors().find(|(_, own)| own.name == name).unwrap().0.0;
    let part = |from: Vec<u32>, to: Vec<u32>| {
        from_parts(model.latest().write_part(&Cut { subgraph: 0, from, to }).unwrap())
    };
    let head = part(vec![], vec![id("y")]);
    assert_eq!((numbers(&head), files(&head)), (numbers(&model), files(&model)));
    let tail = part(vec![id("y")], vec![id("z")]);
    assert_eq!((entries(&tail, "input"), files(&tail).len()), (json!([{"name": "y"}]), 0));
    assert_eq!((&metadata(&tail)["name"], groups(&tail)), (&json!("net"), groups(&model)));
}

#[test]
fn a_cut_of_another_subgraph_keeps_only_what_is_said_of_the_whole_model() {
    let mut model = model_of(&opened(PICTURE));
    model.subgraphs.push(model.subgraphs[0].clone());
    let twice = from_parts(crate::format::write(&model, None, model.format).unwrap());
    let model = after(&twice, "--metadata author=Me --labels y=a.txt");
    let cut = Cut { subgraph: 1, from: vec![], to: vec![] };
    let part = from_parts(model.latest().write_part(&cut).unwrap());
    assert_eq!(metadata(&part), json!({"author": "Me", "min_parser_version": "1.0.0"}));
    assert!(files(&part).is_empty());
    assert!(model.latest().part(&cut).unwrap().warnings.concat().contains("\"a.txt\" is dropped"));
}

#[test]
fn an_output_is_not_made_more_dynamic_than_the_input() {
    let new = opened("in x: f32[?,4]; y = LOGISTIC(x); out y");
    let mut model = model_of(&new);
    let old = &mut model.subgraphs[0];
    for id in [old.inputs()[0], old.outputs()[0]] {
        old.replace_tensor(id, Tensor { has_rank: false, ..old.tensor(id).clone() });
    }
    let graph = graph(&after(&written(&new, &model), "--port-type y=uint8"));
    let output = graph.tensor(graph.outputs()[0]);
    assert_eq!((output.has_rank, &output.shape_signature[..]), (false, &[-1, 4][..]));
}
