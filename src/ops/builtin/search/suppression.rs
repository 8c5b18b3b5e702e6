//! Non-max suppression keeps the best of each group of boxes that overlap.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::ops::prelude::*;

/// Top, left, bottom and right.
pub type Corners = [f32; 4];

/// The area that two boxes share, over the area that they cover.
pub fn overlap(a: Corners, b: Corners) -> f32 {
    let area = |[top, left, bottom, right]: Corners| (bottom - top).max(0.0) * (right - left).max(0.0);
    let shared = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    if area(a) > 0.0 && area(b) > 0.0 { shared / (area(a) + area(b) - shared) } else { 0.0 }
}

/// Candidates compare by score alone, so among equals the heap decides, as LiteRT's does.
#[derive(Clone, Copy)]
struct Candidate {
    score: f32,
    index: usize,
    /// How many of the kept boxes have already lowered its score.
    compared: usize,
}

impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.score + 0.0).total_cmp(&(other.score + 0.0))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Candidate {}

/// With a sigma, a box that overlaps a kept one by less than the threshold stays, at a lower score.
pub fn suppress(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let is_soft = ctx.node.op == Op::NON_MAX_SUPPRESSION_V5;
    let (most_overlap, least_score) = (ctx.scalar(3)? as f32, ctx.scalar(4)? as f32);
    let sigma = if is_soft { ctx.scalar(5)? } else { 0.0 };
    ensure_valid(sigma >= 0.0, "sigma is negative")?;
    let decay = if sigma > 0.0 { (-0.5 / sigma) as f32 } else { 0.0 };
    let ordered = |&[a, b, c, d]: &Corners| [a.min(c), b.min(d), a.max(c), b.max(d)];
    let boxes = Vec::from_iter(ctx.values::<f32>(0)?.as_chunks().0.iter().map(ordered));

    let mut waiting = BinaryHeap::new();
    for (index, &score) in ctx.values::<f32>(1)?.iter().enumerate().filter(|(_, score)| **score > least_score)
    {
        waiting.push(Candidate { score, index, compared: 0 });
    }
    let are_distinct = || waiting.iter().map(|candidate| (candidate.score + 0.0).to_bits()).all_unique();
    ctx.ensure_defined(are_distinct, "runtimes differ on the order of equal scores")?;
    let (most, mut kept) = (ctx.count()?.min(waiting.len()), Vec::<Candidate>::new());
    'candidates: while let Some(best) = waiting.pop().filter(|_| kept.len() < most) {
        let mut next = Candidate { compared: kept.len(), ..best };
        for other in kept[best.compared..].iter().rev() {
            let overlap = overlap(boxes[best.index], boxes[other.index]);
            if sigma > 0.0 {
                next.score *= libm::expf(decay * overlap * overlap);
            }
            if overlap >= most_overlap || next.score <= least_score {
                continue 'candidates;
            }
        }
        if next.score == best.score {
            kept.push(next);
        }
        // Even a box that was kept waits again, until it is found to overlap itself. One without an area never is.
        if next.score > least_score {
            waiting.push(next);
        }
    }

    let mut indices = ctx.zeroed(0)?;
    indices.values_mut::<i32>()?.iter_mut().zip(&kept).for_each(|(out, kept)| *out = kept.index as i32);
    let mut results = vec![indices, Array::new(DType::I32, &[], vec![kept.len() as i32])?];
    if is_soft {
        results.insert(1, ctx.zeroed(1)?);
        results[1].values_mut::<f32>()?.iter_mut().zip(&kept).for_each(|(out, kept)| *out = kept.score);
    }
    Ok(results)
}
