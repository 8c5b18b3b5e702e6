//! Order, liveness, state, calls and limits, whatever the kernels.

use crate::assemble::typed_model;
use crate::exec::{Budget, Interpreter};
use crate::graph::{Graph, Model, Node, Port, Signature, TensorId};
use crate::schema::DType;
use crate::tensor::{Array, Evaluated};

fn graphs(model: &str) -> Vec<Graph> {
    typed_model(model).unwrap().subgraphs
}

fn limited(graphs: Vec<Graph>, budget: Budget) -> Interpreter {
    let interpreter = Interpreter::new(graphs);
    interpreter.limit_to(budget);
    interpreter
}

fn floats(values: &[f32]) -> Array {
    Array::new(DType::F32, &[values.len()], values.to_vec()).unwrap()
}

fn ints(values: &[i32]) -> Array {
    Array::new(DType::I32, &[values.len()], values.to_vec()).unwrap()
}

fn run(interpreter: &Interpreter, inputs: &[Array]) -> Evaluated<Vec<f64>> {
    let outputs = interpreter.begin(0, inputs.to_vec())?.finish()?;
    Ok(outputs.iter().flat_map(|output| output.numbers().unwrap()).collect())
}

fn error(interpreter: &Interpreter, inputs: &[Array]) -> String {
    run(interpreter, inputs).unwrap_err().to_string()
}

fn id(graph: &Graph, name: &str) -> TensorId {
    graph.tensors().find(|(_, tensor)| tensor.name.to_str() == name).unwrap().0
}

/// An array copies its elements before a change only if something else holds them.
fn is_held_elsewhere(array: &mut Array) -> bool {
    array.bytes().as_ptr() != array.bytes_mut().as_ptr()
}

/// A loop of `rounds` over a counter and `x`, whose body makes `y` of `x`.
fn looped(rounds: &str, body: &str) -> String {
    format!(
        "in x: f32[?]; n, y = WHILE(0, x) cond_subgraph_index=1 body_subgraph_index=2; out y
        graph cond; in i: i32[]; in x: f32[?]; go = LESS(i, {rounds}); out go
        graph body; in i: i32[]; in x: f32[?]; next = ADD(i, 1); {body}; out next, y"
    )
}

#[test]
fn a_tensor_is_freed_after_its_last_reader() {
    let graph =
        graphs("in x: f32[1]; in idle: f32[1]; a = NEG(x); b = ADD(a, x); c = NEG(b); out c").remove(0);
    let held_after = |steps: usize| {
        let mut inputs = [floats(&[1.0]), floats(&[2.0])];
        let mut run = Interpreter::new(vec![graph.clone()]).begin(0, inputs.to_vec()).unwrap();
        for _ in 0..steps {
            run.step().unwrap();
        }
        (
            inputs.each_mut().map(is_held_elsewhere),
            ["a", "b", "c"].map(|name| run.value(id(&graph, name)).is_ok()),
        )
    };
    assert_eq!(held_after(0), ([true, true], [false, false, false]));
    assert_eq!(held_after(2), ([true, false], [true, true, false]));
    assert_eq!(held_after(3), ([false, false], [false, true, true]));
    assert_eq!(held_after(4), ([false, false], [false, false, true]));
}

#[test]
fn a_loop_holds_neither_its_old_state_nor_what_its_body_is_done_with() {
    let model = graphs(&looped("20", "a = NEG(x); b = NEG(a); c = NEG(b); y = NEG(c)"));
    let within =
        |kilobytes: u64| limited(model.clone(), Budget { bytes: kilobytes << 10, ..Budget::GENEROUS });
    // Each tensor takes 4 KB. The caller holds one, and the body one operand and one result.
    let mut input = [floats(&[1.0; 1024])];
    let interpreter = within(13);
    for _ in 0..2 {
        assert_eq!(run(&interpreter, &input), Ok(vec![1.0; 1024]));
    }
    assert!(!is_held_elsewhere(&mut input[0]));
    assert!(
        error(&within(11), &input).ends_with("the tensors would take more than 11 KB, which is the limit")
    );
}

#[test]
fn a_stop_in_a_subgraph_names_both_operators_and_keeps_the_rest() {
    let model = graphs(
        "in x: f32[1]; a = NEG(x); y: f32[1] = CALL(a) subgraph=1; out y
        graph outer; in p: f32[1]; q: f32[1] = CALL(p) subgraph=2; out q
        graph inner; in r: f32[1]; s: f32[1] = CUSTOM:Mine(r); out s",
    );
    let mut run = Interpreter::new(model.clone()).begin(0, vec![floats(&[2.0])]).unwrap();
    run.step().unwrap();
    for _ in 0..2 {
        assert_eq!(
            run.step().unwrap_err().describe(&model[0]),
            r#"CALL "y" cannot run: at Mine "s" in subgraph 2, the interpreter has no Mine."#
        );
        assert_eq!(run.value(id(&model[0], "a")), Ok(floats(&[-2.0])));
    }
}

#[test]
fn what_never_ends_is_stopped() {
    let tiny = |model: &str| limited(graphs(model), Budget::TINY);
    let input = [floats(&[1.0])];
    assert_eq!(run(&tiny(&looped("20", "y = ADD(x, 1.0)")), &input), Ok(vec![21.0]));
    assert_eq!(
        error(&tiny(&looped("21", "y = ADD(x, 1.0)")), &input),
        "the loop has not ended after 20 rounds, which is the limit"
    );
    let doubling = tiny(&looped("20", "y = CONCATENATION(x, x)"));
    assert!(error(&doubling, &input).contains("it takes more than 200000 operations, which is the limit"));
    assert_eq!(
        error(&tiny("in x: f32[1]; y: f32[1] = CALL(x) subgraph=0; out y"), &input),
        r#"at CALL "y" in subgraph 0, subgraphs call each other too deeply"#
    );
    assert!(
        error(&tiny("var v: f32[4096,4096]; y = NEG(v); out y"), &[]).starts_with("the tensors would take")
    );
}

#[test]
fn a_plan_serves_only_the_operands_that_it_was_made_for() {
    let sums = Interpreter::new(graphs("in x: f32[300]; in ids: i32[300]; y = SEGMENT_SUM(x, ids); out y"));
    for last in [0, 1, 0] {
        let ids = ints(&[vec![0; 299], vec![last]].concat());
        assert_eq!(run(&sums, &[floats(&[1.0; 300]), ids]).unwrap().len(), last as usize + 1);
    }
    let range = Interpreter::new(graphs("in end: f32[]; y = RANGE(0.0, end, 1.0); out y"));
    let up_to = |end| run(&range, &[floats(&[end]).reshaped(&[]).unwrap()]).ok().map(|values| values.len());
    assert_eq!([2.0, f32::NAN, f32::NAN, 3.0].map(up_to), [Some(2), None, None, Some(3)]);

    let twice =
        "a = CALL([1.0]) subgraph=1; b = CALL([2.0,3.0]) subgraph=1; c = CALL([4]) subgraph=1; out a, b, c
        graph twice; in x: f32[?]; y = ADD(x, x); out y";
    assert_eq!(run(&Interpreter::new(graphs(twice)), &[]), Ok(vec![2.0, 4.0, 6.0, 8.0]));
}

#[test]
fn an_unpacked_constant_may_decide_a_shape() {
    let model = graphs("const half: f16[] = 3; end = DEQUANTIZE(half); y = RANGE(0.0, end, 1.0); out y");
    assert_eq!(run(&Interpreter::new(model), &[]), Ok(vec![0.0, 1.0, 2.0]));
}

#[test]
fn only_an_int8_variable_starts_at_its_zero_point() {
    let model =
        graphs("var a: i8[1]@1,-5; var b: u8[1]@1,128; var c: i16[1]@1,7; var d: f32[1]; out a, b, c, d");
    assert_eq!(run(&Interpreter::new(model), &[]), Ok(vec![-5.0, 0.0, 0.0, 0.0]));
}

#[test]
fn state_lasts_until_a_reset() {
    let interpreter = Interpreter::new(graphs(
        "CALL_ONCE() init_subgraph_index=1; v: resource[] = VAR_HANDLE() shared_name=v
        old = READ_VARIABLE(v); new = ADD(old, 1.0); ASSIGN_VARIABLE(v, new)
        var h: f32[1,1]; y = RNN([[3.0]], [[1.0]], [[2.0]], [0.0], h); out new, y
        graph init; v: resource[] = VAR_HANDLE() shared_name=v; ASSIGN_VARIABLE(v, [10.0])",
    ));
    assert_eq!([(); 2].map(|()| run(&interpreter, &[]).unwrap()), [[11.0, 3.0], [12.0, 9.0]]);
    interpreter.reset();
    assert_eq!(run(&interpreter, &[]).unwrap(), [11.0, 3.0]);
}

#[test]
fn random_numbers_go_on_until_a_reset() {
    let interpreter = Interpreter::new(graphs("a = RANDOM_UNIFORM([4]); b = RANDOM_UNIFORM([4]); out a, b"));
    let [first, second] = [(); 2].map(|()| run(&interpreter, &[]).unwrap());
    assert!(first != second && first[..4] != first[4..]);
    interpreter.reset();
    assert_eq!(run(&interpreter, &[]), Ok(first));
}

#[test]
fn odd_wiring_runs_in_order_or_names_the_tensor() {
    let graph = graphs("in x: f32[1]; a = NEG(x); b = ADD(a, a); c = ADD(a, x); out c").remove(0);
    let rewired = |from: &str, to: &str| {
        let rename = |own| if own == id(&graph, from) { id(&graph, to) } else { own };
        let nodes: Vec<Node> =
            graph.order().into_iter().map(|node| graph.node(node).renamed(rename)).collect();
        let tensors = graph.tensors().map(|(_, tensor)| tensor.clone()).collect();
        let graph = Graph::new("".into(), tensors, nodes, graph.inputs().to_vec(), graph.outputs().to_vec());
        run(&Interpreter::new(vec![graph]), &[floats(&[3.0])]).map_err(|error| error.to_string())
    };
    assert_eq!(rewired("b", "a"), Ok(vec![-3.0]));
    assert_eq!(rewired("b", "x"), Ok(vec![-9.0]));
    assert_eq!(rewired("x", "b"), Err(r#""b" has no value at this point"#.into()));
    assert_eq!(rewired("c", "b"), Err(r#""c" has no value at this point"#.into()));
}

#[test]
fn a_tensor_that_a_signature_names_is_kept() {
    let model = typed_model("in x: f32[1]; a = NEG(x); b = NEG(a); c = NEG(b); out c").unwrap();
    let tensor = id(&model.subgraphs[0], "a");
    let outputs = vec![Port { name: "inner".into(), tensor }];
    let signature = Signature { key: "main".into(), subgraph: 0, inputs: Vec::new(), outputs };
    let model = Model::new(model.format, model.subgraphs, vec![signature]);
    let mut run = Interpreter::new(model.subgraphs).begin(0, vec![floats(&[3.0])]).unwrap();
    run.run_to_end().unwrap();
    assert_eq!(run.value(tensor), Ok(floats(&[-3.0])));
    assert!(run.value(TensorId(99)).is_err());
}

#[test]
fn an_input_may_have_another_type_than_the_stored_one() {
    let model = "in x: f32[1,2]; const w: f32[1,2] = 1 2; var h: f32[1,1]; a = RNN(x, w, [[1.0]], [0.0], h)
        b = FULLY_CONNECTED(x, w, _); c = TANH(x); out a, b, c";
    let interpreter = Interpreter::new(graphs(model));
    let input = [floats(&[0.0, 0.0]).reshaped(&[1, 2]).unwrap()];
    for dtype in
        [DType::I8, DType::I64, DType::Bool, DType::F16, DType::String, DType::Complex64, DType::Resource]
    {
        run(&interpreter, &[Array::zeroed(dtype, &[1, 2]).unwrap()]).ok();
        assert_eq!(run(&interpreter, &input), Ok(vec![0.0; 4]), "after {dtype}");
    }
}
