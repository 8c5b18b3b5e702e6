//! Passes that compute ahead of time what does not depend on the inputs.

pub mod constants;
pub mod expand;
#[cfg(test)]
mod integer_tests;
pub mod reshape;
pub mod shapes;
pub mod transpose;

use crate::data::Data;
use crate::exec;
use crate::graph::Encoding;
use crate::passes::prelude::*;
use crate::tensor::Array;

pub const PASSES: &[super::Pass] = &[
    reshape::PASS,
    transpose::PASS,
    shapes::PASS,
    constants::PASS,
    constants::LARGE,
    expand::DENSIFY,
    expand::DEQUANTIZE,
];

fn reads_only_constants(site: &Site, node: &Node) -> bool {
    node.reads().next().is_some() && node.reads().all(|operand| site.graph.is_constant(operand))
}

/// The anchor's outputs. `given` holds those of its operands that are not constants.
pub fn evaluate(site: &Site, given: &[(TensorId, Array)]) -> Attempt<Vec<Array>> {
    exec::run_node(site.graph, &site.anchor, given).map_err(|error| {
        Reason::new(site.anchor.id, format!("cannot be computed ahead of time: {error}")).into()
    })
}

/// Replaces the anchor by a constant for each output. An output keeps its own quantization, which is what
/// its readers saw.
fn into_constants(site: &Site, data: impl IntoIterator<Item = impl Into<Data>>) -> Attempt {
    let mut draft = site.draft();
    draft.remove_node(site.anchor.id);
    for (&output, data) in site.anchor.outputs.iter().zip(data) {
        let (stored, shape) = (site.tensor(output), site.fixed_shape(output)?);
        let scales_fit = stored.effective_quantization().filter(|q| q.scale.len() > 1).is_none_or(|q| {
            usize::try_from(q.axis).ok().and_then(|axis| shape.get(axis)) == Some(&(q.scale.len() as i32))
        });
        ensure(scales_fit, output, "has a scale for each index of an axis that it would not have")?;
        let keeps_type = stored.dtype == site.fact(output).dtype || !site.graph.is_exposed(output);
        ensure(keeps_type, output, "is an output, and is stored with another type than it would have")?;
        let data = Some(data.into()).filter(|data| !data.is_empty());
        draft.replace_tensor(
            output,
            Tensor { data, encoding: Encoding::Dense, ..site.fact(output).restate(stored) },
        );
    }
    let result = if site.anchor.outputs.len() == 1 { "a constant" } else { "constants" };
    draft.finish(format!("{} folded into {result}", site.anchor))
}
