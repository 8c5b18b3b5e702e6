//! What operators share between runs of a model.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::graph::Node;
use crate::schema::{DType, Text};
use crate::tensor::Array;

#[derive(Default)]
pub struct Resources {
    /// The handle of each resource variable, by its container and name.
    pub(super) handles: HashMap<[Text; 2], i32>,
    pub(super) variables: HashMap<i32, Array>,
    /// The hash tables that have been filled, by their handles.
    pub(super) tables: HashMap<i32, Table>,
    /// The subgraphs that CALL_ONCE has run.
    pub(super) initializers: HashSet<i64>,
    /// The counter of each operator that has drawn random numbers.
    pub(super) counters: HashMap<usize, u128>,
    /// The noise that each spectral subtraction has estimated.
    pub(super) noise: HashMap<usize, Vec<u32>>,
}

/// The key of what one node keeps. Its address tells it from the nodes of all subgraphs.
pub(super) fn identity(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

pub(super) struct Table {
    pub key_dtype: DType,
    /// For the bytes of each key, the position of its value.
    pub positions: HashMap<Rc<[u8]>, usize>,
    pub values: Array,
}
