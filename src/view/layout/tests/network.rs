//! Graphs put together from the parts that models are made of.

use super::*;

#[derive(Default)]
pub struct Network {
    pub blocks: Vec<Block>,
    operands: Vec<Vec<usize>>,
}

impl Network {
    pub fn block(&mut self, operands: &[usize]) -> usize {
        self.blocks.push(BLOCK);
        self.operands.push(operands.to_vec());
        self.blocks.len() - 1
    }

    pub fn minor(&mut self, operands: &[usize]) -> usize {
        let block = self.block(operands);
        self.blocks[block].is_minor = true;
        block
    }

    pub fn chain(&mut self, from: usize, length: usize) -> usize {
        (0..length).fold(from, |last, _| self.block(&[last]))
    }

    /// Its filter and bias are computed, as in a float16 model.
    pub fn convolution(&mut self, from: usize) -> usize {
        let (filter, bias) = (self.minor(&[]), self.minor(&[]));
        self.block(&[from, filter, bias])
    }

    /// Branches that fork and join, nested `depth` deep. It can be drawn with no crossing.
    pub fn nest(&mut self, from: usize, depth: usize, rng: &mut fastrand::Rng) -> usize {
        let fork = self.chain(from, rng.usize(1..3));
        if depth == 0 || rng.u8(..4) == 0 {
            return fork;
        }
        let mut ends: Vec<_> = (0..rng.usize(1..4)).map(|_| self.nest(fork, depth - 1, rng)).collect();
        if rng.bool() {
            ends.insert(rng.usize(..=ends.len()), fork);
        }
        self.block(&ends)
    }

    pub fn lay_out(&self) -> Layout {
        let nets = nets_of(&self.operands);
        let layout = lay_out(&self.blocks, &nets, &[]);
        check_invariants(&nets, &layout);
        layout
    }

    /// The blocks whose arrows do not arrive from left to right in operand order.
    pub fn out_of_order(&self, layout: &Layout) -> Vec<usize> {
        let mut arrows: Vec<_> = self.operands.iter().map(|operands| vec![0; operands.len()]).collect();
        for (net, route) in nets_of(&self.operands).iter().zip(&layout.routes) {
            for (sink, tap) in net.sinks.iter().zip(&route.taps) {
                arrows[sink.block][sink.operand] = tap.to.x;
            }
        }
        (0..arrows.len()).filter(|&block| !arrows[block].is_sorted()).collect()
    }
}
