use super::*;
use crate::exec::Interpreter;
use crate::schema::Format;

fn state(text: &str) -> State {
    let model = crate::assemble::typed_model(text).unwrap();
    State { facts: crate::ops::infer(&model, Assumptions::default()), model }
}

/// Runs the copy's file as LiteRT.js would, and gives the original's outputs.
fn through_copy(state: &State, subgraph: usize, inputs: &[Array]) -> Vec<Array> {
    let wrapped = Wrapped::of(state, subgraph, inputs).unwrap();
    let mut file = Vec::new();
    let written = crate::format::write(&wrapped.model, None, Format::Tflite).unwrap();
    written.parts.iter().for_each(|part| part.write_to(&mut file).unwrap());
    let copy = crate::format::read(&file.into()).unwrap();
    let graph = &copy.subgraphs[0];
    for tensor in graph.inputs().iter().chain(graph.outputs()).map(|&id| graph.tensor(id)) {
        assert!(matches!(tensor.dtype, DType::F32 | DType::I32), "{}", tensor.dtype);
        assert!(!tensor.shape_signature.contains(&-1) && !tensor.shape.contains(&0));
    }
    assert!(graph.outputs().iter().all(|&id| graph.producer(id).is_some() && graph.readers(id).is_empty()));
    let run = Interpreter::new(copy.subgraphs).begin(0, wrapped.inputs.clone()).unwrap();
    let results: Vec<_> = run.finish().unwrap().iter().map(|array| array.bytes().to_vec()).collect();
    wrapped.unwrap_outputs(&results).into_iter().map(Result::unwrap).collect()
}

fn array(dtype: DType, shape: &[usize], numbers: &[f64]) -> Array {
    Array::from_numbers(dtype, shape, numbers.to_vec()).unwrap()
}

#[test]
fn values_of_every_type_come_through_unchanged() {
    let ends = [-1e18, -32768.0, -129.0, -1.5, 0.0, 1.0, 127.0, 32766.0, 1e18];
    for declared in [
        "f32[9]",
        "f16[9]",
        "f64[9]",
        "bool[9]",
        "i8[9]",
        "i8[9]@0.003,-7",
        "u8[9]@0.1,200",
        "i16[9]@0.0007,0",
        "i16[9]@0.5,3",
        "i32[9]",
        "u32[9]",
        "i64[9]",
    ] {
        let state = state(&format!("in x: {declared}; out x, x"));
        let input = array(state.model.subgraphs[0].tensor(TensorId(0)).dtype, &[9], &ends);
        assert_eq!(
            through_copy(&state, 0, std::slice::from_ref(&input)),
            [input.clone(), input],
            "{declared}"
        );
    }
}

#[test]
fn sizes_come_from_the_inputs_or_from_the_run() {
    let state = state("in x: f32[?]; in none: f32[?]; g = GREATER(x, 0.0); at = WHERE(g); out at, g, none");
    let inputs = [array(DType::F32, &[3], &[1.0, -1.0, 2.0]), array(DType::F32, &[0], &[])];
    let expected = [
        array(DType::I64, &[2, 1], &[0.0, 2.0]),
        array(DType::Bool, &[3], &[1.0, 0.0, 1.0]),
        inputs[1].clone(),
    ];
    assert_eq!(through_copy(&state, 0, &inputs), expected);
}

#[test]
fn the_chosen_subgraph_comes_first_with_those_that_it_calls() {
    let state = state(
        "in x: f32[1]; y: f32[1] = CUSTOM:Other(x); out y
        graph negate; in a: f32[1]; b = NEG(a); out b
        graph chosen; in c: bool[1]; in x: f32[1]; y: f32[1] = IF(c, x) then_subgraph_index=1 else_subgraph_index=1; out y",
    );
    let inputs = [array(DType::Bool, &[1], &[1.0]), array(DType::F32, &[1], &[3.0])];
    let wrapped = Wrapped::of(&state, 2, &inputs).unwrap();
    assert_eq!(wrapped.subgraphs, [2, 1]);
    assert_eq!(wrapped.model.subgraphs[0].node(NodeId(0)).callees(), [("then", 1), ("else", 1)]);
}
