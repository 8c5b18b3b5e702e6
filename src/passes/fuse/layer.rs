//! Operators that are linear in their stored weights, and how to change those weights.

use std::rc::Rc;

use half::f16;

use super::affine::{NOT_FINITE, PerChannel, ensure_finite, ensure_small_terms};
use crate::graph::{Quantization, Scaled, Unreadable};
use crate::ops::WEIGHTS;
use crate::passes::prelude::*;

/// ONE's kernel takes the channels of a rank-3 INSTANCE_NORM from axis 1.
pub fn ensure_channels_last(site: &Site, node: MatchedNode) -> Attempt<()> {
    let is_last = node.op != Op::INSTANCE_NORM || site.fact(node.output()).rank() == Some(4);
    ensure(is_last, node.id, "does not have its channels last")
}

#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub node: MatchedNode<'a>,
    pub weights: TensorId,
    /// The weights' shape. No size is below 1.
    pub shape: &'a [i32],
    /// The axis of the weights that runs along the output's channels.
    output_axis: usize,
    /// The constant behind `weights`, which is another tensor if DEQUANTIZE widens it.
    stored: TensorId,
}

impl<'a> Layer<'a> {
    pub fn of(site: &Site<'a>, node: MatchedNode<'a>) -> Option<Layer<'a>> {
        let weights = node.input(WEIGHTS)?;
        let stored = site.behind(weights, Op::DEQUANTIZE);
        let shape = &site.tensor(stored).shape[..];
        let output_axis = (node.definition().layer?.output_axis)(&node, shape.len())?;
        let is_sound = shape.iter().all(|&size| size > 0) && site.fact(node.output()).failure().is_none();
        (is_sound && site.graph.is_constant(stored)).then_some(Layer {
            node,
            weights,
            shape,
            output_axis,
            stored,
        })
    }

    /// The layer at `id`, if it is no norm and has `value` as its input.
    pub fn reading(site: &Site<'a>, id: NodeId, value: TensorId) -> Option<Layer<'a>> {
        let layer = Layer::of(site, MatchedNode::at(site.graph, id)?)?;
        (!layer.is_norm() && layer.node.input(layer.input_position()) == Some(value)).then_some(layer)
    }

    fn is_norm(self) -> bool {
        self.node.definition().category == Category::Normalization
    }

    pub fn input_position(self) -> usize {
        self.node.definition().layer.map_or(0, |layer| layer.input)
    }

    pub fn bias(self) -> Option<TensorId> {
        self.node.input(self.node.definition().bias_position()?)
    }

    pub fn outputs(self) -> usize {
        self.shape[self.output_axis] as usize
    }

    /// Gives the output channel of the weight at each flat index.
    pub fn output_channels(self) -> impl Fn(usize) -> usize {
        let (run, outputs) = (self.run(), self.outputs());
        move |index| index / run % outputs
    }

    /// How many weights in a row belong to one output channel.
    fn run(self) -> usize {
        self.shape[self.output_axis + 1..].iter().fold(1, |run, &size| run.saturating_mul(size as usize))
    }

    /// The weights as the layer sees them, if they are floats.
    pub fn floats(self, site: &Site) -> Attempt<Vec<f32>> {
        self.ensure_plain(site)?;
        site.floats(self.weights)
    }

    fn ensure_plain(self, site: &Site) -> Attempt<()> {
        let is_shuffled =
            self.node.op == Op::FULLY_CONNECTED && self.node.is_set(FullyConnected::WEIGHTS_FORMAT);
        ensure(!is_shuffled, self.node.id, "stores its weights shuffled")?;
        ensure_not_hybrid(site, self.node)?;
        if !site.is_constant(self.weights) {
            return Err(self.narrow(site).into());
        }
        self.ensure_modest_products(site)
    }

    /// Large products that cancel leave a rounding error, which any change to the weights alters.
    fn ensure_modest_products(self, site: &Site) -> Attempt<()> {
        let input = self.node.input(self.input_position()).filter(|_| !self.is_norm());
        input.into_iter().chain([self.weights]).try_for_each(|id| {
            let is_modest = site.range(id).extent == Extent::Ordinary;
            ensure(is_modest, id, "may be so large that regrouping its products would change their sum")
        })
    }

    /// The bias for each output channel, which is zero if there is none.
    pub fn bias_values(self, site: &Site) -> Attempt<Vec<f32>> {
        let Some(bias) = self.bias() else { return Ok(vec![0.0; self.outputs()]) };
        let values = site.floats(bias)?;
        ensure(values.len() == self.outputs(), bias, "does not have one value for each channel")?;
        Ok(values)
    }

    pub fn with_bias(self, draft: &mut Draft, node: Node, values: &[f32]) -> Attempt<Node> {
        let position =
            self.node.definition().bias_position().ok_or_else(|| Reason::new(self.node.id, "has no bias"))?;
        ensure_finite(values, self.bias().unwrap_or(self.weights))?;
        Ok(node.with_input(position, draft.floats("bias", &[values.len() as i32], values)))
    }

    /// The node with new weights, stored in the type of the old ones.
    pub fn with_weights(self, site: &Site, draft: &mut Draft, values: &[f32]) -> Attempt<Node> {
        ensure_finite(values, self.stored)?;
        let Some(widen) = site.made_by(self.weights, Op::DEQUANTIZE) else {
            site.ensure_float32(self.weights)?;
            return Ok(self.node.to_node().with_input(WEIGHTS, draft.floats("weights", self.shape, values)));
        };
        if !values.iter().all(|&value| f16::from_f32(value).to_f32() == value) {
            return Err(self.narrow(site).into());
        }
        let bytes = values.iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect();
        let narrow =
            draft.add_tensor(Tensor::constant(&site.name("weights_float16"), DType::F16, self.shape, bytes));
        let wide = draft.add_tensor(Tensor::new(&site.name("weights"), DType::F32));
        let node = widen.to_node().with_input(0, narrow).with_output(wide);
        match site.ensure_only_read_by(self.weights, self.node) {
            Ok(()) => draft.edit_node(widen.id, node),
            Err(_) => draft.add_node(node),
        }
        Ok(self.node.to_node().with_input(WEIGHTS, wide))
    }

    /// The node with the float weights of each output channel multiplied by its factor.
    pub fn with_scaled_weights(self, site: &Site, draft: &mut Draft, factors: &PerChannel) -> Attempt<Node> {
        let stored = site.tensor(self.weights);
        if self.stored != self.weights || stored.dtype != DType::F32 {
            let (mut values, channel) = (self.floats(site)?, self.output_channels());
            values.iter_mut().enumerate().for_each(|(index, value)| *value *= factors.at(channel(index)));
            return self.with_weights(site, draft, &values);
        }
        self.ensure_plain(site)?;
        let unreadable = |cause| Reason::new(self.weights, cause);
        let scaled = Scaled {
            weights: stored.dense_data().map_err(unreadable)?,
            factors: (0..factors.period()).map(|channel| factors.at(channel)).collect(),
            run: self.run() as u64,
        };
        let data = scaled.into_data().map_err(|error| unreadable(Unreadable::Io(error.to_string())))?;
        ensure(data.is_some(), self.weights, NOT_FINITE)?;
        let weights = Tensor { data, ..Tensor::from_f32(&site.name("weights"), self.shape, &[]) };
        Ok(self.node.to_node().with_input(WEIGHTS, draft.add_tensor(weights)))
    }

    /// The node with each output channel multiplied by its factor.
    pub fn with_scaled_output(self, site: &Site, draft: &mut Draft, factors: &PerChannel) -> Attempt<Node> {
        ensure_channels_last(site, self.node)?;
        let fits = factors.is_uniform() || factors.period() == self.outputs();
        ensure(fits, self.weights, "does not have one value for each channel")?;
        self.node.input(self.input_position()).map_or(Ok(()), |x| site.ensure_far_from_overflow(x))?;
        let node = match site.tensor(self.weights).effective_quantization() {
            Some(quantization) => self.with_scaled_steps(site, draft, quantization, factors)?,
            None => self.with_scaled_weights(site, draft, factors)?,
        };
        let Some(old) = self.bias() else { return Ok(node) };
        let bias = self.bias_values(site)?.into_iter().enumerate().map(|(at, value)| value * factors.at(at));
        let bias: Vec<_> = bias.collect();
        ensure_small_terms(bias.iter().copied(), old)?;
        self.with_bias(draft, node, &bias)
    }

    /// Integer weights stay as they are, and their scales take the factors.
    fn with_scaled_steps(
        self,
        site: &Site,
        draft: &mut Draft,
        old: &Quantization,
        factors: &PerChannel,
    ) -> Attempt<Node> {
        site.tensor(self.weights).dense_data().map_err(|cause| Reason::new(self.weights, cause))?;
        let scale: Vec<_> = old.scale.iter().enumerate().map(|(at, step)| step * factors.at(at)).collect();
        // Whether the scales differ decides how CONV_2D quantizes its input.
        let differ = |scales: &[f32]| scales.iter().any(|&step| step != scales[0]);
        let is_per_channel = scale.len() == self.outputs() && old.axis as usize == self.output_axis;
        let fits = old.details.is_none()
            && (factors.is_uniform() || is_per_channel)
            && differ(&scale) == differ(&old.scale)
            && scale.iter().all(|&step| step.is_normal() && step > 0.0);
        ensure(fits, self.weights, "is quantized, and its scales cannot take these factors")?;
        let quantization =
            Some(Rc::new(Quantization { scale, min: Vec::new(), max: Vec::new(), ..old.clone() }));
        let name = site.name("weights").as_str().into();
        let weights = draft.add_tensor(Tensor { name, quantization, ..site.tensor(self.weights).clone() });
        Ok(self.node.to_node().with_input(WEIGHTS, weights))
    }

    fn narrow(self, site: &Site) -> Reason {
        let dtype = site.tensor(self.stored).dtype;
        Reason::new(
            self.stored,
            format_args!("is stored as {dtype}, which cannot hold the new weights exactly"),
        )
        .cured_by(Remedy::Pass("fold-dequantize"))
    }
}

/// A layer with a float input and integer weights picks a scale for each batch of its input as it runs.
pub fn ensure_not_hybrid(site: &Site, node: MatchedNode) -> Attempt<()> {
    ensure(
        !site.is_hybrid(node),
        node.id,
        "quantizes its input as it runs, so the rewrite would round differently",
    )
}
