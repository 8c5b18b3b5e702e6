//! When each tensor is alive, as Micro counts it: one moment for each operator, and one for entering a subgraph.

use crate::devices::prelude::*;

/// A subgraph is walked again for each call of it, which nested calls can make exponential.
const MOST_REVISITS: usize = 1 << 20;

/// The first and last moment. Both are -1 for what is never reached, so all such tensors are alive together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lifetime {
    pub first: i32,
    pub last: i32,
}

pub struct Lifetimes {
    /// By subgraph, then by tensor id.
    pub tensors: Vec<Vec<Lifetime>>,
    /// By subgraph, then by node id. An operator lasts until the subgraphs that it calls have run.
    pub operators: Vec<Vec<Lifetime>>,
    is_called: Vec<bool>,
    now: i32,
}

pub enum TooTangled {
    Recursive,
    TooManyCalls,
}

/// What is still to do. A stack of these stands in for recursion, since a file decides how deep calls go.
enum Task {
    Call(usize),
    Start(usize, usize),
    Finish(usize, usize),
    Return(usize),
}

impl Lifetime {
    const NEVER: Lifetime = Lifetime { first: -1, last: -1 };

    fn begin(&mut self, now: i32) {
        if self.first < 0 {
            self.first = now;
        }
    }
}

impl Lifetimes {
    pub fn of(candidate: Candidate) -> Result<Lifetimes, TooTangled> {
        let (model, graphs) = (candidate.model, &candidate.model.subgraphs);
        let mut lifetimes = Lifetimes {
            tensors: graphs.iter().map(|graph| vec![Lifetime::NEVER; graph.tensor_id_limit()]).collect(),
            operators: graphs.iter().map(|graph| vec![Lifetime::NEVER; graph.node_id_limit()]).collect(),
            is_called: vec![false; graphs.len()],
            now: -1,
        };
        let orders: Vec<_> = graphs.iter().map(|graph| graph.order()).collect();
        let (mut is_running, mut revisits) = (vec![false; graphs.len()], 0);
        let mut tasks = Vec::from_iter((!graphs.is_empty()).then_some(Task::Call(0)));
        while let Some(task) = tasks.pop() {
            match task {
                Task::Call(subgraph) => {
                    if std::mem::replace(&mut is_running[subgraph], true) {
                        return Err(TooTangled::Recursive);
                    }
                    if std::mem::replace(&mut lifetimes.is_called[subgraph], true) {
                        let (graph, order) = (&graphs[subgraph], &orders[subgraph]);
                        let operands = order.iter().map(|&id| 1 + graph.node(id).reads_and_writes().count());
                        revisits +=
                            1 + graph.inputs().len() + graph.outputs().len() + operands.sum::<usize>();
                        if revisits > MOST_REVISITS {
                            return Err(TooTangled::TooManyCalls);
                        }
                    }
                    lifetimes.now += 1;
                    lifetimes.write(subgraph, graphs[subgraph].inputs());
                    tasks.extend([Task::Return(subgraph), Task::Start(subgraph, 0)]);
                }
                Task::Start(subgraph, position) => {
                    let Some(&id) = orders[subgraph].get(position) else { continue };
                    let node = graphs[subgraph].node(id);
                    lifetimes.now += 1;
                    lifetimes.operators[subgraph][id.index()].begin(lifetimes.now);
                    lifetimes.write(subgraph, &node.outputs);
                    tasks.push(Task::Finish(subgraph, position));
                    if matches!(node.op, Op::IF | Op::WHILE | Op::CALL_ONCE) {
                        let callees: Vec<_> = model.callees(node).collect();
                        tasks.extend(callees.into_iter().rev().map(|(_, callee)| Task::Call(callee)));
                    }
                }
                Task::Finish(subgraph, position) => {
                    let id = orders[subgraph][position];
                    for tensor in graphs[subgraph].node(id).reads_and_writes() {
                        lifetimes.tensors[subgraph][tensor.index()].last = lifetimes.now;
                    }
                    lifetimes.operators[subgraph][id.index()].last = lifetimes.now;
                    tasks.push(Task::Start(subgraph, position + 1));
                }
                Task::Return(subgraph) => {
                    lifetimes.write(subgraph, graphs[subgraph].outputs());
                    is_running[subgraph] = false;
                }
            }
        }
        Ok(lifetimes)
    }

    pub fn is_called(&self, subgraph: usize) -> bool {
        self.is_called[subgraph]
    }

    fn write(&mut self, subgraph: usize, tensors: &[TensorId]) {
        for id in tensors {
            let lifetime = &mut self.tensors[subgraph][id.index()];
            lifetime.begin(self.now);
            lifetime.last = self.now;
        }
    }
}
