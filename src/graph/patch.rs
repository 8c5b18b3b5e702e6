//! A patch says what a rewrite wants. Applying it gives a change, which can be undone and redone.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::subgraph::{Place, Placed};
use super::{Graph, Node, NodeId, Tensor, TensorId};

/// A node that writes an existing tensor replaces that tensor's producer. Whatever the patch leaves
/// without a use is dropped, so a rewrite lists only what it makes.
pub struct Patch {
    first_new_tensor: u32,
    new_tensors: Vec<Tensor>,
    replaced: Vec<(TensorId, Tensor)>,
    /// New and edited nodes, in the order of execution. A node with an id takes the place of that node.
    written: Vec<(Option<NodeId>, Node)>,
    redirected: Vec<(TensorId, TensorId)>,
    removed: Vec<NodeId>,
}

impl Patch {
    pub fn new(graph: &Graph) -> Patch {
        Patch {
            first_new_tensor: graph.tensor_id_limit() as u32,
            new_tensors: Vec::new(),
            replaced: Vec::new(),
            written: Vec::new(),
            redirected: Vec::new(),
            removed: Vec::new(),
        }
    }

    pub fn add_tensor(&mut self, tensor: Tensor) -> TensorId {
        self.new_tensors.push(tensor);
        TensorId(self.next_tensor().0 - 1)
    }

    /// Replaces a tensor under its id.
    pub fn replace_tensor(&mut self, id: TensorId, tensor: Tensor) {
        self.replaced.push((id, tensor));
    }

    pub fn add_node(&mut self, node: Node) {
        self.written.push((None, node));
    }

    /// Changes a node, which keeps its id.
    pub fn edit_node(&mut self, id: NodeId, node: Node) {
        self.written.push((Some(id), node));
    }

    pub fn remove_node(&mut self, id: NodeId) {
        self.removed.push(id);
    }

    /// Makes every reader of `from` read `to`.
    pub fn redirect(&mut self, from: TensorId, to: TensorId) {
        self.redirected.push((from, to));
    }

    pub fn next_tensor(&self) -> TensorId {
        TensorId(self.first_new_tensor + self.new_tensors.len() as u32)
    }

    /// A tensor that this patch adds.
    pub fn new_tensor(&self, id: TensorId) -> Option<&Tensor> {
        self.new_tensors.get(id.0.checked_sub(self.first_new_tensor)? as usize)
    }

    pub fn redirections(&self) -> &[(TensorId, TensorId)] {
        &self.redirected
    }

    /// The tensors that lose their producer or their readers, if the patch makes no node and no tensor.
    pub fn only_replaces(&self, graph: &Graph) -> Option<Vec<TensorId>> {
        (self.new_tensors.is_empty() && self.written.is_empty()).then(|| {
            let removed = self.removed.iter().flat_map(|&id| graph.node(id).outputs.iter().copied());
            let replaced = self.replaced.iter().map(|(id, _)| *id);
            removed.chain(replaced).chain(self.redirected.iter().map(|(from, _)| *from)).collect()
        })
    }

    /// Merges another patch into this one. It must pass `only_replaces`, and touch none of the same tensors.
    pub fn append(&mut self, other: Patch) {
        self.replaced.extend(other.replaced);
        self.redirected.extend(other.redirected);
        self.removed.extend(other.removed);
    }
}

/// Why a patch would leave the graph broken. Ids are those of the graph before the patch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PatchError {
    /// The tensor lost its producer, but something still needs it.
    StillNeeded(TensorId),
    /// Some node would run before its operand is computed.
    OutOfOrder,
}

/// Before and after, for each node and tensor that a patch touched.
#[derive(Clone, Debug, Default)]
pub struct Change {
    nodes: BTreeMap<NodeId, [Option<Placed>; 2]>,
    tensors: BTreeMap<TensorId, [Option<Rc<Tensor>>; 2]>,
}

impl Change {
    /// What was replaced in a copy of `before`. Copies share all else, so no node or tensor is compared.
    pub(super) fn between(before: &Graph, after: &Graph) -> Change {
        let mut change = Change::default();
        for id in (0..).map(NodeId).take(after.node_id_limit()) {
            let sides = [before, after].map(|graph| graph.placed(id));
            let [old, new] = sides.map(|side| side.map(|placed| (Rc::as_ptr(&placed.node), &placed.place)));
            change.nodes.extend((old != new).then(|| (id, sides.map(|side| side.cloned()))));
        }
        for id in (0..).map(TensorId).take(after.tensor_id_limit()) {
            let sides = [before, after].map(|graph| graph.shared_tensor(id));
            let [old, new] = sides.map(|side| side.map(Rc::as_ptr));
            change.tensors.extend((old != new).then(|| (id, sides.map(|side| side.cloned()))));
        }
        change
    }

    pub(super) fn is_empty(&self) -> bool {
        self.nodes.is_empty() && self.tensors.is_empty()
    }

    /// Each touched node, before and after.
    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, Option<&Node>, Option<&Node>)> {
        fn node(slot: &Option<Placed>) -> Option<&Node> {
            slot.as_ref().map(|placed| &*placed.node)
        }
        self.nodes.iter().map(|(&id, [before, after])| (id, node(before), node(after)))
    }

    /// Each touched tensor, before and after.
    pub fn tensors(&self) -> impl Iterator<Item = (TensorId, Option<&Tensor>, Option<&Tensor>)> {
        self.tensors.iter().map(|(&id, [before, after])| (id, before.as_deref(), after.as_deref()))
    }

    /// What a touched tensor was, unless it is new.
    pub fn tensor_before(&self, id: TensorId) -> Option<&Tensor> {
        self.tensors.get(&id)?[0].as_deref()
    }

    pub fn is_new(&self, id: TensorId) -> bool {
        self.tensors.get(&id).is_some_and(|[before, _]| before.is_none())
    }

    pub fn undo(&self, graph: &mut Graph) {
        self.restore(graph, 0);
    }

    pub fn redo(&self, graph: &mut Graph) {
        self.restore(graph, 1);
    }

    fn restore(&self, graph: &mut Graph, side: usize) {
        for (&id, sides) in &self.tensors {
            graph.put_tensor(id, sides[side].clone());
        }
        for (&id, sides) in &self.nodes {
            graph.put_node(id, sides[side].clone());
        }
    }

    /// Sets or removes a tensor of the graph, and records that in this change.
    pub fn set_tensor(&mut self, graph: &mut Graph, id: TensorId, tensor: Option<Tensor>) {
        let new = tensor.map(Rc::new);
        let old = graph.put_tensor(id, new.clone());
        self.tensors.entry(id).or_insert([old, None])[1] = new;
    }

    fn set_node(&mut self, graph: &mut Graph, id: NodeId, new: Option<Placed>) {
        let old = graph.put_node(id, new.clone());
        self.nodes.entry(id).or_insert([old, None])[1] = new;
    }

    /// Applies `patch` at `anchor`, or leaves the graph as it was. A node that `has_effects` stays though unused.
    pub fn apply(
        graph: &mut Graph,
        patch: Patch,
        anchor: NodeId,
        has_effects: impl Fn(&Graph, &Node) -> bool,
    ) -> Result<Change, PatchError> {
        let mut change = Change::default();
        let anchor_place = graph.place(anchor).clone();
        let displaced = displaced_nodes(graph, &patch);
        let edits_in_place =
            patch.written.iter().all(|(id, node)| id.is_some_and(|id| fits_at(graph, node, id)));

        for (id, tensor) in
            (patch.first_new_tensor..).map(TensorId).zip(patch.new_tensors).chain(patch.replaced)
        {
            change.set_tensor(graph, id, Some(tensor));
        }
        for id in displaced {
            change.set_node(graph, id, None);
        }
        // Node ids only grow, so they also keep the places made at one anchor apart.
        let serial = graph.node_id_limit() as u32;
        for (position, (id, node)) in (0..).zip(patch.written) {
            let place = match id {
                Some(id) if edits_in_place => graph.place(id).clone(),
                _ => Place {
                    inserted: [&anchor_place.inserted[..], &[serial, position]].concat(),
                    ..anchor_place
                },
            };
            let id = id.unwrap_or(NodeId(graph.node_id_limit() as u32));
            change.set_node(graph, id, Some(Placed { node: Rc::new(node), place }));
        }
        change.redirect(graph, &patch.redirected.into_iter().collect());
        change.drop_orphans(graph, has_effects);
        match change.find_error(graph) {
            None => Ok(change),
            Some(error) => {
                change.undo(graph);
                Err(error)
            }
        }
    }

    /// Rewrites each reader once, however many of its operands change.
    fn redirect(&mut self, graph: &mut Graph, targets: &BTreeMap<TensorId, TensorId>) {
        let readers: BTreeSet<_> = targets.keys().flat_map(|&from| graph.readers(from)).copied().collect();
        for reader in readers {
            let mut node = graph.node(reader).clone();
            for input in node.inputs.iter_mut().flatten() {
                *input = *targets.get(input).unwrap_or(input);
            }
            let place = graph.place(reader).clone();
            self.set_node(graph, reader, Some(Placed { node: Rc::new(node), place }));
        }
    }

    fn drop_orphans(&mut self, graph: &mut Graph, has_effects: impl Fn(&Graph, &Node) -> bool) {
        let operands = |node: &Node| node.reads_and_writes().collect::<Vec<_>>();
        let mut candidates: Vec<_> =
            self.nodes().filter_map(|(_, before, _)| before).flat_map(operands).collect();
        candidates.extend(self.tensors.keys());
        while let Some(id) = candidates.pop() {
            if graph.get_tensor(id).is_none() || graph.is_used(id) || graph.is_input(id) {
                continue;
            }
            let Some(producer) = graph.producer(id) else {
                self.set_tensor(graph, id, None);
                continue;
            };
            let node = graph.node(producer);
            if !node.outputs.iter().any(|&output| graph.is_used(output)) && !has_effects(graph, node) {
                candidates.extend(operands(node));
                self.set_node(graph, producer, None);
            }
        }
    }

    fn find_error(&self, graph: &Graph) -> Option<PatchError> {
        let mut former_outputs =
            self.nodes().filter_map(|(_, before, _)| before).flat_map(|node| &node.outputs);
        let is_lost =
            |id: TensorId| graph.is_used(id) && graph.producer(id).is_none() && !graph.is_constant(id);
        if let Some(&id) = former_outputs.find(|&&id| is_lost(id)) {
            return Some(PatchError::StillNeeded(id));
        }
        let mut written = self.nodes().filter_map(|(id, _, after)| Some((id, after?)));
        written.any(|(id, node)| !fits_at(graph, node, id)).then_some(PatchError::OutOfOrder)
    }
}

/// The nodes that the patch removes, or whose outputs it gives to another node.
fn displaced_nodes(graph: &Graph, patch: &Patch) -> Vec<NodeId> {
    let rewritten = patch.written.iter().flat_map(|(_, node)| node.outputs.iter().copied());
    let producers = rewritten.filter(|id| id.0 < patch.first_new_tensor).filter_map(|id| graph.producer(id));
    let edited: BTreeSet<_> = patch.written.iter().filter_map(|(id, _)| *id).collect();
    producers.filter(|id| !edited.contains(id)).chain(patch.removed.iter().copied()).collect()
}

/// Whether `node`, at the place of `id`, runs after its operands' producers and before its results' readers.
fn fits_at(graph: &Graph, node: &Node, id: NodeId) -> bool {
    let exists = |tensor: &TensorId| tensor.index() < graph.tensor_id_limit();
    let place = graph.place(id);
    let mut producers = node.reads().filter(exists).filter_map(|input| graph.producer(input));
    let mut readers = node.outputs.iter().copied().filter(exists).flat_map(|output| graph.readers(output));
    producers.all(|producer| graph.place(producer) < place)
        && readers.all(|&reader| place < graph.place(reader))
}
