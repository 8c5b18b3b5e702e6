//! What is wrong with a tensor's own record.

use super::Severity::{Error, Warning};
use super::{Problem, Scope, Severity};
use crate::graph::{Encoding, Graph, TensorId};

type Finding = Option<(Severity, String)>;

pub fn check(scope: Scope, id: TensorId) -> impl Iterator<Item = Problem> {
    let findings = [buffer, writers].into_iter().filter_map(move |check| check(scope.graph, id));
    findings.map(move |(severity, predicate)| scope.at_tensor(severity, id, predicate))
}

fn buffer(graph: &Graph, id: TensorId) -> Finding {
    let tensor = graph.tensor(id);
    let found = tensor.data.as_ref()?.len();
    tensor.dtype.bits().filter(|_| tensor.encoding == Encoding::Dense)?;
    let described = || format!("{} of shape {:?}", tensor.dtype, tensor.shape);
    match tensor.dense_size() {
        Some(needed) if needed == found => None,
        // LiteRT accepts a buffer that is too long.
        Some(needed) => Some((
            if found < needed { Error } else { Warning },
            format!("has {found} bytes of data, but {} takes {needed}", described()),
        )),
        None => Some((Error, format!("has data, but no buffer can hold {}", described()))),
    }
}

fn writers(graph: &Graph, id: TensorId) -> Finding {
    let (tensor, is_written) = (graph.tensor(id), graph.producer(id).is_some());
    if graph.is_written_twice(id) {
        Some((Warning, "is written more than once, so its value depends on when it is read".into()))
    } else if is_written && tensor.data.is_some() {
        Some((Error, "is written by an operator, but has data in the file, which makes it read-only".into()))
    } else {
        let has_value = is_written || graph.is_input(id) || graph.is_constant(id) || tensor.is_variable;
        (graph.is_exposed(id) && !has_value).then(|| (Warning, "is an output, but nothing writes it".into()))
    }
}
