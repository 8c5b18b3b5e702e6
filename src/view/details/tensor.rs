use serde::Serialize;

use super::Property;
use super::derivation::Derivation;
use super::node::fields;
use super::values::{Values, list};
use crate::graph::{NodeId, Quantization, Tensor, TensorId};
use crate::infer::{Basis, Fact, shape_text};
use crate::ops::definition;
use crate::view::{Mention, TypedSubgraph};

/// A constant with no more elements than this shows them wherever it is an operand.
const MAX_PREVIEWED: u64 = 8;

/// What is shown wherever a tensor is named.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct TensorSummary {
    pub id: u32,
    pub name: String,
    pub display_name: String,
    pub dtype: String,
    pub shape: String,
    /// False for an operator's output whose shape was not inferred, but taken from the file.
    pub is_inferred: bool,
    pub may_be_stale: bool,
    pub is_constant: bool,
    pub quantization: Option<String>,
    pub preview: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct TensorDetails {
    pub summary: TensorSummary,
    /// Such as `input` and `constant`.
    pub roles: Vec<String>,
    pub signature_names: Vec<String>,
    /// Whether the summary's shape and type were worked out, rather than declared by the file.
    pub is_computed: bool,
    /// Whether the user gave this input its shape.
    pub is_given: bool,
    pub stored_dtype: String,
    /// `None` if the file stores none.
    pub stored_shape: Option<String>,
    /// How far the shape can be trusted.
    pub caveat: Option<String>,
    pub derivation: Derivation,
    pub quantization: Vec<Property>,
    pub bytes: Option<u64>,
    pub values: Option<Values>,
    pub producer: Option<Mention>,
    pub readers: Vec<Mention>,
}

impl TypedSubgraph<'_> {
    pub(super) fn summary(&self, id: TensorId) -> TensorSummary {
        let (tensor, fact) = (self.graph.tensor(id), self.fact(id));
        let is_small = fact.element_count().as_int().is_some_and(|count| count as u64 <= MAX_PREVIEWED);
        TensorSummary {
            id: id.0,
            name: tensor.name.to_string(),
            display_name: self.graph.display_name(id),
            dtype: fact.dtype.to_string(),
            shape: fact.shape_text(),
            is_inferred: fact.is_inferred(),
            may_be_stale: self.facts.may_be_stale(fact),
            is_constant: self.graph.is_constant(id),
            quantization: tensor.effective_quantization().map(Quantization::summary),
            preview: is_small.then(|| self.values(id)?.preview()).flatten(),
        }
    }

    pub(super) fn tensor(&self, id: TensorId) -> Option<TensorDetails> {
        let (graph, tensor) = (self.graph, self.graph.get_tensor(id)?);
        let fact = self.fact(id);
        let mut signed = self.model.signatures.of(self.index).flat_map(|signature| &signature.outputs);
        let roles = [
            (graph.is_input(id), "input"),
            (graph.outputs().contains(&id) || signed.any(|port| port.tensor == id), "output"),
            (graph.is_constant(id), "constant"),
            (tensor.is_variable, "variable"),
        ];
        let stored_dims = match graph.producer(id) {
            Some(_) => Fact::stored_output_dims(tensor),
            None => Some(Fact::stored_dims(tensor)),
        };
        Some(TensorDetails {
            summary: self.summary(id),
            roles: roles.into_iter().filter(|(holds, _)| *holds).map(|(_, role)| role.into()).collect(),
            signature_names: self.model.port_names(self.index, id).map(ToString::to_string).collect(),
            is_computed: matches!(fact.basis, Basis::Rule | Basis::Passed),
            is_given: self.is_given(id),
            stored_dtype: tensor.dtype.to_string(),
            stored_shape: stored_dims.as_deref().map(shape_text),
            caveat: self.caveat(fact).map(Into::into),
            derivation: self.derivation(id),
            quantization: quantization_in_full(tensor),
            bytes: tensor.data.as_ref().map(|data| data.len()),
            values: self.values(id),
            producer: graph.producer(id).map(|node| Mention::of_node(graph, node)),
            readers: graph.readers(id).iter().map(|&node| self.reader(node, id)).collect(),
        })
    }

    pub(super) fn values(&self, id: TensorId) -> Option<Values> {
        match self.graph.is_constant(id) {
            true => Some(Values::stored(self.graph, id)),
            false => Values::followed(self.fact(id)),
        }
    }

    pub(super) fn is_given(&self, id: TensorId) -> bool {
        self.facts.assumptions.input_shapes.contains_key(&(self.index, id))
    }

    fn caveat(&self, fact: &Fact) -> Option<&'static str> {
        match self.facts.may_be_stale(fact) {
            true => Some("It rests on a stored shape that was meant for another input size."),
            false if fact.depends_on_stored && fact.is_inferred() => {
                Some("It rests on a stored shape upstream, which could not be inferred.")
            }
            false => None,
        }
    }

    fn reader(&self, id: NodeId, read: TensorId) -> Mention {
        let node = self.graph.node(id);
        let position = node.inputs.iter().position(|input| *input == Some(read));
        Mention {
            role: position.map(|position| definition(node).operand_name(position)),
            ..Mention::of_node(self.graph, id)
        }
    }
}

fn quantization_in_full(tensor: &Tensor) -> Vec<Property> {
    let Some(quantization) = &tensor.quantization else { return Vec::new() };
    let axis = (quantization.scale.len() > 1).then(|| quantization.axis.to_string());
    let plain = [
        ("scale", list(&quantization.scale)),
        ("zero point", list(&quantization.zero_point)),
        ("axis", axis),
        ("min", list(&quantization.min)),
        ("max", list(&quantization.max)),
        ("scheme", quantization.details.as_ref().map(|details| details.table.name.into())),
    ];
    let plain = plain.into_iter().filter_map(|(name, value)| Some(Property::new(name, value?)));
    plain.chain(quantization.details.iter().flat_map(fields)).collect()
}
