//! From a device's rules to where each operator runs.

use std::collections::HashMap;
use std::rc::Rc;

use super::partition::Offer;
use super::{Blocker, Candidate, Device, Effect, Kind, OpSignature, Refusal};
use crate::graph::NodeId;

/// A device's answer for each operator. After a step, only those that it touched need asking again.
#[derive(Clone)]
pub struct Verdicts {
    pub device: &'static Device,
    /// By subgraph, then by node id.
    refusals: Vec<Vec<Option<Rc<Refusal>>>>,
}

/// Where an operator runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    /// On the device, in the partition of this number. Each subgraph counts its own from 0.
    Device(u32),
    /// The device would take it, but a delegate leaves it to the CPU with the operators around it.
    Stranded,
    /// It breaks a rule, with this effect.
    Refused(Effect),
}

/// What a device makes of a whole model.
pub struct Placement {
    /// For each subgraph, its operators in the order of execution.
    pub spots: Vec<Vec<(NodeId, Spot)>>,
    /// Those about the file come first. The defects are among them.
    pub blockers: Vec<Blocker>,
}

impl Device {
    /// Why the device does not take the operator, or else what defect it has there.
    fn judge(&self, operator: &OpSignature) -> Option<Refusal> {
        match (self.accepts)(operator) {
            Err(refusal) => Some(self.with_effect(*refusal)),
            Ok(()) => {
                (self.defects)(operator).err().map(|defect| Refusal { effect: Effect::Defect, ..*defect })
            }
        }
    }

    fn with_effect(&self, refusal: Refusal) -> Refusal {
        let has_no_fallback = refusal.effect == Effect::Left && !self.is_delegate();
        Refusal { effect: if has_no_fallback { Effect::Fails } else { refusal.effect }, ..refusal }
    }

    /// Like `Verdicts::place`. For a delegate it also asks the CPU, which must load the model and run the rest.
    pub fn place(&'static self, candidate: Candidate) -> Placement {
        if !self.reads(candidate.format) {
            let rule = format_args!("the file must be {}", self.formats[0]);
            let refusal = Refusal { effect: Effect::Fails, ..*Refusal::new(&rule, &candidate.format) };
            let spots = candidate.model.subgraphs.iter().map(|_| Vec::new()).collect();
            return Placement { spots, blockers: vec![Blocker { subgraph: 0, node: None, refusal }] };
        }
        let mut placement = Verdicts::of(self, candidate).place(candidate);
        if self.is_delegate() {
            placement.fall_back_on(super::CPU, candidate);
        }
        placement
    }
}

impl Verdicts {
    pub fn of(device: &'static Device, candidate: Candidate) -> Verdicts {
        let of_graph = |(subgraph, graph): (usize, &crate::graph::Graph)| {
            let ids = (0..graph.node_id_limit() as u32).map(NodeId);
            ids.map(|id| ask(device, candidate, subgraph, id)).collect()
        };
        Verdicts { device, refusals: candidate.model.subgraphs.iter().enumerate().map(of_graph).collect() }
    }

    pub fn get(&self, subgraph: usize, id: NodeId) -> Option<&Rc<Refusal>> {
        self.refusals[subgraph].get(id.index())?.as_ref()
    }

    pub fn all(&self) -> impl Iterator<Item = &Refusal> {
        self.refusals.iter().flatten().flatten().map(Rc::as_ref)
    }

    /// Asks about an operator again, which may be gone by now. Gives the answer that it had.
    pub fn update(&mut self, candidate: Candidate, subgraph: usize, id: NodeId) -> Option<Rc<Refusal>> {
        self.set(subgraph, id, ask(self.device, candidate, subgraph, id))
    }

    pub fn set(&mut self, subgraph: usize, id: NodeId, refusal: Option<Rc<Refusal>>) -> Option<Rc<Refusal>> {
        let refusals = &mut self.refusals[subgraph];
        refusals.resize(refusals.len().max(id.index() + 1), None);
        std::mem::replace(&mut refusals[id.index()], refusal)
    }

    /// Adds the rules for the whole model, and a delegate's partitions.
    pub fn place(&self, candidate: Candidate) -> Placement {
        let (mut blockers, mut at_nodes) = (Vec::new(), HashMap::new());
        for Blocker { subgraph, node, refusal } in (self.device.loads)(candidate) {
            let refusal = self.device.with_effect(refusal);
            match node {
                Some(id) => _ = at_nodes.entry((subgraph, id)).or_insert(refusal),
                None => blockers.push(Blocker { subgraph, node, refusal }),
            }
        }
        let mut is_left_whole = vec![false; candidate.model.subgraphs.len()];
        for blocker in blockers.iter().filter(|blocker| blocker.refusal.effect == Effect::Left) {
            is_left_whole[blocker.subgraph] = true;
        }
        let mut spots = Vec::new();
        for (subgraph, graph) in candidate.model.subgraphs.iter().enumerate() {
            let refusal = |id| {
                let both = [self.get(subgraph, id).map(Rc::as_ref), at_nodes.get(&(subgraph, id))];
                both.into_iter().flatten().min_by_key(|refusal| refusal.effect)
            };
            let is_taken = |id| refusal(id).is_none_or(|refusal| refusal.effect != Effect::Left);
            let operators: Vec<_> = graph.order().into_iter().map(|id| (id, is_taken(id))).collect();
            let partitions = match self.device.kind {
                Kind::Delegate(_) if is_left_whole[subgraph] => vec![None; operators.len()],
                Kind::Delegate(partition) => partition(&Offer { candidate, subgraph, operators: &operators }),
                Kind::Runtime | Kind::Compiler => vec![Some(0); operators.len()],
            };
            let mut numbers = HashMap::new();
            let spot = |(&(id, is_taken), partition): (&(NodeId, bool), Option<u32>)| {
                // A delegate may do without an operator that its rules refuse, such as one that unpacks weights.
                let refusal = refusal(id).filter(|_| is_taken == partition.is_some());
                // What keeps the model from loading does so wherever the operator would run.
                let of_file = at_nodes.get(&(subgraph, id)).filter(|own| own.effect == Effect::Fails);
                let refusal = of_file.or(refusal);
                blockers.extend(refusal.map(|refusal| Blocker {
                    subgraph,
                    node: Some(id),
                    refusal: refusal.clone(),
                }));
                let next = numbers.len() as u32;
                let number = partition.map(|partition| *numbers.entry(partition).or_insert(next));
                match refusal.map(|refusal| refusal.effect).filter(|&effect| effect != Effect::Defect) {
                    Some(effect) => (id, Spot::Refused(effect)),
                    None => (id, number.map_or(Spot::Stranded, Spot::Device)),
                }
            };
            spots.push(operators.iter().zip(partitions).map(spot).collect());
        }
        Placement { spots, blockers }
    }
}

fn ask(device: &Device, candidate: Candidate, subgraph: usize, id: NodeId) -> Option<Rc<Refusal>> {
    candidate.model.subgraphs[subgraph].get_node(id)?;
    device.judge(&candidate.operator(subgraph, id)).map(Rc::new)
}

impl Spot {
    pub fn is_on_cpu(self) -> bool {
        matches!(self, Spot::Stranded | Spot::Refused(Effect::Left))
    }
}

impl Placement {
    pub fn has(&self, effect: Effect) -> bool {
        self.blockers.iter().any(|blocker| blocker.refusal.effect == effect)
    }

    /// Whether the model loads and runs, with no kernel of the application's own.
    pub fn loads(&self) -> bool {
        !self.has(Effect::Fails) && !self.has(Effect::Unregistered)
    }

    /// How many operators of a subgraph a delegate leaves to the CPU.
    pub fn left_to_cpu(&self, subgraph: usize) -> usize {
        self.spots.get(subgraph).map_or(0, |spots| spots.iter().filter(|(_, spot)| spot.is_on_cpu()).count())
    }

    /// Whether the model loads, and the device rightly runs every operator of the first subgraph. `None` if the file
    /// does not tell.
    pub fn is_whole(&self) -> Option<bool> {
        match self.loads() && !self.has(Effect::Wrong) && self.left_to_cpu(0) == 0 {
            true => (!self.has(Effect::Unknown)).then_some(true),
            false => Some(false),
        }
    }

    /// Adds what `cpu` refuses of the file, and of the operators that a delegate leaves to it.
    fn fall_back_on(&mut self, cpu: &Device, candidate: Candidate) {
        let of_file = (cpu.loads)(candidate).into_iter();
        let mut found: Vec<_> =
            of_file.map(|blocker| Blocker { refusal: cpu.with_effect(blocker.refusal), ..blocker }).collect();
        for (subgraph, spots) in self.spots.iter().enumerate() {
            for &(id, _) in spots.iter().filter(|(_, spot)| spot.is_on_cpu()) {
                let refusal = cpu.judge(&candidate.operator(subgraph, id));
                found.extend(refusal.map(|refusal| Blocker { subgraph, node: Some(id), refusal }));
            }
        }
        for blocker in &mut found {
            blocker.refusal.rule.insert_str(0, "on the CPU, ");
        }
        self.blockers.extend(found);
    }
}
