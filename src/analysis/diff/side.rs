//! One subgraph of one model, described without its names, its numbering or its order of operators.

use std::collections::HashMap;
use std::io;

use super::hash;
use super::options::{self, Setting};
use super::weights::{Reals, Signs};
use crate::data::Identity;
use crate::format::container::zip::Entry;
use crate::graph::{Graph, Model, Node, NodeId, Quantization, Tensor, TensorId};
use crate::infer::{Dim, Fact, Facts, shape_text};
use crate::schema::Op;

/// Constants with fewer elements recur by chance, so they do not identify an operator.
const MIN_WEIGHTS: u64 = 16;
/// How many operators downstream are looked at to tell similar operators apart.
const LOOKAHEAD: usize = 4;
const MAX_CONVERSIONS: usize = 4;

#[derive(Clone, Copy)]
pub struct ComparedModel<'a> {
    pub model: &'a Model,
    pub facts: &'a Facts,
    pub attachments: &'a [Entry],
}

/// Where a tensor's value comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Input(usize),
    /// An operator, and which of its results.
    Result(usize, usize),
    /// A constant or a variable.
    Stored,
}

/// What operators are matched by. Most are hashes.
#[derive(Clone, Default)]
pub struct Traits {
    pub kind: u64,
    pub options: u64,
    pub shapes: u64,
    /// The shape of its largest constant. `signs` are of that constant too.
    pub constant_shape: u64,
    /// The bytes of its constants, if it has any.
    pub constants: Option<u64>,
    pub has_weights: bool,
    pub signs: Signs,
    pub name: Option<u64>,
    /// Everything that is compared, but for where its operands come from.
    pub exact: u64,
    /// A hash of `exact` for this operator and for everything that it depends on.
    pub upstream: u64,
    /// The kinds of its producers, of its readers, and of a few operators downstream.
    pub context: [u64; 3],
}

/// One subgraph of A or B. An operator goes by its *rank*: its position in an order that follows from the edges alone.
pub struct Side<'a> {
    pub subject: ComparedModel<'a>,
    pub index: usize,
    pub graph: &'a Graph,
    pub order: Vec<NodeId>,
    ranks: Vec<usize>,
    sources: Vec<Source>,
    pub traits: Vec<Traits>,
    pub settings: Vec<Vec<Setting>>,
    /// Equal for two subgraphs that differ in nothing but names and numbering.
    pub fingerprint: u64,
}

/// The hash and the signs of each range of the file, which many tensors may share.
pub type Digests = HashMap<Identity, (u64, Signs)>;

impl<'a> Side<'a> {
    pub fn new(subject: ComparedModel<'a>, index: usize, digests: &mut Digests) -> io::Result<Side<'a>> {
        let graph = &subject.model.subgraphs[index];
        let mut side = Side {
            subject,
            index,
            graph,
            order: graph.order(),
            ranks: vec![0; graph.node_id_limit()],
            sources: vec![Source::Stored; graph.tensor_id_limit()],
            traits: Vec::new(),
            settings: Vec::new(),
            fingerprint: 0,
        };
        side.number();
        for rank in 0..side.order.len() {
            let settings = options::of(side.node(rank))?;
            side.traits.push(side.describe(side.node(rank), &settings, digests)?);
            side.settings.push(settings);
        }
        side.rearrange(&super::order::canonical(&side));
        side.add_context();
        side.fingerprint = side.whole_hash()?;
        Ok(side)
    }

    pub fn node(&self, rank: usize) -> &'a Node {
        self.graph.node(self.order[rank])
    }

    pub fn rank(&self, id: NodeId) -> usize {
        self.ranks[id.index()]
    }

    pub fn source(&self, id: TensorId) -> Source {
        self.sources[id.index()]
    }

    pub fn producer(&self, id: TensorId) -> Option<usize> {
        match self.source(id) {
            Source::Result(rank, _) => Some(rank),
            _ => None,
        }
    }

    pub fn ports(&self, is_output: bool) -> &'a [TensorId] {
        if is_output { self.graph.outputs() } else { self.graph.inputs() }
    }

    /// Whether the operator only stores the same numbers another way.
    pub fn is_conversion(&self, rank: usize) -> bool {
        matches!(self.node(rank).op, Op::QUANTIZE | Op::DEQUANTIZE)
    }

    /// The tensor before any conversions that `skips` lets pass.
    pub fn unconverted(&self, mut id: TensorId, skips: &dyn Fn(usize) -> bool) -> TensorId {
        for _ in 0..MAX_CONVERSIONS {
            let conversion = self.producer(id).filter(|&rank| self.is_conversion(rank) && skips(rank));
            let Some(operand) = conversion.and_then(|rank| self.node(rank).input(0)) else { break };
            id = operand;
        }
        id
    }

    pub fn fact(&self, id: TensorId) -> &'a Fact {
        &self.subject.facts.of(self.index)[id.index()]
    }

    /// A shape as text. A size that depends on data is `?`, since its usual name holds a tensor's index.
    pub fn shape(&self, id: TensorId) -> String {
        let fact = self.fact(id);
        let Some(dims) = &fact.shape else { return fact.shape_text() };
        let plain = |dim: &Dim| match dim.symbols().iter().all(|symbol| symbol.is_input()) {
            true => dim.clone(),
            false => Dim::Unknown,
        };
        shape_text(&dims.iter().map(plain).collect::<Vec<_>>())
    }

    /// What its subgraph's signatures call a tensor. `None` if there are none.
    pub fn port_names(&self, id: TensorId) -> Option<String> {
        let signatures = &self.subject.model.signatures;
        let mut own = signatures.of(self.index);
        let has_several = own.next().map(|_| own.next().is_some())?;
        let names = signatures.naming(self.index, id).map(|(signature, name)| match has_several {
            true => format!("{name} of {}", signature.key),
            false => name.to_string(),
        });
        Some(
            Some(super::sorted_list(names.collect()))
                .filter(|list| !list.is_empty())
                .unwrap_or("none".into()),
        )
    }

    /// A hash of a tensor's quantization, or 0 if it has none.
    pub fn quantization(&self, tensor: &Tensor) -> io::Result<u64> {
        let Some(quantization) = tensor.effective_quantization() else { return Ok(0) };
        let Quantization { scale, zero_point, axis, details, .. } = quantization;
        let has_axis = scale.len() > 1 && tensor.shape.len() > 1;
        let mut parts =
            vec![hash::of_bytes(bytemuck::cast_slice(scale)), if has_axis { *axis as u64 } else { 0 }];
        // One zero point may stand for many equal ones, and none for zeros.
        match zero_point.iter().all(|point| Some(point) == zero_point.first()) {
            true => parts.push(zero_point.first().map_or(0, |&point| point as u64)),
            false => parts.push(hash::of_bytes(bytemuck::cast_slice(zero_point))),
        }
        if let Some(details) = details {
            let settings = options::of_record(details, &|name| Quantization::TENSOR_FIELDS.contains(&name))?;
            parts.extend([hash::of_text(details.table.name), options::fingerprint(&settings)]);
        }
        for id in quantization.side_tensors() {
            if let Some(data) = self.graph.get_tensor(id).and_then(|tensor| tensor.data.as_ref()) {
                parts.push(data.digest()?);
            }
        }
        Ok(hash::of_all(&parts))
    }

    fn number(&mut self) {
        for (rank, &id) in self.order.iter().enumerate() {
            self.ranks[id.index()] = rank;
            for (result, output) in self.graph.node(id).outputs.iter().enumerate() {
                self.sources[output.index()] = Source::Result(rank, result);
            }
        }
        for (position, input) in self.graph.inputs().iter().enumerate() {
            self.sources[input.index()] = Source::Input(position);
        }
    }

    fn rearrange(&mut self, new_order: &[usize]) {
        self.order = new_order.iter().map(|&rank| self.order[rank]).collect();
        self.traits = new_order.iter().map(|&rank| self.traits[rank].clone()).collect();
        self.settings = new_order.iter().map(|&rank| std::mem::take(&mut self.settings[rank])).collect();
        self.number();
    }

    pub fn stored_type(&self, id: TensorId) -> io::Result<u64> {
        let tensor = self.graph.tensor(id);
        let shape = hash::of_bytes(bytemuck::cast_slice(&tensor.shape));
        Ok(hash::of_all(&[hash::of_text(tensor.dtype.short_name()), shape, self.quantization(tensor)?]))
    }

    /// Operators are described in the order of execution, so `upstream` is known of its producers.
    fn describe(&self, node: &Node, settings: &[Setting], digests: &mut Digests) -> io::Result<Traits> {
        let mut traits = Traits {
            kind: hash::of_all(&[node.op.0 as u64, hash::of_text(&node.title())]),
            options: options::fingerprint(settings),
            name: node.outputs.first().and_then(|&id| hash::of_name(self.graph.tensor(id).name.as_bytes())),
            ..Traits::default()
        };
        let (mut exact, mut upstream, mut most_values) = (vec![traits.kind, traits.options], Vec::new(), 0);
        for &output in &node.outputs {
            let sizes = self.fact(output).shape.iter().flat_map(|dims| dims.iter());
            let sizes: Vec<_> = sizes.map(|dim| dim.as_int().unwrap_or(-1) as u64).collect();
            traits.shapes = hash::of_all(&[traits.shapes, hash::of_all(&sizes)]);
            exact.push(self.stored_type(output)?);
        }
        for id in node.reads() {
            match self.source(id) {
                Source::Result(rank, result) => {
                    upstream.extend([self.traits.get(rank).map_or(0, |made| made.upstream), result as u64]);
                }
                Source::Input(_) => upstream.push(self.stored_type(id)?),
                Source::Stored => exact.push(self.stored_type(id)?),
            }
            let constant = self.unconverted(id, &|_| true);
            let tensor = self.graph.tensor(constant);
            let Some(data) = tensor.data.as_ref().filter(|_| self.source(constant) == Source::Stored) else {
                continue;
            };
            let (digest, signs) = match digests.get(&data.identity()) {
                Some(&known) => known,
                None => {
                    let signs = Reals::of(self.graph, constant)
                        .map_or(Ok(Signs::default()), |reals| reals.signs())?;
                    *digests.entry(data.identity()).or_insert((data.digest()?, signs))
                }
            };
            traits.constants = Some(hash::of_all(&[traits.constants.unwrap_or(0), digest]));
            let count = tensor.element_count().unwrap_or(0);
            if count > most_values {
                (most_values, traits.signs) = (count, signs);
                traits.constant_shape = hash::of_bytes(bytemuck::cast_slice(&tensor.shape));
            }
        }
        exact.extend(traits.constants);
        traits.has_weights = most_values >= MIN_WEIGHTS;
        traits.exact = hash::of_all(&exact);
        traits.upstream = hash::of_all(&[traits.exact, hash::of_all(&upstream)]);
        Ok(traits)
    }

    /// Conversions are passed over, so that a model and its quantized version have the same contexts.
    fn add_context(&mut self) {
        let mut edges = Vec::new();
        for reader in (0..self.order.len()).filter(|&rank| !self.is_conversion(rank)) {
            for (position, id) in (0..).zip(self.node(reader).reads()) {
                let producer = self.producer(self.unconverted(id, &|_| true));
                edges.extend(producer.map(|producer| (producer, reader, position)));
            }
        }
        let link = |hash: &mut u64, parts: &[u64]| *hash = hash.wrapping_add(hash::of_all(parts));
        for &(producer, reader, position) in &edges {
            let [above, below] = [producer, reader].map(|rank| self.traits[rank].kind);
            link(&mut self.traits[reader].context[0], &[above, position]);
            link(&mut self.traits[producer].context[1], &[below, position]);
        }
        for _ in 0..LOOKAHEAD {
            let mut next = vec![0; self.order.len()];
            for &(producer, reader, position) in &edges {
                let below = &self.traits[reader];
                link(&mut next[producer], &[below.kind, below.context[2], position]);
            }
            self.traits.iter_mut().zip(next).for_each(|(traits, hash)| traits.context[2] = hash);
        }
    }

    fn whole_hash(&self) -> io::Result<u64> {
        let wire = |id| match self.source(id) {
            Source::Input(position) => [1, position as u64, 0],
            Source::Result(rank, result) => [2, rank as u64, result as u64],
            Source::Stored => [3, 0, 0],
        };
        let mut parts = vec![self.order.len() as u64, self.graph.inputs().len() as u64];
        for (rank, traits) in self.traits.iter().enumerate() {
            parts.push(traits.exact);
            self.node(rank).reads().for_each(|id| parts.extend(wire(id)));
        }
        for &id in self.graph.inputs().iter().chain(self.graph.outputs()) {
            parts.push(self.stored_type(id)?);
            parts.extend(wire(id));
        }
        Ok(hash::of_all(&parts))
    }

    /// The ranks in the order of execution.
    pub fn running_order(&self) -> Vec<usize> {
        let mut ranks: Vec<_> = (0..self.order.len()).collect();
        ranks.sort_by_key(|&rank| self.graph.place(self.order[rank]));
        ranks
    }
}
