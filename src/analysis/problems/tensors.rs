//! What is wrong with a tensor's own record.

use super::Severity::{Error, Warning};
use super::{Problem, Scope, Severity};
use crate::graph::{Encoding, Graph, TensorId};

type Finding = Option<(Severity, String)>;

pub fn check(scope: Scope, id: TensorId) -> impl Iterator<Item = Problem> {
    let findings =
        [buffer, quantization, writers].into_iter().filter_map(move |check| check(scope.graph, id));
    findings.map(move |(severity, predicate)| scope.at_tensor(severity, id, predicate))
}

fn buffer(graph: &Graph, id: TensorId) -> Finding {
    let tensor = graph.tensor(id);
    let found = tensor.data.as_ref()?.len();
    if tensor.is_variable {
        return Some((Error, "is a variable, but has data in the file".into()));
    }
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

fn quantization(graph: &Graph, id: TensorId) -> Finding {
    let tensor = graph.tensor(id);
    let quantization = tensor.quantization.as_ref().filter(|q| !q.scale.is_empty() && q.details.is_none())?;
    let (scales, zero_points, axis) =
        (quantization.scale.len(), quantization.zero_point.len(), quantization.axis);
    let size = usize::try_from(axis).ok().and_then(|axis| tensor.shape.get(axis));
    let predicate = match size {
        _ if scales != zero_points => {
            format!("has {scales} quantization scales, but {zero_points} zero points")
        }
        None if axis < 0 || !tensor.shape.is_empty() => {
            format!("is quantized along axis {axis}, but has rank {}", tensor.shape.len())
        }
        Some(&size) if scales > 1 && i64::from(size) != scales as i64 => {
            format!("has {scales} quantization scales, but its quantized axis {axis} has size {size}")
        }
        _ => return None,
    };
    Some((Error, predicate))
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
