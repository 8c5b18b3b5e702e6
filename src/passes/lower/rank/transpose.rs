//! A TRANSPOSE of any rank, as TRANSPOSEs of four axes at most.

use super::super::reshaping::Reshaping;
use crate::passes::prelude::*;

/// Neighbouring axes that stay together. Its `goal` is the place of the first of them in the result.
#[derive(Clone)]
struct Run {
    goal: usize,
    axes: usize,
    size: Dim,
}

pub fn in_moves(site: &Site) -> Attempt {
    let anchor = site.anchor;
    let (x, order) =
        transposition(site, anchor).filter(|&(x, _)| !site.graph.is_constant(x)).ok_or(NoMatch)?;
    let mut out = Reshaping::new(site)?;
    let full = Some(site.shape(x)?).filter(|full| full.len() == order.len()).ok_or(NoMatch)?;
    let moved = order.into_iter().filter(|&axis| full[axis] != 1).collect_vec();
    let run = |(goal, &axis): (usize, &usize)| Run { goal, axes: 1, size: full[axis].clone() };
    let mut runs = joined(moved.iter().enumerate().sorted_by_key(|&(_, axis)| axis).map(run));
    if runs.len() <= 1 {
        let node = reshape_instead(site, &mut out.draft, anchor, x)?;
        return out.draft.replace_anchor(node, format!("{anchor} spelled as RESHAPE"));
    }

    let mut value = x;
    for count in 1.. {
        let is_last = runs.len() <= PORTABLE_RANK;
        let (blocks, order) = if is_last { finishing_move(&runs) } else { next_move(&runs) };
        let shape = blocks.iter().map(|block| block.iter().map(|run| &run.size).product()).collect_vec();
        let role = format!("axes{count}");
        value = if value == x { out.view(&role, x, &shape)? } else { out.reshape(&role, value, &shape)? };
        let node = transpose(&mut out.draft, value, &order);
        if is_last {
            let outcome = if count == 1 { "one".into() } else { count.to_string() };
            let summary = format!("{anchor} became {outcome} of {PORTABLE_RANK} axes at most");
            return out.finish(node, &[permuted(&shape, &order)], summary);
        }
        value = out.draft.compute(&format!("moved{count}"), node, value);
        runs = joined(permuted(&blocks, &order).concat());
    }
    Err(NoMatch)
}

fn joined(runs: impl IntoIterator<Item = Run>) -> Vec<Run> {
    let join = |a: Run, b: Run| match a.goal + a.axes == b.goal {
        true => Ok(Run { goal: a.goal, axes: a.axes + b.axes, size: &a.size * &b.size }),
        false => Err((a, b)),
    };
    runs.into_iter().coalesce(join).collect()
}

/// The runs in each axis of a TRANSPOSE, and its permutation.
type Move<'a> = (Vec<&'a [Run]>, Vec<usize>);

fn finishing_move(runs: &[Run]) -> Move<'_> {
    (runs.chunks(1).collect(), (0..runs.len()).sorted_by_key(|&at| runs[at].goal).collect())
}

/// Brings one more run to the front, to join those that are in place there.
fn next_move(runs: &[Run]) -> Move<'_> {
    let (placed, rest) = runs.split_at(usize::from(runs[0].goal == 0));
    let (skipped, rest) = rest.split_at(rest.iter().position_min_by_key(|run| run.goal).unwrap_or(0));
    let (next, behind) = rest.split_at(1);
    let blocks = [placed, skipped, next, behind].into_iter().filter(|block| !block.is_empty()).collect_vec();
    let mut order = (0..blocks.len()).collect_vec();
    order.swap(placed.len(), placed.len() + 1);
    (blocks, order)
}
