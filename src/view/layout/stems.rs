//! A stem is the vertical line on which a block's one major input arrives, with its minor inputs beside it.
//!
//! A stem lets a fork happen above the weights of its branches, which it would otherwise cross, and lets the main
//! path run straight past a shape computation.

use super::{Block, Net};

pub struct Stems {
    /// By block: the net that a stem would carry.
    nets: Vec<Option<usize>>,
    /// By block: whether it needs a layer between itself and that net's source.
    needs_room: Vec<bool>,
}

impl Stems {
    pub fn new(blocks: &[Block], nets: &[Net]) -> Stems {
        let count = blocks.len();
        let mut stems = Stems { nets: vec![None; count], needs_room: vec![false; count] };
        let (mut has_major, mut has_weights) = (vec![false; count], vec![false; count]);
        for (id, net) in nets.iter().enumerate() {
            for sink in net.sinks.iter().filter(|sink| !blocks[sink.block].is_minor) {
                if blocks[net.source].is_minor {
                    has_weights[sink.block] |= net.sinks.len() == 1;
                } else {
                    let is_first = !std::mem::replace(&mut has_major[sink.block], true);
                    stems.nets[sink.block] = is_first.then_some(id);
                }
            }
        }
        for (id, net) in nets.iter().enumerate() {
            let readers = net.sinks.iter().map(|sink| sink.block);
            let branches = readers.filter(|&block| has_weights[block] && stems.nets[block] == Some(id));
            if branches.clone().nth(1).is_some() {
                branches.for_each(|block| stems.needs_room[block] = true);
            }
        }
        stems
    }

    /// How many layers to keep between a block and one of its sources.
    pub fn room(&self, source: &Block, reader: usize) -> usize {
        usize::from(self.needs_room[reader] && !source.is_minor)
    }

    pub fn carries(&self, block: usize, net: usize) -> bool {
        self.nets[block] == Some(net)
    }

    /// By block: the layer where its stem starts, which is its own if it has none.
    pub fn tops(&self, blocks: &[Block], nets: &[Net], layers: &[usize]) -> Vec<usize> {
        let mut tops = layers.to_vec();
        for (id, net) in nets.iter().enumerate() {
            let below = layers[net.source] + 1;
            let readers = net.sinks.iter().map(|sink| sink.block);
            let majors = readers.filter(|&block| !blocks[block].is_minor);
            // A net with one reader needs no stem: its lane already runs straight to that reader.
            let first = majors.clone().nth(1).and_then(|_| majors.clone().map(|block| layers[block]).min());
            for block in majors.filter(|&block| self.carries(block, id) && layers[block] > below) {
                let room = usize::from(self.needs_room[block]);
                tops[block] = if first == Some(layers[block]) { below } else { layers[block] - room };
            }
        }
        tops
    }
}
