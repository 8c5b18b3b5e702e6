//! Passes that compute ahead of time what does not depend on the inputs.

pub mod reshape;
pub mod transpose;

use super::{Attempt, Rewrite, Site, ensure};
use crate::data::Data;
use crate::graph::Tensor;

pub const PASSES: &[super::Pass] = &[reshape::PASS, transpose::PASS];

/// Replaces the anchor by a constant. The output keeps its own quantization, which is what its readers saw.
fn into_constant(site: &Site, data: Data) -> Attempt {
    let output = site.anchor.output();
    let (stored, shape) = (site.tensor(output), site.fixed_shape(output)?);
    let scales_fit = stored.effective_quantization().filter(|q| q.scale.len() > 1).is_none_or(|q| {
        usize::try_from(q.axis).ok().and_then(|axis| shape.get(axis)) == Some(&(q.scale.len() as i32))
    });
    ensure(scales_fit, output, "has a scale for each index of an axis that it would not have")?;

    let mut patch = site.patch();
    patch.remove_node(site.anchor.id);
    let data = Some(data).filter(|data| !data.is_empty());
    patch.restate_tensor(output, Tensor { data, ..site.fact(output).restate(stored) });
    Ok(Rewrite { patch, summary: format!("{} folded into a constant", site.describe(site.anchor)) })
}
