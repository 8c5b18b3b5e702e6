//! Where nets leave their blocks. Each label sits right of its port, in room that the block reserves.

use super::lists::Lists;
use super::{Block, Net};

pub const LABEL_INDENT: i32 = 6;
const PORT_GAP: i32 = 14;

pub struct Ports {
    /// By net: how far right of its source's centre it leaves.
    pub offsets: Vec<i32>,
    /// By block: half its width, once it is wide enough for its ports.
    pub half_widths: Vec<i32>,
    /// By block: how far right of its centre the block or its last label reaches.
    pub reaches: Vec<i32>,
}

impl Ports {
    pub fn new(blocks: &[Block], nets: &[Net]) -> Ports {
        let outputs = Lists::grouping(blocks.len(), nets.iter().map(|net| net.source));
        let mut ports = Ports { offsets: vec![0; nets.len()], half_widths: Vec::new(), reaches: Vec::new() };
        for (id, block) in blocks.iter().enumerate() {
            let (mut next, mut span, mut label_end) = (0, 0, 0);
            for &net in &outputs[id] {
                ports.offsets[net] = next;
                span = next;
                label_end = next + LABEL_INDENT + nets[net].label_width;
                next += PORT_GAP + nets[net].label_width;
            }
            outputs[id].iter().for_each(|&net| ports.offsets[net] -= span / 2);
            let half_width = ((block.width + 1) / 2).max(span / 2 + PORT_GAP);
            ports.half_widths.push(half_width);
            ports.reaches.push(half_width.max(label_end - span / 2));
        }
        ports
    }
}
