//! Finding the tensor that a person means.

use crate::api::{Error, ErrorKind, Inspector};
use crate::graph::naming::display_name;
use crate::graph::{Graph, Model, Reference, Referent, TensorId};
use crate::schema::printable;

const MOST_CANDIDATES: usize = 10;

impl Inspector {
    /// A tensor of the model at the step shown. It goes by `#index`, by its name, by its name in a signature, by
    /// one of the parts that `;` joins in its name, by `t23`, by the `op23` that makes it, or by its name as we
    /// print it, quoted or shortened. The first of these that fits anything decides.
    pub(crate) fn find_tensor(&self, subgraph: usize, name: &str) -> Result<TensorId, Error> {
        let graph = self.find_subgraph(subgraph)?;
        let wrong_call = |message: String| Err(Error::new(ErrorKind::WrongCall, message));
        let stated = Reference::parse(name).and_then(|reference| reference.subgraph);
        match (&matches(&self.shown().model, subgraph, name)[..], stated) {
            (&[id], _) => Ok(id),
            ([], Some(other)) if other != subgraph => {
                wrong_call(format!("{name} is in subgraph {other}, but subgraph {subgraph} was chosen."))
            }
            ([], _) => {
                wrong_call(format!("Subgraph {subgraph} has no tensor {name:?}. {}", hint(graph, name)))
            }
            (several, _) => wrong_call(format!(
                "{name:?} could mean {} tensors. Give one by its index: {}.",
                several.len(),
                listed(graph, several)
            )),
        }
    }

    /// The results of the operator that `name` means, if it has several.
    pub(crate) fn find_results(&self, subgraph: usize, name: &str) -> Option<Vec<TensorId>> {
        let results = referred(self.find_subgraph(subgraph).ok()?, subgraph, labelled(name).unwrap_or(name));
        let meant = matches(&self.shown().model, subgraph, name);
        (meant.len() > 1 && meant.iter().all(|id| results.contains(id))).then_some(results)
    }

    /// What to say when `name` was taken as the name of `taken`, but is also the index of something else.
    pub(crate) fn other_reading(&self, subgraph: usize, name: &str, taken: TensorId) -> Option<String> {
        let others = referred(self.shown().model.subgraphs.get(subgraph)?, subgraph, name);
        (!others.is_empty() && !others.contains(&taken)).then(|| {
            format!(
                "{name:?} is the name of {taken}, which was taken. For the index, write {subgraph}:{name}."
            )
        })
    }

    pub(crate) fn find_subgraph(&self, subgraph: usize) -> Result<&Graph, Error> {
        self.shown().model.subgraphs.get(subgraph).ok_or_else(|| self.no_subgraph(subgraph))
    }

    pub(crate) fn no_subgraph(&self, subgraph: usize) -> Error {
        match self.shown().model.subgraphs.len() {
            0 => Error::new(ErrorKind::Unreadable, "The model has no subgraph."),
            count => Error::new(
                ErrorKind::WrongCall,
                format!("There is no subgraph {subgraph}: the model has {count}, counted from 0."),
            ),
        }
    }
}

/// Takes a tensor's id and name.
type Test<'a> = &'a dyn Fn(TensorId, &str) -> bool;

fn matches(model: &Model, subgraph: usize, name: &str) -> Vec<TensorId> {
    let index = name.strip_prefix('#').and_then(|digits| digits.parse().ok()).map(TensorId);
    let graph = &model.subgraphs[subgraph];
    let referred = referred(graph, subgraph, name);
    let ways: [Test; 6] = [
        &|id, _| Some(id) == index,
        &|_, own| own == name,
        &|id, _| model.port_names(subgraph, id).any(|port| *port == name),
        &|_, own| !name.is_empty() && own.split(';').any(|part| part == name),
        &|id, _| referred.contains(&id),
        &|_, own| is_printed_as(own, name),
    ];
    let mut found = ways.into_iter().map(|fits| fitting(graph, fits));
    let found = found.find(|ids| !ids.is_empty());
    found.or_else(|| Some(matches(model, subgraph, labelled(name)?))).unwrap_or_default()
}

/// The part that singles out a tensor in a label that a message printed: `CONV_2D "conv1"`, `ADD op3` or `t3 "sum"`.
pub(crate) fn labelled(label: &str) -> Option<&str> {
    let (first, rest) = label.trim().split_once(' ')?;
    let second = rest.split(' ').next()?;
    let index = [first, second].into_iter().find(|word| Reference::parse(word).is_some());
    index.or(Some(rest).filter(|rest| rest.starts_with('"') && rest.ends_with('"')))
}

/// The tensor that `t23` means, or the results of `op23`.
fn referred(graph: &Graph, subgraph: usize, text: &str) -> Vec<TensorId> {
    let here = Reference::parse(text).filter(|found| found.subgraph.is_none_or(|stated| stated == subgraph));
    match here.map(|found| found.to) {
        Some(Referent::Tensor(id)) => graph.get_tensor(id).map(|_| id).into_iter().collect(),
        Some(Referent::Node(id)) => graph.get_node(id).map(|node| node.outputs.clone()).unwrap_or_default(),
        None => Vec::new(),
    }
}

/// Messages quote a name's first part and may cut its start. Tables may cut a name's end.
pub(crate) fn is_printed_as(own: &str, printed: &str) -> bool {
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

fn fitting(graph: &Graph, fits: Test) -> Vec<TensorId> {
    graph.tensors().filter(|(id, tensor)| fits(*id, &tensor.name.to_str())).map(|(id, _)| id).collect()
}

/// The tensors whose names hold `name`, or else those whose names start most like it.
fn hint(graph: &Graph, name: &str) -> String {
    let wanted = name.to_ascii_lowercase();
    let likeness = |own: &str| {
        let own = own.to_ascii_lowercase();
        let shared = own.bytes().zip(wanted.bytes()).take_while(|(a, b)| a == b).count();
        if own.contains(&wanted) { usize::MAX } else { shared }
    };
    match graph.tensors().map(|(_, tensor)| likeness(&tensor.name.to_str())).max() {
        None => "It has no tensors.".into(),
        Some(best) if best >= 3 => {
            format!("Similar: {}.", listed(graph, &fitting(graph, &|_, own| likeness(own) == best)))
        }
        Some(_) => format!(
            "Its tensors are t0 to t{}: {}.",
            graph.tensor_id_limit() - 1,
            listed(graph, &fitting(graph, &|_, _| true))
        ),
    }
}

pub(crate) fn listed(graph: &Graph, ids: &[TensorId]) -> String {
    let entry = |&id: &TensorId| match graph.describe_tensor(id) {
        name if !name.starts_with('"') => name,
        name => format!("{id} {name}"),
    };
    let shown = ids.iter().take(MOST_CANDIDATES).map(entry).collect::<Vec<_>>().join(", ");
    match ids.len().saturating_sub(MOST_CANDIDATES) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::{Port, Signature, Tensor};
    use crate::schema::{DType, Format};

    fn find(name: &str) -> Result<u32, String> {
        let tensors = ["image", "conv/Relu;conv/bias", "conv/bias", "twin", "twin", "a;shared", "b;shared"];
        let tensors = tensors.map(|name| Tensor::new(name, DType::F32)).into();
        let graph = Graph::new("".into(), tensors, Vec::new(), vec![TensorId(0)], Vec::new());
        let inputs = vec![Port { name: "pixels".into(), tensor: TensorId(0) }];
        let signature = Signature { key: "run".into(), subgraph: 0, inputs, outputs: Vec::new() };
        let model = Model::new(Format::Tflite, vec![graph], vec![signature]);
        let parts = crate::format::write(&model, None, Format::Tflite).unwrap().parts;
        let file: Vec<u8> = parts.iter().flat_map(|part| part.read().unwrap()).collect();
        let found = Inspector::open(file).unwrap().find_tensor(0, name);
        found.map(|id| id.0).map_err(|error| error.to_string())
    }

    #[test]
    fn a_tensor_goes_by_name_part_signature_or_index() {
        let found = ["image", "pixels", "conv/Relu", "conv/bias", "#4"].map(find);
        assert_eq!(found, [Ok(0), Ok(0), Ok(1), Ok(2), Ok(4)]);
    }

    #[test]
    fn a_wrong_name_lists_candidates() {
        assert!(find("twin").unwrap_err().ends_with(r#"t3 "twin", t4 "twin"."#));
        assert!(find("shared").unwrap_err().ends_with(r#"t5 "a", t6 "b"."#));
        assert!(find("relu").unwrap_err().ends_with(r#"Similar: t1 "conv/Relu"."#));
        assert!(find("#7").unwrap_err().contains("t0 to t6"));
    }
}
