//! How LiteRT splits a subgraph between a delegate and its own kernels.

use super::signature::Candidate;
use crate::graph::NodeId;
use crate::schema::{DType, Op};

/// One subgraph's operators in the order of execution, each with whether the delegate's rules accept it.
pub struct Offer<'a> {
    pub candidate: Candidate<'a>,
    pub subgraph: usize,
    pub operators: &'a [(NodeId, bool)],
}

/// For each operator of the offer, a number that those of one partition share, or `None` if the CPU runs it.
pub type Partitioner = fn(&Offer) -> Vec<Option<u32>>;

/// Every partition that LiteRT forms. The delegate and the CPU take turns, and each runs all that it can in its turn.
pub fn in_turns(&Offer { candidate, subgraph, operators }: &Offer) -> Vec<Option<u32>> {
    let graph = &candidate.model.subgraphs[subgraph];
    // The first operator's side has the even turns.
    let starts_on_device = operators.first().is_some_and(|&(_, is_accepted)| is_accepted);
    let mut turns = vec![0u32; graph.node_id_limit()];
    let mut last_with_state = None;
    let turn_of = |&(id, is_accepted): &(NodeId, bool)| {
        let producers = graph.node(id).reads().filter_map(|operand| graph.producer(operand));
        // Operators that may have state keep their order.
        let node = graph.node(id);
        let may_have_state = matches!(node.op, Op::CALL_ONCE | Op::IF | Op::WHILE)
            || node.reads_and_writes().any(|tensor| graph.tensor(tensor).dtype == DType::Resource);
        let earlier = if may_have_state { last_with_state.replace(id) } else { None };
        let ready = producers.chain(earlier).map(|producer| turns[producer.index()]).max().unwrap_or(0);
        let turn = ready + u32::from((ready % 2 == 0) != (is_accepted == starts_on_device));
        turns[id.index()] = turn;
        is_accepted.then_some(turn)
    };
    operators.iter().map(turn_of).collect()
}
