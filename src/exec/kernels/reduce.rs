//! Operators that combine the elements along some axes.

use super::Family;
use super::Kernel::{Real, Stored};
use crate::exec::task::broadcast_indices;
use crate::exec::{EvalError, Outcome, Task, lacks, require};
use crate::schema::{Cumsum, Op};

pub const KERNELS: Family = &[
    (Op::SUM, Real(sum)),
    (Op::MEAN, Real(mean)),
    (Op::REDUCE_PROD, Real(|task| reduce(task, &task.real(0)?, |a, b| a * b))),
    (Op::REDUCE_MAX, Stored(|task| reduce(task, &task.array(0)?.values, f64::max))),
    (Op::REDUCE_MIN, Stored(|task| reduce(task, &task.array(0)?.values, f64::min))),
    (Op::REDUCE_ANY, Stored(|task| reduce(task, &task.array(0)?.values, f64::max))),
    (Op::REDUCE_ALL, Stored(|task| reduce(task, &task.array(0)?.values, f64::min))),
    (Op::ARG_MAX, Stored(|task| first_best(task, |a, b| a > b))),
    (Op::ARG_MIN, Stored(|task| first_best(task, |a, b| a < b))),
    (Op::CUMSUM, Real(running_sums)),
];

fn reduce(task: &Task, values: &[f64], combine: fn(f64, f64) -> f64) -> Outcome {
    let shape = &task.array(0)?.shape;
    let mut kept = shape.clone();
    if !shape.is_empty() {
        task.axes(1)?.into_iter().for_each(|axis| kept[axis] = 1);
    }
    let mut results = vec![None; kept.iter().product::<i64>() as usize];
    for (at, &value) in broadcast_indices(&kept, shape)?.into_iter().zip(values) {
        results[at] = Some(results[at].map_or(value, |so_far| combine(so_far, value)));
    }
    results.into_iter().collect::<Option<_>>().ok_or_else(|| lacks("reduction of an empty axis"))
}

fn sum(task: &Task) -> Outcome {
    reduce(task, &task.real(0)?, |a, b| a + b)
}

fn mean(task: &Task) -> Outcome {
    let terms = (task.array(0)?.values.len() / task.count) as f64;
    Ok(sum(task)?.into_iter().map(|sum| sum / terms).collect())
}

/// The indices of each line of the first operand along the axis that the second names.
fn lines(task: &Task) -> Outcome<impl Iterator<Item = impl DoubleEndedIterator<Item = usize>>> {
    let (input, axes) = (task.array(0)?, task.axes(1)?);
    let &[axis] = &axes[..] else { return Err(EvalError::Invalid("there must be one axis".into())) };
    require(!input.values.is_empty(), "the axis is empty")?;
    let (size, step) = (input.shape[axis] as usize, input.shape[axis + 1..].iter().product::<i64>() as usize);
    let line = move |line: usize| (0..size).map(move |at| (line / step * size + at) * step + line % step);
    Ok((0..input.values.len() / size).map(line))
}

fn first_best(task: &Task, beats: fn(f64, f64) -> bool) -> Outcome {
    let values = &task.array(0)?.values;
    let better = |best: (usize, usize), next: (usize, usize)| {
        if beats(values[next.1], values[best.1]) { next } else { best }
    };
    Ok(lines(task)?.filter_map(|line| line.enumerate().reduce(better)).map(|(at, _)| at as f64).collect())
}

fn running_sums(task: &Task) -> Outcome {
    let (is_exclusive, is_reversed) = (task.node.get(Cumsum::EXCLUSIVE), task.node.get(Cumsum::REVERSE));
    let mut values = task.real(0)?.into_owned();
    for mut line in lines(task)? {
        let mut sum = 0.0;
        while let Some(at) = if is_reversed { line.next_back() } else { line.next() } {
            let before = sum;
            sum += values[at];
            values[at] = if is_exclusive { before } else { sum };
        }
    }
    Ok(values)
}
