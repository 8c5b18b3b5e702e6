//! What would get more of a model onto a device: steps, a size, a port's type, a cut or another format.

use itertools::Itertools;
use serde::Serialize;

use super::trial::{Trial, at_usual_size};
use super::{middle, verdict};
use crate::devices::{Device, Effect, Placement};
use crate::edit::ports::Retyping;
use crate::edit::stored_size::is_dynamic;
use crate::graph::{Graph, NodeId, TensorId};
use crate::infer::Element;
use crate::schema::{Format, Op};

/// Past these, trying the steps out would make `fit` far slower than `inspect`.
const MOST_OPERATORS_TRIED: usize = 5_000;
const MOST_BYTES_TRIED: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Advice {
    /// What to do, and what comes of it.
    pub text: String,
    pub action: Action,
    /// The edit that does it, if one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(target_arch = "wasm32", tsify(optional, type = "Edit"))]
    pub(crate) edit: Option<Retyping>,
}

impl Advice {
    pub(super) fn new(text: String, action: Action) -> Advice {
        Advice { text, action, edit: None }
    }
}

/// Tensors are those of the first subgraph.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Run the default passes for the device.
    Optimize,
    /// Give the dynamic inputs a size, and then run those passes.
    FixSizes,
    /// Let an input or output have the type that the model has inside.
    PortType {
        tensor: u32,
        dtype: String,
    },
    /// Keep only the part between these tensors.
    Cut {
        from: Vec<u32>,
        to: Vec<u32>,
    },
    Target {
        format: Format,
    },
}

impl Trial<'_> {
    /// With a `file_size`, the steps for the device are tried out too.
    pub(super) fn advice(
        &self,
        device: &'static Device,
        placement: &Placement,
        file_size: Option<u64>,
    ) -> Vec<Advice> {
        if !device.reads(self.format) {
            let format = device.formats[0];
            return vec![Advice::new(format!("Save the model as {format}."), Action::Target { format })];
        }
        if placement.is_whole() != Some(false) || self.state.model.subgraphs.is_empty() {
            return Vec::new();
        }
        let is_small = |&bytes: &u64| {
            bytes <= MOST_BYTES_TRIED && self.state.model.operator_count() <= MOST_OPERATORS_TRIED
        };
        let (mut advice, is_enough) = match file_size.filter(is_small) {
            Some(file_size) => self.try_steps(device, placement, file_size),
            None => (Vec::from_iter(self.shape_arithmetic(placement)), false),
        };
        if !is_enough {
            advice.extend(self.port_types(placement));
            advice.extend(middle::find(self, device, placement));
        }
        advice
    }

    /// Says too whether the steps get the whole model there, at the sizes that it has.
    fn try_steps(&self, device: &'static Device, now: &Placement, file_size: u64) -> (Vec<Advice>, bool) {
        let outcome =
            |start| self.after_steps(start, device, file_size, |trial| device.place(trial.candidate()));
        let Some(stepped) = outcome(self.symbolic.clone()) else { return Default::default() };
        let mut advice = Vec::new();
        if is_ahead(&stepped, now) {
            let text = format!("After the steps for {}, the model {}.", device.title, verdict(&stepped));
            advice.push(Advice::new(text, Action::Optimize));
        }
        let is_enough = stepped.is_whole() == Some(true);
        let sized = (!is_enough && is_dynamic(self.symbolic)).then(|| at_usual_size(self.symbolic)).flatten();
        advice.extend(sized.and_then(|sized| {
            let inputs = sized.model.subgraphs[0].inputs().iter();
            let sizes = inputs.map(|id| sized.facts.of(0)[id.index()].shape_text()).join(" and ");
            let fixed = verdict(&outcome(sized).filter(|fixed| is_ahead(fixed, &stepped))?);
            let text = format!(
                "Give the inputs a fixed size. At {sizes}, after the steps for {}, the model {fixed}.",
                device.title
            );
            Some(Advice::new(text, Action::FixSizes))
        }));
        (advice, is_enough)
    }

    /// Refused operators whose results follow from the inputs' sizes alone.
    fn shape_arithmetic(&self, placement: &Placement) -> Option<Advice> {
        let (graph, facts) = (&self.symbolic.model.subgraphs[0], self.symbolic.facts.of(0));
        let follows = |element: &Element| element.dim().is_none_or(|dim| dim.follows_from_inputs());
        let is_known = |id: &TensorId| {
            facts[id.index()].values.as_ref().is_some_and(|values| values.iter().all(follows))
        };
        let count =
            refused(placement).filter(|&id| graph.node(id).outputs.first().is_some_and(is_known)).count();
        let which =
            if count == 1 { "operator, which only computes" } else { "operators, which only compute" };
        (count > 0 && is_dynamic(self.symbolic)).then(|| Advice {
            text: format!(
                "Give the inputs a fixed size. The steps can then fold {count} refused {which} shapes."
            ),
            action: Action::FixSizes,
            edit: None,
        })
    }

    /// Refused operators that only convert an input or an output.
    fn port_types(&self, placement: &Placement) -> Vec<Advice> {
        let graph = &self.state.model.subgraphs[0];
        let advise = |id: NodeId| {
            let (port, inner, role) = conversion_at_port(graph, id)?;
            let (name, dtype) = (graph.describe_tensor(port), graph.tensor(inner).dtype);
            let text = format!(
                "Make the {role} {name} {dtype}, as it is inside the model. Its {} then goes.",
                graph.node(id).op
            );
            let edit = Retyping::to_form_of(self.original, &self.state.model, port, inner);
            Some(Advice { text, action: Action::PortType { tensor: port.0, dtype: dtype.to_string() }, edit })
        };
        refused(placement).filter_map(advise).take(middle::MOST_PORTS).collect()
    }
}

/// The port, the tensor on the other side of the conversion, and what the port is.
fn conversion_at_port(graph: &Graph, id: NodeId) -> Option<(TensorId, TensorId, &'static str)> {
    let node =
        Some(graph.node(id)).filter(|node| matches!(node.op, Op::QUANTIZE | Op::DEQUANTIZE | Op::CAST))?;
    let (from, to) = (node.input(0)?, *node.outputs.first()?);
    match (graph.is_input(from), graph.is_exposed(to)) {
        _ if graph.tensor(from).dtype == graph.tensor(to).dtype => None,
        (true, false) if graph.readers(from).len() == 1 => Some((from, to, "input")),
        (false, true) if graph.readers(to).is_empty() && graph.producer(from).is_some() => {
            Some((to, from, "output"))
        }
        _ => None,
    }
}

/// The operators of the first subgraph that the device does not run.
pub(super) fn refused(placement: &Placement) -> impl Iterator<Item = NodeId> {
    let blockers = placement.blockers.iter().filter(|blocker| blocker.refusal.effect < Effect::Unknown);
    blockers.filter(|blocker| blocker.subgraph == 0).filter_map(|blocker| blocker.node).unique()
}

/// Fewer operators on the CPU is no gain if there are merely fewer operators.
fn is_ahead(a: &Placement, b: &Placement) -> bool {
    let faults = |placement: &Placement| {
        (!placement.loads(), placement.has(Effect::Wrong), placement.is_whole() != Some(true))
    };
    faults(a) < faults(b) || (faults(a) == faults(b) && a.loads() && refused(a).count() < refused(b).count())
}
