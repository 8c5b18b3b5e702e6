//! Tensors as our messages and tables print them, which users then type back.

use crate::graph::naming::display_name;
use crate::graph::{Graph, Reference, TensorId};
use crate::schema::printable;

const MAX_CANDIDATES: usize = 10;

/// The part that singles out a tensor in a label that a message printed: `CONV_2D "conv1"`, `ADD op3` or `t3 "sum"`.
pub fn labelled(label: &str) -> Option<&str> {
    let (first, rest) = label.trim().split_once(' ')?;
    let second = rest.split(' ').next()?;
    let index = [first, second].into_iter().find(|word| Reference::parse(word).is_some());
    index.or(Some(rest).filter(|rest| rest.starts_with('"') && rest.ends_with('"')))
}

/// Whether a tensor named `own` may have been printed so. Messages quote a name's first part and may cut its start.
/// Tables may cut a name's end.
pub fn is_printed_as(own: &str, printed: &str) -> bool {
    let text = printed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(printed);
    let first = own.split(';').find(|part| !part.is_empty());
    match (text.strip_prefix('…'), text.strip_suffix('…')) {
        (Some(""), _) => false,
        _ if !text.is_empty()
            && [display_name(own), printable(&display_name(own)), printable(own)].contains(&text.into()) =>
        {
            true
        }
        _ if printed == format!("{own:?}") => true,
        (Some(end), _) => first.is_some_and(|first| first.ends_with(end)),
        (_, Some(start)) => own.starts_with(start),
        _ => first.is_some_and(|first| first == text || own == text),
    }
}

/// `t3 "a", t4 "b" and 7 more`.
pub fn listed(graph: &Graph, ids: &[TensorId]) -> String {
    let entry = |&id: &TensorId| match graph.describe_tensor(id) {
        name if !name.starts_with('"') => name,
        name => format!("{id} {name}"),
    };
    let shown = ids.iter().take(MAX_CANDIDATES).map(entry).collect::<Vec<_>>().join(", ");
    match ids.len().saturating_sub(MAX_CANDIDATES) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
