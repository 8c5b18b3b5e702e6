//! An input as feeding sees it, and the sizes that its dynamic dimensions take.

use std::collections::BTreeMap;

use super::expected::Expected;
use crate::graph::{Tensor, TensorId};
use crate::infer::{Dim, Fact, Symbol, shape_text};
use crate::passes::State;

pub struct Input<'a> {
    pub id: TensorId,
    pub tensor: &'a Tensor,
    /// Its name as messages quote it.
    pub label: String,
    /// Its names in signatures, and then the tensor's own.
    pub names: Vec<String>,
    pub dims: Vec<Dim>,
    /// Whether the file gives it no shape at all, which older writers also did for a scalar.
    pub has_any_rank: bool,
    pub expected: Expected,
    pub seed: u64,
    /// The input of the other model that gets the same values.
    pub twin: Option<Twin<'a>>,
}

pub struct Twin<'a> {
    pub tensor: &'a Tensor,
    pub dims: Vec<Dim>,
    pub is_first: bool,
}

impl<'a> Input<'a> {
    pub fn all(state: &'a State, subgraph: usize) -> Vec<Input<'a>> {
        let graph = &state.model.subgraphs[subgraph];
        let input = |((seed, &id), expected): ((u64, &TensorId), Expected)| {
            let tensor = graph.tensor(id);
            let inferred = state.facts.of(subgraph)[id.index()].shape.as_deref();
            let dims = inferred.map_or_else(|| Fact::stored_dims(tensor), <[Dim]>::to_vec);
            let names = state.model.port_names(subgraph, id).chain([&tensor.name]);
            Input {
                id,
                tensor,
                label: graph.describe_tensor(id),
                names: names.map(ToString::to_string).filter(|name| !name.is_empty()).collect(),
                has_any_rank: dims.is_empty() && !tensor.has_rank,
                dims,
                expected,
                seed,
                twin: None,
            }
        };
        (0..).zip(graph.inputs()).zip(Expected::of_inputs(state, subgraph)).map(input).collect()
    }

    /// Such as `input "image" is INT8 1×96×96×3`.
    pub fn described(&self) -> String {
        format!("input {} is {} {}", self.label, self.tensor.dtype, shape_text(&self.dims))
    }

    /// This input and its twin, the first model's first.
    pub fn family(&self) -> Vec<(&'a Tensor, &[Dim])> {
        let mut family = vec![(self.tensor, &self.dims[..])];
        if let Some(twin) = &self.twin {
            family.insert(usize::from(!twin.is_first), (twin.tensor, &twin.dims));
        }
        family
    }
}

/// Makes twins of the inputs that share a name, then of those that share a shape, and then of the others in their
/// order. Gives the position in `first` of each input of `second`.
pub fn pair<'a>(first: &mut [Input<'a>], second: &mut [Input<'a>]) -> Vec<Option<usize>> {
    let (mut twins, mut is_taken) = (vec![None; second.len()], vec![false; first.len()]);
    for round in 0..3 {
        for (input, twin) in second.iter().zip(&mut twins).filter(|(_, twin)| twin.is_none()) {
            let shares_name = |other: &Input| other.names.iter().any(|name| input.names.contains(name));
            let is_alike = |other: &Input| [shares_name(other), other.dims == input.dims, true][round];
            *twin = (0..first.len()).find(|&at| !is_taken[at] && is_alike(&first[at]));
            twin.inspect(|&at| is_taken[at] = true);
        }
    }
    for (b, twin) in second.iter_mut().zip(&twins) {
        let Some(a) = twin.map(|at| &mut first[at]) else { continue };
        a.expected = a.expected.with(&b.expected);
        (b.expected, b.seed) = (a.expected.clone(), a.seed);
        a.twin = Some(Twin { tensor: b.tensor, dims: b.dims.clone(), is_first: false });
        b.twin = Some(Twin { tensor: a.tensor, dims: a.dims.clone(), is_first: true });
    }
    twins
}

/// The sizes that files have given to dynamic dimensions, which several inputs may share.
#[derive(Clone, Default)]
pub struct Sizes(BTreeMap<Symbol, usize>);

impl Sizes {
    /// A dynamic input takes the size of a twin that has only one.
    pub fn of_twins(inputs: &[Input]) -> Sizes {
        let mut sizes = Sizes::default();
        for input in inputs {
            let fixed =
                |twin: &Twin| twin.dims.iter().map(|dim| sizes.known(dim)).collect::<Option<Vec<_>>>();
            if let Some(shape) = input.twin.as_ref().and_then(fixed) {
                sizes.bind(&input.dims, &shape);
            }
        }
        sizes
    }

    pub fn known(&self, dim: &Dim) -> Option<usize> {
        match dim.as_symbol() {
            Some(symbol) => self.0.get(symbol).copied(),
            None => dim.as_int()?.try_into().ok(),
        }
    }

    /// The known size, or else the one that the file stores.
    pub fn or_stored(&self, dim: &Dim) -> usize {
        let stored = || dim.as_symbol()?.placeholder().try_into().ok();
        self.known(dim).or_else(stored).unwrap_or(1)
    }

    pub fn shape(&self, dims: &[Dim]) -> Vec<usize> {
        dims.iter().map(|dim| self.or_stored(dim)).collect()
    }

    pub fn allows(&self, dims: &[Dim], shape: &[usize]) -> bool {
        self.clone().bind(dims, shape)
    }

    /// Takes the sizes of `shape` if it fits, and says whether it does.
    pub fn bind(&mut self, dims: &[Dim], shape: &[usize]) -> bool {
        let mut bound = self.clone();
        let fits = |(dim, &size): (&Dim, &usize)| match dim.as_symbol() {
            Some(symbol) => *bound.0.entry(symbol.clone()).or_insert(size) == size,
            None => bound.known(dim).is_none_or(|known| known == size),
        };
        let all_fit = dims.len() == shape.len() && dims.iter().zip(shape).all(fits);
        if all_fit {
            *self = bound;
        }
        all_fit
    }
}

/// Such as `1×96×96×3`.
pub fn sizes_text(shape: &[usize]) -> String {
    shape_text(&shape.iter().map(|&size| Dim::Int(size as i64)).collect::<Vec<_>>())
}
