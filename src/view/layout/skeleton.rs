//! The graph as items that take room in layers, and links that each cross one channel.

use super::lists::Lists;
use super::ports::Ports;
use super::stems::Stems;
use super::{Block, Net};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Major,
    Minor,
    Lane,
}

/// A net's lane through the layers from `top` to `bottom`, or a block in `bottom` with its stem from `top`.
pub struct Item {
    pub role: Role,
    pub top: usize,
    pub bottom: usize,
    /// The room that the item takes on each side of its centre line.
    pub left: i32,
    pub right: i32,
}

impl Item {
    pub fn has_stem(&self) -> bool {
        self.role != Role::Lane && self.top < self.bottom
    }
}

pub struct Link {
    pub from: usize,
    pub to: usize,
    /// Channel `n` lies below layer `n`.
    pub channel: usize,
    pub net: usize,
    pub operand: usize,
}

pub struct Skeleton {
    /// The blocks, then the lanes.
    pub items: Vec<Item>,
    /// Net by net: the link into its lane if it has one, then one for each sink.
    pub links: Vec<Link>,
    /// For each item, the links that arrive at it and those that leave it.
    pub incoming: Lists,
    pub outgoing: Lists,
    pub layer_count: usize,
}

impl Skeleton {
    pub fn new(blocks: &[Block], nets: &[Net], layers: &[usize], stems: &Stems, ports: &Ports) -> Skeleton {
        let tops = stems.tops(blocks, nets, layers);
        let block_item = |(id, block): (usize, &Block)| Item {
            role: if block.is_minor { Role::Minor } else { Role::Major },
            top: tops[id],
            bottom: layers[id],
            left: ports.half_widths[id],
            right: ports.reaches[id],
        };
        let mut items: Vec<_> = blocks.iter().enumerate().map(block_item).collect();
        let mut links = Vec::new();
        for (id, net) in nets.iter().enumerate() {
            let start = layers[net.source];
            let arrival = |block: usize| if stems.carries(block, id) { tops[block] } else { layers[block] };
            let (top, bottom) = net.sinks.iter().fold((start + 1, start), |(top, bottom), sink| {
                (top.min(arrival(sink.block)), bottom.max(arrival(sink.block) - 1))
            });
            let lane = items.len();
            if top <= bottom {
                items.push(Item { role: Role::Lane, top, bottom, left: 0, right: 0 });
                links.push(Link { from: net.source, to: lane, channel: start, net: id, operand: 0 });
            }
            for sink in &net.sinks {
                let channel = arrival(sink.block) - 1;
                let from = if channel == start { net.source } else { lane };
                links.push(Link { from, to: sink.block, channel, net: id, operand: sink.operand });
            }
        }
        Skeleton {
            incoming: Lists::grouping(items.len(), links.iter().map(|link| link.to)),
            outgoing: Lists::grouping(items.len(), links.iter().map(|link| link.from)),
            layer_count: layers.iter().max().map_or(0, |last| last + 1),
            items,
            links,
        }
    }

    /// The link that comes down a block's stem.
    pub fn stem(&self, block: usize) -> Option<usize> {
        let item = Some(&self.items[block]).filter(|item| item.has_stem())?;
        self.incoming[block].iter().copied().find(|&link| self.links[link].channel + 1 == item.top)
    }

    /// Whether a link joins the end of one item to the start of another, so that the two can line up.
    pub fn is_end_to_end(&self, link: usize) -> bool {
        let link = &self.links[link];
        self.items[link.from].bottom + 1 == self.items[link.to].top
    }
}
