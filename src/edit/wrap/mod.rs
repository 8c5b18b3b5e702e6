//! A copy of a model that LiteRT.js can run, and that computes the same values. It is never saved.
//!
//! LiteRT.js takes fixed sizes only, and ports of few types. It also gives zeros, without an error, for an output
//! that is an input too, is listed twice, follows from shapes alone or is sized during the run. So every output
//! goes through one more operator, into a tensor of its own.

mod carrier;
#[cfg(test)]
mod tests;

use crate::graph::side_file::{Content, SideFile};
use crate::graph::{Graph, Model, Node, NodeId, Tensor, TensorId};
use crate::infer::{Assumptions, Fact, Size};
use crate::passes::State;
use crate::schema::{DType, Op, Shape};
use crate::tensor::{Array, EvalError, Evaluated, unsigned_shape, unsupported};
use carrier::Carrier;

/// Room for an output whose size only the run tells, in float32s or int32s.
const ROOM: usize = 1 << 22;

pub struct Wrapped {
    /// Its first subgraph is the one to run. The others are those that it calls.
    pub model: Model,
    /// The index that each subgraph had.
    pub subgraphs: Vec<usize>,
    /// What to feed it.
    pub inputs: Vec<Array>,
    /// For each output of the original. `None` if its type cannot travel.
    outputs: Vec<(DType, Option<Reading>)>,
}

/// Where an output of the original is, among those of the copy.
struct Reading {
    carrier: Carrier,
    position: usize,
    /// `None` if the next output holds it.
    shape: Option<Vec<usize>>,
}

impl Wrapped {
    /// `inputs` are for that subgraph, in its order. Their shapes fix its sizes.
    pub fn of(state: &State, subgraph: usize, inputs: &[Array]) -> Result<Wrapped, String> {
        let sized = at_sizes_of(state, subgraph, inputs)?;
        let subgraphs = called_from(&sized.model, subgraph);
        let builder = |&index: &usize| Builder::of(&sized.model.subgraphs[index], &subgraphs);
        let mut builders = subgraphs.iter().map(builder).collect::<Result<Vec<_>, _>>()?;
        let inputs = builders[0].wrap_inputs(inputs).map_err(|error| error.to_string())?;
        let outputs = builders[0].wrap_outputs(sized.facts.of(subgraph));
        if outputs.iter().all(|(_, reading)| reading.is_none()) {
            return Err("it has no output of a type that LiteRT.js can hand over".into());
        }
        // LiteRT.js gets one file, so that must hold the weights of side files too.
        let bundled = |file: &SideFile| match file.data() {
            Some(data) => SideFile { content: Content::Bundled(data.clone()), ..file.clone() },
            None => file.clone(),
        };
        let model = Model {
            subgraphs: builders.into_iter().map(Builder::finish).collect(),
            signatures: Vec::new().into(),
            side_files: sized.model.side_files.iter().map(bundled).collect(),
            ..sized.model.clone()
        };
        Ok(Wrapped { model, subgraphs, inputs, outputs })
    }

    /// The original's outputs, from the bytes of the copy's.
    pub fn unwrap_outputs(&self, results: &[Vec<u8>]) -> Vec<Evaluated> {
        let bytes = |position: usize| results.get(position).ok_or(EvalError::Invalid("it is missing".into()));
        let read = |(dtype, reading): &(DType, Option<Reading>)| {
            let Reading { carrier, position, shape } = reading
                .as_ref()
                .ok_or_else(|| unsupported(format_args!("way to read {dtype} from LiteRT.js")))?;
            let shape = match shape {
                Some(shape) => shape.clone(),
                None => {
                    let sizes =
                        bytes(position + 1)?.as_chunks().0.iter().map(|&size| i32::from_le_bytes(size));
                    unsigned_shape(&sizes.collect::<Vec<_>>())?
                }
            };
            carrier.unpack(*dtype, &shape, bytes(*position)?)
        };
        self.outputs.iter().map(read).collect()
    }
}

/// The model at the sizes of these inputs. What the file stores stays as it is, unless those sizes are new to it.
fn at_sizes_of(state: &State, subgraph: usize, inputs: &[Array]) -> Result<State, String> {
    let graph = &state.model.subgraphs[subgraph];
    let dtypes = graph.inputs().iter().map(|&id| graph.tensor(id).dtype);
    if dtypes.ne(inputs.iter().map(Array::dtype)) {
        return Err("its inputs are not of the types that were fed".into());
    }
    let sizes = |(&id, array): (&TensorId, &Array)| {
        ((subgraph, id), array.shape().iter().map(|&size| Size::Fixed(size as i32)).collect())
    };
    let input_shapes = graph.inputs().iter().zip(inputs).map(sizes).collect();
    let assumptions = Assumptions { input_shapes, rules: state.facts.assumptions.rules.clone() };
    let is_as_stored =
        assumptions.input_shapes.iter().all(|((_, id), sizes)| *sizes == Size::stored(graph.tensor(*id)));
    let mut sized = State { facts: crate::ops::infer(&state.model, assumptions), model: state.model.clone() };
    if !is_as_stored {
        sized.model = super::resize::with_inferred_shapes(&sized);
    }
    Ok(sized)
}

/// The subgraph, and then all that it calls. LiteRT would prepare the others too, and might fail on one.
fn called_from(model: &Model, subgraph: usize) -> Vec<usize> {
    let mut found = indexmap::IndexSet::from([subgraph]);
    for position in 0.. {
        let Some(graph) = found.get_index(position).map(|&index| &model.subgraphs[index]) else { break };
        found.extend(
            graph.order().into_iter().flat_map(|id| model.callees(graph.node(id))).map(|(_, callee)| callee),
        );
    }
    found.into_iter().collect()
}

/// A subgraph being copied. What was there keeps its id, by which the writer finds it in the file.
struct Builder<'a> {
    graph: &'a Graph,
    tensors: Vec<Option<Tensor>>,
    nodes: Vec<(NodeId, Node)>,
    inputs: Vec<TensorId>,
    outputs: Vec<TensorId>,
}

impl<'a> Builder<'a> {
    fn of(graph: &'a Graph, subgraphs: &[usize]) -> Result<Builder<'a>, String> {
        let position = |old| subgraphs.iter().position(|&index| index as i64 == old).map(|new| new as i64);
        let relinked = |id| match graph.node(id).with_callees(position) {
            Some(node) => Ok((id, node)),
            None => Err(format!("{} runs a subgraph that does not exist", graph.describe_node(id))),
        };
        Ok(Builder {
            graph,
            tensors: (0..graph.tensor_id_limit() as u32)
                .map(|id| graph.get_tensor(TensorId(id)).cloned())
                .collect(),
            nodes: graph.order().into_iter().map(relinked).collect::<Result<_, _>>()?,
            inputs: graph.inputs().to_vec(),
            outputs: graph.outputs().to_vec(),
        })
    }

    /// LiteRT finds a port by its name, so each gets one of its own.
    fn add_port(&mut self, dtype: DType, shape: &[usize]) -> TensorId {
        let id = TensorId(self.tensors.len() as u32);
        let shape = shape.iter().map(|&size| size as i32).collect();
        self.tensors.push(Some(Tensor {
            shape,
            has_rank: true,
            ..Tensor::new(&format!("port {id}"), dtype)
        }));
        id
    }

    fn add_node(&mut self, position: usize, node: Node) {
        let id = NodeId((self.graph.node_id_limit() + self.nodes.len()) as u32);
        self.nodes.insert(position, (id, node));
    }

    fn wrap_inputs(&mut self, arrays: &[Array]) -> Evaluated<Vec<Array>> {
        let mut packed = Vec::new();
        for (id, array) in std::mem::take(&mut self.inputs).into_iter().zip(arrays) {
            let tensor = self.graph.tensor(id);
            let fits_int32 =
                array.integers().is_ok_and(|all| all.iter().all(|&one| i32::try_from(one).is_ok()));
            let Some(carrier) = Carrier::of(tensor, array.dtype(), fits_int32).filter(|_| !array.is_empty())
            else {
                // What cannot be fed, such as strings, becomes a constant.
                let data = Some(array.to_bytes()).filter(|bytes| !bytes.is_empty()).map(Into::into);
                self.tensors[id.index()] = Some(Tensor { data, ..tensor.clone() });
                continue;
            };
            let array = carrier.pack(array)?;
            if array.dtype() == tensor.dtype {
                self.tensors[id.index()] =
                    Some(Tensor { name: format!("port {id}").as_str().into(), ..tensor.clone() });
                self.inputs.push(id);
            } else {
                let port = self.add_port(array.dtype(), array.shape());
                self.add_node(0, Node::new(carrier.operators().0, &[port], &[id]));
                self.inputs.push(port);
            }
            packed.push(array);
        }
        Ok(packed)
    }

    fn wrap_outputs(&mut self, facts: &[Fact]) -> Vec<(DType, Option<Reading>)> {
        let ids = std::mem::take(&mut self.outputs);
        ids.into_iter()
            .map(|id| (facts[id.index()].dtype, self.wrap_output(id, &facts[id.index()])))
            .collect()
    }

    fn wrap_output(&mut self, id: TensorId, fact: &Fact) -> Option<Reading> {
        let (graph, position) = (self.graph, self.outputs.len());
        let is_index =
            graph.producer(id).is_some_and(|node| matches!(graph.node(node).op, Op::ARG_MAX | Op::ARG_MIN));
        let carrier = Carrier::of(graph.tensor(id), fact.dtype, is_index)?;
        let is_sure = fact.is_inferred() || graph.producer(id).is_none();
        let rank = fact.shape.as_ref().map_or(graph.tensor(id).shape.len(), |dims| dims.len());
        let sizes = fact.sizes().filter(|_| is_sure).or_else(|| (rank == 0).then(Vec::new));
        let shape = sizes.and_then(|sizes| unsigned_shape(&sizes).ok());
        // LiteRT.js allocates an output as it is stored, and not an empty one. A smaller result leaves the rest unused.
        let room = match &shape {
            Some(shape) if shape.contains(&0) => vec![1],
            Some(shape) => carrier.shape(shape),
            None => vec![ROOM],
        };
        self.add_output(Node::new(carrier.operators().1, &[id], &[]), carrier.dtype(), &room);
        if shape.is_none() {
            let sizes = self.add_port(DType::I32, &[rank]);
            self.add_node(
                self.nodes.len(),
                Node::new(Op::SHAPE, &[id], &[sizes]).with(Shape::OUT_TYPE, DType::I32),
            );
            self.add_output(Node::new(Op::CAST, &[sizes], &[]), DType::I32, &[rank]);
        }
        Some(Reading { carrier, position, shape })
    }

    fn add_output(&mut self, node: Node, dtype: DType, shape: &[usize]) {
        let port = self.add_port(dtype, shape);
        self.add_node(self.nodes.len(), node.with_output(port));
        self.outputs.push(port);
    }

    fn finish(self) -> Graph {
        Graph::with_gaps(self.graph.name.clone(), self.tensors, self.nodes, self.inputs, self.outputs)
    }
}
