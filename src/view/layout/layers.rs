//! Which layer each block is in.

use super::lists::Lists;
use super::stems::Stems;
use super::{Block, Net};

/// A branch with more free layers than this below it moves down to its reader. With fewer, it stays at its fork.
const SHORT_SLACK: usize = 6;
/// A net with this many sinks keeps its lane whether or not one sink moves down, so the move costs no room.
const HUB_SINKS: usize = 4;

/// Layers count from 1, which leaves a channel above the first for edges that close a cycle.
pub fn assign(blocks: &[Block], nets: &[Net], stems: &Stems) -> Vec<usize> {
    let count = blocks.len();
    let edges = nets.iter().zip(0..).flat_map(|(net, id)| net.sinks.iter().map(move |sink| (id, sink.block)));
    let inputs = Lists::new(count, edges.clone().map(|(net, sink)| (sink, net)));
    let readers = Lists::new(count, edges.map(|(net, sink)| (nets[net].source, sink)));
    let order = topological_order(count, &inputs, &readers);
    let section_count = blocks.iter().map(|block| block.section + 1).max().unwrap_or(0);
    let sections = Lists::new(section_count, order.iter().map(|&block| (blocks[block].section, block)));

    let mut layers = vec![0usize; count];
    // By block: whether nothing upstream of it feeds any other block. Such a block moves down to its reader.
    let mut is_sole_branch = vec![false; count];
    // The last layer of each section.
    let mut last_layers = Vec::with_capacity(section_count);
    for section in 0..section_count {
        let layer_above = last_layers.last().copied().unwrap_or(0);
        for &block in &sections[section] {
            let sources = || inputs[block].iter().map(|&net| nets[net].source);
            let above = sources().map(|source| layers[source] + stems.room(&blocks[source], block));
            layers[block] = 1 + above.fold(layer_above, usize::max);
            is_sole_branch[block] =
                sources().all(|source| is_sole_branch[source] && readers[source].len() == 1);
        }
        last_layers.push(sections[section].iter().map(|&block| layers[block]).fold(layer_above, usize::max));
    }
    for &block in order.iter().rev() {
        let below = readers[block].iter().map(|&reader| layers[reader] - stems.room(&blocks[block], reader));
        let Some(first_reader) = below.min() else { continue };
        let slack =
            first_reader.min(last_layers[blocks[block].section] + 1).saturating_sub(layers[block] + 1);
        let stretched = inputs[block].iter().filter(|&&net| (2..HUB_SINKS).contains(&nets[net].sinks.len()));
        if is_sole_branch[block] || (slack > SHORT_SLACK && stretched.count() <= 1) {
            layers[block] += slack;
        }
    }
    layers
}

/// Where a cycle leaves no block ready, the first block that is not yet listed goes next.
fn topological_order(count: usize, inputs: &Lists, readers: &Lists) -> Vec<usize> {
    let mut waiting: Vec<_> = (0..count).map(|block| inputs[block].len()).collect();
    let mut order: Vec<_> = (0..count).filter(|&block| waiting[block] == 0).collect();
    let mut first_unlisted = 0;
    for position in 0..count {
        if position == order.len() {
            while waiting[first_unlisted] == 0 {
                first_unlisted += 1;
            }
            waiting[first_unlisted] = 0;
            order.push(first_unlisted);
        }
        for &reader in &readers[order[position]] {
            if waiting[reader] == 1 {
                order.push(reader);
            }
            waiting[reader] = waiting[reader].saturating_sub(1);
        }
    }
    order
}
