//! Moves a TRANSPOSE or a reshape past a whole region of operators that can work in either layout.
//!
//! The tensors that the region has now are "outer". Each gets an "inner" twin in the layout from before the
//! anchor. `change` says which operators can be passed, `region` how far that saves operators, and `build` writes the patch.

mod build;
mod change;
mod region;
#[cfg(test)]
mod tests;

use crate::passes::prelude::*;
use change::LayoutChange;
use region::Region;

pub const TRANSPOSE: Pass = Pass {
    name: "sink-transpose",
    summary: "A TRANSPOSE moves past operators that work in any layout, where it then cancels or frees a fusion.",
    example: "in x: f32[1,8,8,2]; planes = TRANSPOSE(x, [0,3,1,2]); scaled = MUL(planes, [[[2.0]],[[3.0]]])
        bent = TANH(scaled); y = TRANSPOSE(bent, [0,2,3,1]); out y",
    role: Role::Default,
    anchors: &[Op::TRANSPOSE],
    rewrite: |site| sink(site, LayoutChange::of_transpose(site)),
};

pub const RESHAPE: Pass = Pass {
    name: "sink-reshape",
    summary: "A RESHAPE moves past element-wise operators, SOFTMAX and norms, where it then meets another or frees a fusion.",
    example: "in x: f32[6,4]; heads = RESHAPE(x, [2,3,4]); weights = SOFTMAX(heads) beta=1
        y = RESHAPE(weights, [6,4]); out y",
    role: Role::Default,
    anchors: RESHAPING,
    rewrite: |site| sink(site, LayoutChange::of_reshape(site)),
};

fn sink(site: &Site, change: Option<LayoutChange>) -> Attempt {
    let change = change.ok_or(NoMatch)?;
    let region = Region::best(site, &change).ok_or(NoMatch)?;
    site.ensure_inferred(site.anchor.output())?;
    build::patch(site, &change, &region)
}
