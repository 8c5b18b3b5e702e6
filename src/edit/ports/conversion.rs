//! Gives a port another form, with the fewest conversions that the model's runtimes take.

use itertools::Itertools;

use super::adapter::{Adapter, Link};
use super::choice::most_portable;
use super::form::Form;
use super::{Editor, Outcome, Side};
use crate::graph::{Graph, Node, Tensor};
use crate::schema::DType::{F16, F32, I8, I16, I32, U8};
use crate::schema::Op;

/// The operator with which LiteRT turns one form into another.
fn operator(from: Form, to: Form) -> Option<Op> {
    match (from.dtype, to.dtype) {
        (F32, _) | (_, F32) if from.is_plain() || to.is_plain() => Some(Op::CAST),
        _ if from.is_plain() || to.is_plain() => None,
        (F32, F16) => Some(Op::CAST),
        (F16 | I8 | U8 | I16, F32) => Some(Op::DEQUANTIZE),
        // Releases before 2.1.3 do not widen bytes, so those go by way of floats.
        (F32, I8 | U8 | I16) | (I8 | U8, I8 | U8) | (I16, I8 | I16 | I32) | (I32, I8 | I16) => {
            Some(Op::QUANTIZE)
        }
        _ => None,
    }
}

/// The forms and operators from the model outwards to the port.
type Route = Vec<(Form, Op)>;

/// Each way between the model's form and the port's, the plainest first. None rounds more than another.
fn routes(side: Side, inner: Form, port: Form) -> Vec<Route> {
    let twin = |form: Form| form.has_bytes().then(|| form.shifted_to(if form.dtype == I8 { U8 } else { I8 }));
    let detours = [twin(port), twin(inner), Some(Form::FLOAT)].into_iter().flatten();
    let detours = detours.filter(|&form| form != inner && form != port).map(|form| vec![inner, form, port]);
    let route = |forms: Vec<Form>| {
        let step = |(near, far)| {
            Some((far, if side == Side::Input { operator(far, near) } else { operator(near, far) }?))
        };
        forms.into_iter().tuple_windows().map(step).collect()
    };
    std::iter::once(vec![inner, port]).chain(detours).filter_map(route).collect()
}

/// How many links go if the port is to have the form `wanted`.
///
/// The first conversion serves only the port. A later one goes too if the tensor ahead of it never rounded
/// anything, or if the port then holds the values of the tensor behind it.
fn needless(links: &[Link], port: Form, wanted: Form) -> usize {
    let (mut count, mut outside, mut is_past_floats) = (0, port, false);
    let mut conversions = links.iter().enumerate().filter(|(_, link)| link.converts()).peekable();
    while let Some((position, link)) = conversions.next() {
        if link.form.is_like(wanted) {
            return position + 1;
        }
        let is_at_port = !is_past_floats && links[..position].iter().all(|link| link.converts());
        if is_at_port || (link.form.is_twin_of(wanted) && !link.form.is_plain()) {
            count = position + 1;
        }
        let is_twin = |other: Form| link.form.is_twin_of(other);
        if !is_twin(outside) && !conversions.peek().is_some_and(|(_, next)| is_twin(next.form)) {
            if link.form != Form::FLOAT {
                break;
            }
            is_past_floats = true;
        }
        outside = link.form;
    }
    count
}

impl Adapter {
    /// Says what became of the operators at the port.
    pub fn convert(self, editor: &mut Editor, wanted: Form) -> Outcome<String> {
        let (port, title) = (self.form(&editor.model)?, self.title(&editor.model));
        if port.is_like(wanted) {
            return Ok(String::new());
        }
        let graph = &mut editor.model.subgraphs[self.subgraph];
        if self.side == Side::Input && graph.readers(self.port).is_empty() {
            graph.replace_tensor(self.port, wanted.given_to(graph.tensor(self.port)));
            return Ok("nothing reads it".into());
        }
        let mut links = self.links(graph);
        // An output's CAST cuts fractions off, where a QUANTIZE in its place would round them.
        let truncates = self.side == Side::Output && port.is_plain() && wanted.has_bytes();
        links.truncate(if truncates { 0 } else { needless(&links, port, wanted) });
        let inner = links.last().map_or(port, |link| link.form);
        let routes = if inner.is_like(wanted) { vec![Vec::new()] } else { routes(self.side, inner, wanted) };
        if routes.is_empty() {
            return Err(format!(
                "{title} is {inner} in the model, which LiteRT cannot convert to or from {}.",
                wanted.dtype
            ));
        }
        let route = &routes
            [most_portable(editor, routes.len(), &|editor, way| self.take(editor, &links, &routes[way]))];
        let removed = links.iter().filter(|link| link.converts()).map(|link| link.op).join(" and ");
        let added = route
            .iter()
            .map(|(_, op)| op)
            .join(" and ")
            .replace("QUANTIZE and QUANTIZE", "a pair of QUANTIZEs");
        Ok(match (removed.is_empty(), added.is_empty()) {
            (true, _) => format!("{added} added"),
            (_, true) => format!("its {removed} removed"),
            _ if removed == added => format!("its {removed} changed"),
            _ => format!("its {removed} replaced by {added}"),
        })
    }

    /// Replaces the conversions among `links` by those of `route`.
    fn take(self, editor: &mut Editor, links: &[Link], mut route: &[(Form, Op)]) {
        let graph = &mut editor.model.subgraphs[self.subgraph];
        match (links, route) {
            ([link], [(form, op), rest @ ..]) => {
                let old = graph.node(link.node).clone();
                // The old version may be too new for a runtime that the new types would run on.
                let node = Node { inputs: old.inputs, outputs: old.outputs, ..Node::new(*op, &[], &[]) };
                graph.replace_node(link.node, node);
                graph.replace_tensor(self.port, form.given_to(graph.tensor(self.port)));
                route = rest;
            }
            _ => self.remove_conversions(graph, links),
        }
        for &(form, op) in route {
            let old = self.graph(&editor.model).tensor(self.port).clone();
            self.insert(
                editor,
                self.port,
                form.given_to(&old),
                Node::new(op, &[], &[]),
                old.dtype.short_name(),
            );
        }
    }

    /// What only rearranges values stays, and gets the form of what is inside it.
    fn remove_conversions(self, graph: &mut Graph, links: &[Link]) {
        for &link in links.iter().rev() {
            if link.converts() {
                self.remove(graph, link);
            } else {
                let Tensor { dtype, quantization, .. } = graph.tensor(link.inner).clone();
                graph.replace_tensor(
                    link.outer,
                    Tensor { dtype, quantization, ..graph.tensor(link.outer).clone() },
                );
            }
        }
    }
}
