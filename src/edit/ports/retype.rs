//! Another type for a port, and the scale that goes with it.

use itertools::Itertools;
use serde::Serialize;

use super::adapter::{Adapter, Link};
use super::form::Form;
use super::{Editor, Outcome, Side};
use crate::edit::{Edit, PortType, SIDES, metadata, target};
use crate::graph::{Graph, Model, Referent, TensorId};
use crate::infer::Fact;
use crate::schema::DType::{self, F32, I8, U8};
use crate::schema::{FakeQuant, Op};

const TYPES: [(PortType, DType); 3] = [(PortType::Float32, F32), (PortType::Int8, I8), (PortType::Uint8, U8)];
/// The first converter stored these ranges by default, for an input and for any other tensor, whatever their values.
const UNMEASURED: [(f32, f32); 2] = [(0.0, 255.0), (0.0, 6.0)];

pub fn retype(editor: &mut Editor, name: &str, dtype: PortType, quantization: Option<(f32, i32)>) -> Outcome {
    let dtype = TYPES.into_iter().find(|pair| pair.0 == dtype).map_or(F32, |pair| pair.1);
    let given = Form { dtype, quantization: quantization.map(|(scale, zero)| (scale, zero.into())) };
    if quantization.is_some() && !given.is_valid() {
        return Err(match dtype.integer_range() {
            Some((least, greatest)) => {
                format!("The scale must be above 0, and a zero point of {dtype} from {least} to {greatest}.")
            }
            None => "FLOAT32 has no scale or zero point.".into(),
        });
    }
    for port in editor.ports(name, &SIDES)? {
        let adapter = Adapter::at(&editor.model, port);
        let (old, title) = (adapter.form(&editor.model)?, adapter.title(&editor.model));
        let (wanted, why) = match quantization {
            None if dtype != F32 => {
                let facts = editor.before.facts.of(adapter.subgraph);
                let stated =
                    adapter.stated_bytes(&editor.model).map(|form| (form, ", from its normalization"));
                let found = stated.or_else(|| adapter.bytes(adapter.graph(&editor.model), facts));
                let (form, why) = found.ok_or_else(|| lacks_scale(&title, name, dtype))?;
                (form.shifted_to(dtype), why)
            }
            _ => (given, ""),
        };
        let summary = if old.is_like(wanted) {
            format!("{title} is {old} already")
        } else {
            adapter.ensure_open(&editor.model)?;
            format!("{title} made {wanted}{why}: {}", adapter.convert(editor, wanted)?)
        };
        editor.step(adapter.subgraph, summary);
    }
    Ok(())
}

fn lacks_scale(title: &str, name: &str, dtype: DType) -> String {
    let (word, zero) = (dtype.to_string().to_lowercase(), Form::PIXELS.shifted_to(dtype).scale_and_zero().1);
    format!(
        "{title} has no scale, and nothing in the model says which values it holds. Give a scale and a zero \
         point: {name}={word}@1,{zero} holds the whole numbers from 0 to 255, and @{},{zero} holds 0 to 1.",
        1.0_f32 / 255.0
    )
}

impl Adapter {
    /// The 8-bit form that the model suggests for the port, with a clause that says where it is from.
    pub fn bytes(self, graph: &Graph, facts: &[Fact]) -> Option<(Form, &'static str)> {
        if let Some(form) = self.own_bytes(graph) {
            return Some((form, ""));
        }
        let tensors = self.tensors(graph);
        let spanning = |range: Option<(f32, f32)>, why| Some((Form::spanning(U8, range?)?, why));
        let calibrated = |&id: &TensorId| {
            let quantization = graph.tensor(id).quantization.as_ref()?;
            let (&[low], &[high]) = (&quantization.min[..], &quantization.max[..]) else { return None };
            spanning(
                Some((low, high)).filter(|range| !UNMEASURED.contains(range)),
                ", from the calibrated range",
            )
        };
        let wider = |&id: &TensorId| {
            let form = Form::of(graph.tensor(id)).filter(|form| form.dtype == DType::I16)?;
            spanning(Some(form.range()), ", from the range of its INT16")
        };
        let last = *tensors.last()?;
        spanning(self.fake_quantized(graph, last), ", from its FAKE_QUANT")
            .or_else(|| {
                spanning(self.proven(graph, facts, last), ", from the range of the operator that writes it")
            })
            .or_else(|| tensors.iter().find_map(calibrated))
            .or_else(|| tensors.iter().find_map(wider))
    }

    /// The form in which a pixel's byte means what the metadata asks for, if the port has no 8-bit form to go by.
    pub fn stated_bytes(self, model: &Model) -> Option<Form> {
        self.stated_form(model).filter(|_| self.own_bytes(self.graph(model)).is_none())
    }

    pub fn stated_form(self, model: &Model) -> Option<Form> {
        let quantization =
            (self.subgraph == 0).then(|| metadata::quantization_of_pixels(model, self.port))?;
        Some(Form { dtype: U8, quantization }).filter(|form| form.is_valid())
    }

    /// The first 8-bit form from the port inwards.
    pub fn own_bytes(self, graph: &Graph) -> Option<Form> {
        self.tensors(graph)
            .into_iter()
            .filter_map(|id| Form::of(graph.tensor(id)))
            .find(|form| form.has_bytes())
    }

    /// The port and the tensors inside it that hold the same values, whatever else reads them.
    fn tensors(self, graph: &Graph) -> Vec<TensorId> {
        let next = |&outer: &TensorId| {
            let link = |id| Link::of(graph, self.side, outer, id);
            if self.side == Side::Output {
                return Some(link(graph.producer(outer)?)?.inner);
            }
            let links: Vec<_> = graph.readers(outer).iter().map(|&id| link(id)).collect::<Option<_>>()?;
            links.first().filter(|_| links.iter().map(|link| link.form).all_equal()).map(|link| link.inner)
        };
        std::iter::successors(Some(self.port), next).take(super::adapter::MAX_LINKS).collect()
    }

    fn fake_quantized(self, graph: &Graph, id: TensorId) -> Option<(f32, f32)> {
        let node = match (self.side, graph.readers(id)) {
            (Side::Input, &[only]) => graph.node(only),
            (Side::Input, _) => return None,
            (Side::Output, _) => graph.node(graph.producer(id)?),
        };
        (node.op == Op::FAKE_QUANT).then(|| (node.get(FakeQuant::MIN), node.get(FakeQuant::MAX)))
    }

    /// Only the ranges of activations and of pixels count. Another bound may lie far beyond all real values.
    fn proven(self, graph: &Graph, facts: &[Fact], id: TensorId) -> Option<(f32, f32)> {
        let range = (self.side == Side::Output).then(|| crate::ops::ranges(true).of(graph, facts, id))?;
        let usual = [(0.0, 1.0), (-1.0, 1.0), (0.0, 6.0), (0.0, 255.0)];
        usual.into_iter().find(|&usual| usual == (range.low, range.high))
    }
}

/// An `Edit::PortType`, which unlike other edits can be sent to another thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(into = "Edit")]
pub struct Retyping {
    port: String,
    dtype: PortType,
    quantization: Option<(f32, i32)>,
}

impl Retyping {
    /// The edit that gives a port of the first subgraph the form of `inner`, so that the conversion between them goes.
    pub(crate) fn to_form_of(
        source: &Model,
        model: &Model,
        port: TensorId,
        inner: TensorId,
    ) -> Option<Retyping> {
        let (adapter, graph) = (Adapter::at(model, (0, port)), &model.subgraphs[0]);
        let form = adapter.links(graph).first().filter(|link| link.inner == inner)?.form;
        adapter.ensure_open(model).ok()?;
        let is_suggested = |own: Form| own.shifted_to(form.dtype).is_like(form);
        let needs_scale = form.has_bytes() && !adapter.own_bytes(graph).is_some_and(is_suggested);
        let (scale, zero) = form.scale_and_zero();
        Some(Retyping {
            port: target::name_of(source, model, 0, Referent::Tensor(port))?,
            dtype: TYPES.into_iter().find(|pair| pair.1 == form.dtype)?.0,
            quantization: needs_scale.then_some((scale, zero as i32)),
        })
    }
}

impl From<Retyping> for Edit {
    fn from(Retyping { port, dtype, quantization }: Retyping) -> Edit {
        Edit::PortType { port, dtype, quantization }
    }
}
