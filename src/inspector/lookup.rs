//! Finding the tensor that a person means.

use super::{Error, ErrorKind, Inspector};
use crate::graph::{Graph, Model, TensorId};

const MOST_CANDIDATES: usize = 10;

impl Inspector {
    /// A tensor of the model at the step shown. It goes by `#index`, by its name, by its name in a signature,
    /// or by one of the parts that `;` joins in its name. The first of these that fits anything decides.
    pub(crate) fn find_tensor(&self, subgraph: usize, name: &str) -> Result<TensorId, Error> {
        let graph = self.find_subgraph(subgraph)?;
        let wrong_call = |message: String| Err(Error::new(ErrorKind::WrongCall, message));
        match matches(&self.shown().model, subgraph, name)[..] {
            [id] => Ok(id),
            [] => wrong_call(format!("Subgraph {subgraph} has no tensor {name:?}. {}", hint(graph, name))),
            ref several => wrong_call(format!(
                "{name:?} could mean {} tensors. Give one by its #index: {}.",
                several.len(),
                listed(graph, several)
            )),
        }
    }

    pub(crate) fn find_subgraph(&self, subgraph: usize) -> Result<&Graph, Error> {
        self.shown().model.subgraphs.get(subgraph).ok_or_else(|| self.no_subgraph(subgraph))
    }

    pub(super) fn no_subgraph(&self, subgraph: usize) -> Error {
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
    let ways: [Test; 4] = [
        &|id, _| Some(id) == index,
        &|_, own| own == name,
        &|id, _| model.port_names(subgraph, id).any(|port| *port == name),
        &|_, own| !name.is_empty() && own.split(';').any(|part| part == name),
    ];
    let mut found = ways.into_iter().map(|fits| fitting(&model.subgraphs[subgraph], fits));
    found.find(|ids| !ids.is_empty()).unwrap_or_default()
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
            "Its tensors are #0 to #{}: {}.",
            graph.tensor_id_limit() - 1,
            listed(graph, &fitting(graph, &|_, _| true))
        ),
    }
}

pub(super) fn listed(graph: &Graph, ids: &[TensorId]) -> String {
    let entry = |&id: &TensorId| match graph.describe_tensor(id) {
        name if name.starts_with('#') => name,
        name => format!("#{} {name}", id.0),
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
        assert!(find("twin").unwrap_err().ends_with(r##"#3 "twin", #4 "twin"."##));
        assert!(find("shared").unwrap_err().ends_with(r##"#5 "a", #6 "b"."##));
        assert!(find("relu").unwrap_err().ends_with(r##"Similar: #1 "conv/Relu"."##));
        assert!(find("#7").unwrap_err().contains("#0 to #6"));
    }
}
