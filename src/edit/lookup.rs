//! Finds the tensor or port that a user names. Each function takes a subgraph that exists.

use super::printed::{is_printed_as, labelled, listed};
use super::target::Side;
use crate::error::Error;
use crate::graph::{Graph, Model, Reference, Referent, TensorId, qualified};

/// A tensor goes by `#index`, by its name, by its name in a signature, by one of the parts that `;` joins in its
/// name, by `t23`, by the `op23` that makes it, or by its name as we print it, quoted or shortened. The first of
/// these that fits anything decides.
pub fn tensor(model: &Model, subgraph: usize, name: &str) -> Result<TensorId, Error> {
    let graph = &model.subgraphs[subgraph];
    let stated = Reference::parse(name).and_then(|reference| reference.subgraph);
    Err(Error::wrong_call(match (&matches(model, subgraph, name)[..], stated) {
        (&[id], _) => return Ok(id),
        ([], Some(other)) if other != subgraph => {
            format!("{name} is in subgraph {other}, but subgraph {subgraph} was chosen.")
        }
        ([], _) => format!("Subgraph {subgraph} has no tensor {name:?}. {}", hint(graph, name)),
        (several, _) => format!(
            "{name:?} could mean {} tensors. Give one by its index: {}.",
            several.len(),
            listed(graph, several)
        ),
    }))
}

/// The ports that a name means. Several signatures may use one name, which then means all of those ports.
pub(super) fn find_ports(
    model: &Model,
    sides: &[Side],
    name: &str,
) -> Result<Vec<(usize, TensorId)>, String> {
    let ports: Vec<_> = sides.iter().flat_map(|&side| entry_ports(model, side)).collect();
    let tensor_name = |&(subgraph, id): &(usize, TensorId)| &model.subgraphs[subgraph].tensor(id).name;
    let matching =
        |fits: &dyn Fn(&(usize, TensorId)) -> bool| ports.iter().copied().filter(fits).collect::<Vec<_>>();

    let position = name.strip_prefix('#').and_then(|digits| digits.parse::<usize>().ok());
    let by_position = position
        .and_then(|position| entry_ports(model, sides[0]).nth(position))
        .filter(|(subgraph, _)| *subgraph == 0);
    let by_tensor = matching(&|port| *tensor_name(port) == name);
    let by_signature = matching(&|&(subgraph, id)| model.port_names(subgraph, id).any(|port| *port == name));
    let reference = Reference::parse(name).map(|found| (found.subgraph.unwrap_or(0), found.to));
    let by_index = matching(&|&(subgraph, id)| reference == Some((subgraph, Referent::Tensor(id))));
    let mut as_printed = matching(&|port| is_printed_as(&tensor_name(port).to_str(), name));
    if as_printed.iter().any(|port| tensor_name(port) != tensor_name(&as_printed[0])) {
        as_printed.clear();
    }
    [by_position.into_iter().collect(), by_tensor, by_signature, by_index, as_printed]
        .into_iter()
        .find(|found: &Vec<_>| !found.is_empty())
        .or_else(|| find_ports(model, sides, labelled(name)?).ok())
        .ok_or_else(|| {
            let entry =
                |port: &(usize, TensorId)| format!("{} {:?}", qualified(port.0, port.1), tensor_name(port));
            let names: Vec<_> = ports.iter().map(entry).collect();
            let (one, all) = match sides {
                [side] => (side.noun(), side.noun()),
                _ => ("input or output", "inputs and output"),
            };
            format!(
                "The model has no {one} {name:?}. Its {all}s are: {}.",
                if names.is_empty() { "none".into() } else { names.join(", ") }
            )
        })
}

pub(super) fn entry_ports(model: &Model, side: Side) -> impl Iterator<Item = (usize, TensorId)> {
    let entries = model.subgraphs.iter().enumerate().filter(|(index, _)| model.is_entry(*index));
    entries.flat_map(move |(index, graph)| side.of(graph).iter().map(move |&id| (index, id)))
}

/// The position of the input that `name` means among those of a subgraph.
pub fn input(model: &Model, subgraph: usize, name: &str) -> Option<usize> {
    let of_entries = find_ports(model, &[Side::Input], name).unwrap_or_default().into_iter();
    let mut meant = of_entries
        .filter(|found| found.0 == subgraph)
        .map(|found| found.1)
        .chain(matches(model, subgraph, name));
    meant.find_map(|id| model.subgraphs[subgraph].inputs().iter().position(|&input| input == id))
}

/// The results of the operator that `name` means, if it has several.
#[cfg(not(target_arch = "wasm32"))]
pub fn results(model: &Model, subgraph: usize, name: &str) -> Option<Vec<TensorId>> {
    let results = referred(&model.subgraphs[subgraph], subgraph, labelled(name).unwrap_or(name));
    let meant = matches(model, subgraph, name);
    (meant.len() > 1 && meant.iter().all(|id| results.contains(id))).then_some(results)
}

/// The subgraph that a name such as `1:t23` states.
pub fn stated_subgraph(name: &str) -> Option<usize> {
    Reference::parse(name).or_else(|| Reference::parse(labelled(name)?))?.subgraph
}

/// What to say when `name` was taken as the name of `taken`, but is also the index of something else.
#[cfg(not(target_arch = "wasm32"))]
pub fn ambiguity(model: &Model, subgraph: usize, name: &str, taken: TensorId) -> Option<String> {
    let others = referred(&model.subgraphs[subgraph], subgraph, name);
    (!others.is_empty() && !others.contains(&taken)).then(|| {
        format!("{name:?} is the name of {taken}, which was taken. For the index, write {subgraph}:{name}.")
    })
}

/// What to say when `name` is one input's name and another's index.
#[cfg(not(target_arch = "wasm32"))]
pub fn input_ambiguity(model: &Model, name: &str) -> Option<String> {
    let (subgraph, taken) = *find_ports(model, &[Side::Input], name).ok()?.first()?;
    find_ports(model, &[Side::Input], &format!("{subgraph}:{name}")).ok()?;
    ambiguity(model, subgraph, name, taken)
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

/// The tensor that `t23` means, or the results of `op23`.
fn referred(graph: &Graph, subgraph: usize, text: &str) -> Vec<TensorId> {
    let here = Reference::parse(text).filter(|found| found.subgraph.is_none_or(|stated| stated == subgraph));
    match here.map(|found| found.to) {
        Some(Referent::Tensor(id)) => graph.get_tensor(id).map(|_| id).into_iter().collect(),
        Some(Referent::Node(id)) => graph.get_node(id).map(|node| node.outputs.clone()).unwrap_or_default(),
        None => Vec::new(),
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
        let found = tensor(&model, 0, name);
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
