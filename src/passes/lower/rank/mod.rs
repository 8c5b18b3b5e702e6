//! Passes that let an operator work at another rank, by dropping, joining or adding axes that it treats alike.

mod groups;
mod operators;
mod slice;
#[cfg(test)]
mod tests;
mod transpose;

use super::reshaping::Reshaping;
use crate::passes::prelude::*;
pub use groups::Groups;

pub const LOWER: Pass = Pass {
    name: "lower-rank",
    summary: "An operator with more than four axes works on four, between RESHAPEs that join axes which it treats alike.",
    example: "in x: f32[1,4,4,2]; tiles = RESHAPE(x, [1,2,2,2,2,2]); turned = TRANSPOSE(tiles, [0,1,3,2,4,5])
        scaled = MUL(turned, [2.0,3.0]); y = RESHAPE(scaled, [4,4,2]); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[],
    rewrite: lower,
};

pub const ALIGN: Pass = Pass {
    name: "align-ranks",
    summary: "The operands of an element-wise operator get the rank of its result, for back ends that line axes up differently.",
    example: "in x: f32[2,3,4]; in row: f32[3,4]; y = ADD(x, row); out y",
    role: Role::Optional { undoes: &[SINK_RESHAPE] },
    anchors: &[],
    rewrite: align,
};

pub const RAISE: Pass = Pass {
    name: "raise-rank",
    summary: "An operator with fewer than four axes works on four, between RESHAPEs, for back ends that are built for images.",
    example: "in x: f32[4,6]; y = SLICE(x, [1,2], [2,3]); out y",
    role: Role::Optional { undoes: &[SINK_RESHAPE, ABSORB_INTO_MATMUL] },
    anchors: &[],
    rewrite: raise,
};

pub const SLICE: Pass = Pass {
    name: "substitute-slice",
    summary: "A STRIDED_SLICE that adds, drops or skips axes becomes a plain slice and a RESHAPE.",
    example: "in x: f32[2,6,4]; y = STRIDED_SLICE(x, [0,-1], [2,0], [1,1]) shrink_axis_mask=2; out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::STRIDED_SLICE],
    rewrite: substitute_slice,
};

const SINK_RESHAPE: &str = "sink-reshape";
pub(super) const ABSORB_INTO_MATMUL: &str = "absorb-into-matmul";

/// An operator that does the anchor's work, and the shapes of its results.
type Regrouped = (Node, Vec<Vec<Dim>>);

/// Writes the operator at a rank.
type Form = fn(&mut Reshaping, usize) -> Attempt<Regrouped>;

fn highest_rank(site: &Site) -> usize {
    site.anchor.reads_and_writes().filter_map(|id| site.fact(id).rank()).max().unwrap_or(0)
}

fn lower(site: &Site) -> Attempt {
    match site.anchor.op {
        _ if highest_rank(site) <= PORTABLE_RANK => Err(NoMatch),
        Op::TRANSPOSE => transpose::in_moves(site),
        _ => work_at(site, PORTABLE_RANK, format_args!("works on {PORTABLE_RANK} axes")),
    }
}

fn raise(site: &Site) -> Attempt {
    // A PACK or UNPACK has a rank of its own on each side.
    if !(1..PORTABLE_RANK).contains(&highest_rank(site)) || matches!(site.anchor.op, Op::PACK | Op::UNPACK) {
        return Err(NoMatch);
    }
    work_at(site, PORTABLE_RANK, format_args!("works on {PORTABLE_RANK} axes"))
}

fn align(site: &Site) -> Attempt {
    let (node, rank) = (site.anchor, highest_rank(site));
    let is_short = |id| site.fact(id).rank().is_some_and(|own| own < rank) && !operators::is_number(site, id);
    if !node.is(Trait::ElementWise) || rank > PORTABLE_RANK || !node.reads().any(is_short) {
        return Err(NoMatch);
    }
    work_at(site, rank, format_args!("reads operands of one rank"))
}

fn substitute_slice(site: &Site) -> Attempt {
    let [x, begin, ..] = site.anchor.operands::<4>().ok_or(NoMatch)?;
    let rank = site.shape(x)?.len();
    if is_plain_slice(site.anchor) && site.fact(begin).element_count() == rank as i64 {
        return Err(NoMatch);
    }
    work_at(site, rank.clamp(1, PORTABLE_RANK), format_args!("became a plain slice"))
}

fn work_at(site: &Site, rank: usize, outcome: std::fmt::Arguments) -> Attempt {
    let anchor = site.anchor;
    let form: Form = match anchor.op {
        Op::SLICE | Op::STRIDED_SLICE => slice::plain,
        _ => operators::form_of(anchor).ok_or(NoMatch)?,
    };
    // Constants are reshaped in place, and those that DEQUANTIZE widens by their readers' steps.
    if anchor.inputs.contains(&None) || anchor.reads().all(|id| site.graph.is_constant(id)) {
        return Err(NoMatch);
    }
    let mut out = Reshaping::new(site)?;
    let (node, shapes) = form(&mut out, rank)?;
    // The file's version may be the one for the old rank.
    out.finish(Node { version: 1, ..node }, &shapes, format!("{anchor} {outcome}"))
}
