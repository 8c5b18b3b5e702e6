//! Operators that copy or choose elements.

use std::borrow::Cow;

use super::Family;
use super::Kernel::{Real, Stored};
use crate::exec::{EvalError, Outcome, Task, require};
use crate::infer::{Pick, from_start};
use crate::schema::{Concatenation, DType, Op};

pub const KERNELS: Family = &[
    (Op::RESHAPE, Stored(unchanged)),
    (Op::SQUEEZE, Stored(unchanged)),
    (Op::EXPAND_DIMS, Stored(unchanged)),
    // A sparse constant is expanded when it is read.
    (Op::DENSIFY, Stored(unchanged)),
    (Op::SELECT, Stored(select)),
    (Op::SELECT_V2, Stored(select)),
    (Op::EMBEDDING_LOOKUP, Stored(look_up)),
    (Op::SHAPE, Stored(|task| Ok(task.array(0)?.shape.iter().map(|&size| size as f64).collect()))),
    (Op::RANK, Stored(|task| Ok(vec![task.array(0)?.shape.len() as f64]))),
    (Op::BROADCAST_ARGS, Stored(common_shape)),
    (Op::RANGE, Real(range)),
];

fn unchanged(task: &Task) -> Outcome {
    Ok(task.array(0)?.values.clone())
}

fn out_of_range() -> EvalError {
    EvalError::Invalid("an index is out of range".into())
}

/// Any operator whose rule says where each element comes from.
pub fn moved(task: &Task) -> Outcome {
    let affine = task.output_affine()?;
    let stored = |index, real| affine.as_ref().map_or(real, |affine| affine.stored(index, real));
    let source = |operand| -> Outcome<Cow<[f64]>> {
        let is_rescaled =
            task.node.op == Op::CONCATENATION && !task.tensor(operand)?.quantized_like(task.output());
        if is_rescaled {
            require(task.dtype == DType::U8, "only a CONCATENATION of UINT8 can change the scale")?;
            return Ok(task.real(operand)?.iter().map(|&real| stored(0, real)).collect());
        }
        Ok(task.array(operand)?.values[..].into())
    };
    let sources: Vec<_> = (0..task.node.inputs.len()).map(source).collect();
    // A chain of joins is checked as a whole, so this one copies runs rather than single elements.
    if let Some(axis) = (task.node.op == Op::CONCATENATION).then(|| task.node.get(Concatenation::AXIS)) {
        let axis = from_start(axis, task.shape.len()).ok_or_else(out_of_range)?;
        let rows = task.shape[..axis].iter().product::<i64>() as usize;
        let sources: Vec<_> = sources.into_iter().collect::<Outcome<_>>()?;
        let mut values = Vec::with_capacity(task.count);
        for row in 0..rows {
            for source in &sources {
                let run = source.len() / rows;
                values.extend_from_slice(&source[row * run..][..run]);
            }
        }
        return Ok(values);
    }
    let element = |(at, pick)| match pick {
        Pick::Zero => Ok(stored(at, 0.0)),
        Pick::From { operand, index } => {
            let source = sources.get(operand).ok_or_else(out_of_range)?.as_ref().map_err(EvalError::clone)?;
            source.get(index).copied().ok_or_else(out_of_range)
        }
    };
    let picks = task.rule.picks(task.position, &task.shape).ok_or_else(out_of_range)?;
    picks.into_iter().enumerate().map(element).collect()
}

fn select(task: &Task) -> Outcome {
    let spread = |operand| task.spread(operand, task.array(operand)?.values[..].into());
    let condition = task.array(0)?;
    let condition = match (task.node.op, &condition.shape[..]) {
        // SELECT's vector of conditions runs along the first axis.
        (Op::SELECT, &[rows]) if task.shape.first() == Some(&rows) => condition
            .values
            .iter()
            .flat_map(|&row| std::iter::repeat_n(row, task.count / rows as usize))
            .collect(),
        _ => spread(0)?,
    };
    let (chosen, otherwise) = (spread(1)?, spread(2)?);
    Ok((0..task.count).map(|at| if condition[at] != 0.0 { chosen[at] } else { otherwise[at] }).collect())
}

fn look_up(task: &Task) -> Outcome {
    let (rows, table) = (&task.array(0)?.values, task.array(1)?);
    require(!rows.is_empty(), "there are no indices")?;
    let table = if task.dtype.is_float() { task.real(1)? } else { table.values[..].into() };
    let row =
        |&row: &f64| table.chunks((task.count / rows.len()).max(1)).nth(row as usize).filter(|_| row >= 0.0);
    Ok(rows.iter().map(row).collect::<Option<Vec<_>>>().ok_or_else(out_of_range)?.concat())
}

fn common_shape(task: &Task) -> Outcome {
    let (a, b) = (&task.array(0)?.values, &task.array(1)?.values);
    let size =
        |shape: &[f64], from_end| shape.iter().rev().nth(from_end).copied().filter(|&size| size != 1.0);
    Ok((0..task.count).rev().map(|from_end| size(a, from_end).or(size(b, from_end)).unwrap_or(1.0)).collect())
}

/// The runtime adds the step again and again, so a float's rounding errors build up.
fn range(task: &Task) -> Outcome {
    let step = task.scalar(2)?;
    let next = |&value: &f64| {
        Some(if task.dtype == DType::F32 { f64::from((value + step) as f32) } else { value + step })
    };
    Ok(std::iter::successors(Some(task.scalar(0)?), next).take(task.count).collect())
}
