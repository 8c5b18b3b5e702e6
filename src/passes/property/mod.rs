//! Random variations of every pass's example are optimized, run whole before and after, and undone.

mod vary;

use std::collections::HashMap;

use fastrand::Rng;

use super::{Driver, Pass, Role, State, catalog, select, testing};
use crate::exec;
use crate::graph::{Graph, Model, TensorId, notation};
use crate::infer::{Assumptions, Dim};
use crate::schema::{DType, Format};
use crate::tensor::Array;

/// For a longer search, set `VARIATIONS` to the number to try for each pass.
#[test]
fn variations_of_the_default_patterns_keep_their_results() {
    vary_patterns(|role| *role == Role::Default);
}

#[test]
fn variations_of_the_optional_patterns_keep_their_results() {
    vary_patterns(|role| !matches!(role, Role::Default | Role::Lossy));
}

fn vary_patterns(is_chosen: fn(&Role) -> bool) {
    let passes = || catalog().filter(|pass| is_chosen(&pass.role));
    let variations = std::env::var("VARIATIONS").map_or(40, |count| count.parse().unwrap());
    let (mut compared, mut blocked, mut faults) = (0, 0, Vec::new());
    for pass in passes() {
        let mut applied = 0;
        for seed in 0..variations {
            let mut rng = Rng::with_seed(seed);
            let Some(start) = vary::variation(pass.example, &mut rng) else { continue };
            let with_defaults = select(&["default".into(), pass.name.into()]).ok().filter(|_| rng.bool());
            let outcome = optimize_and_compare(&start, with_defaults.unwrap_or(vec![pass]), &mut rng);
            let describe =
                |fault| format!("{}, seed {seed}: {fault}\n{}", pass.name, notation::print(&start.model));
            let Ok(outcome) = outcome.map_err(|fault| faults.push(describe(fault))) else { continue };
            applied += usize::from(outcome.passes.contains(&pass.name));
            compared += usize::from(outcome.was_compared);
            blocked += outcome.blocked;
        }
        assert!(applied > 0, "{} never applied", pass.name);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let total = passes().count() * variations as usize;
    assert!(
        compared > total / 5 && blocked > total / 20,
        "{compared} compared and {blocked} blocked, of {total}"
    );
}

struct Outcome {
    passes: Vec<&'static str>,
    blocked: usize,
    was_compared: bool,
}

fn optimize_and_compare(start: &State, passes: Vec<&'static Pass>, rng: &mut Rng) -> Result<Outcome, String> {
    let mut driver = Driver::new(start.clone(), testing::plan(passes, Format::Circle));
    let steps: Vec<_> = driver.by_ref().collect();
    let mut state = driver.state().clone();
    let result = notation::print(&state.model);
    if let Some(bug) = driver.blocked().iter().find(|blocked| blocked.reason.is_bug()) {
        return Err(format!("{}: {}", bug.pass.name, bug.reason.describe(&state.model.subgraphs[0])));
    }
    let problems = crate::analysis::problems::on_any_device(
        &state.model,
        &crate::ops::infer(&state.model, Assumptions::default()),
    );
    if let Some(problem) = problems.iter().find(|problem| problem.severity == crate::Severity::Error) {
        return Err(format!("{}\n{result}from", problem.message));
    }

    let mut was_compared = false;
    for dynamic_size in [None, Some(5)].into_iter().filter(|_| !steps.is_empty()) {
        let inputs = inputs(start, dynamic_size, rng);
        let Ok(before) = exec::run(&start.model.subgraphs[0], inputs.clone()) else { continue };
        let after = exec::run(&state.model.subgraphs[0], inputs)
            .map_err(|error| format!("{error:?}\n{result}from"))?;
        compare(&start.model.subgraphs[0], &before, &state.model.subgraphs[0], &after)
            .map_err(|fault| format!("{fault}\n{result}from"))?;
        was_compared = true;
    }

    steps.iter().rev().for_each(|step| state.undo(step));
    assert_eq!(contents(&state.model), contents(&start.model));
    assert_eq!(&state.facts.of(0)[..start.facts.of(0).len()], start.facts.of(0));
    Ok(Outcome {
        passes: steps.iter().map(|step| step.pass.name).collect(),
        blocked: driver.blocked().len(),
        was_compared,
    })
}

fn contents(model: &Model) -> impl PartialEq + std::fmt::Debug {
    let graph = &model.subgraphs[0];
    let nodes: Vec<_> = graph.order().into_iter().map(|id| (id, graph.node(id).clone())).collect();
    let tensors: Vec<_> = graph
        .tensors()
        .map(|(id, tensor)| (id, tensor.clone(), graph.producer(id), graph.readers(id).to_vec()))
        .collect();
    (nodes, tensors)
}

/// Dynamic dimensions have `dynamic_size`, or else their stored one.
fn inputs(state: &State, dynamic_size: Option<i64>, rng: &mut Rng) -> Vec<Array> {
    let graph = &state.model.subgraphs[0];
    let array = |&id: &TensorId| {
        let fact = &state.facts.of(0)[id.index()];
        let size = |dim: &Dim| dim.evaluate(&|symbol| dynamic_size.unwrap_or(symbol.placeholder())).unwrap();
        let shape: Vec<_> = fact.shape.as_ref().unwrap().iter().map(size).collect();
        let value = |_| match fact.dtype.integer_range() {
            Some((least, greatest)) if graph.tensor(id).is_quantized() => rng.i64(least..=greatest) as f64,
            None if fact.dtype != DType::Bool => f64::from(rng.i32(-512..512)) / 64.0,
            _ => rng.u8(..2).into(),
        };
        let values = (0..shape.iter().product::<i64>()).map(value);
        Array::from_numbers(fact.dtype, &crate::tensor::unsigned_shape(&shape).unwrap(), values).unwrap()
    };
    graph.inputs().iter().map(array).collect()
}

type Results = HashMap<TensorId, Array>;

fn compare(old: &Graph, before: &Results, new: &Graph, after: &Results) -> Result<(), String> {
    assert_eq!((old.inputs(), old.outputs()), (new.inputs(), new.outputs()));
    for &id in old.outputs() {
        let (a, b) = (&before[&id], &after[&id]);
        let (first, second) = (a.numbers().unwrap(), b.numbers().unwrap());
        let pairs = || first.iter().zip(&second).filter(|(a, _)| a.abs() < 1e30);
        let allowed = match a.dtype().is_float() {
            true => 1e-3 * pairs().map(|(a, _)| a.abs()).fold(1e-2, f64::max),
            false => u8::from(old.tensor(id).is_quantized()).into(),
        };
        let is_alike =
            old.tensor(id).name == new.tensor(id).name && (a.dtype(), a.shape()) == (b.dtype(), b.shape());
        if !is_alike || !pairs().all(|(a, b)| (a - b).abs() <= allowed) {
            return Err(format!("output {} changed", old.tensor(id).name));
        }
    }
    Ok(())
}
