//! Positions and edge routes for boxes joined by nets, from top to bottom. Knows nothing of operators.
//!
//! The terms are those of circuit layout:
//! - A *block* is a box, and a *net* is one output of a block with all the edges that carry it to its *sinks*.
//! - Blocks sit in horizontal *layers*. Edges turn only in the *channels* between layers, so no edge passes
//!   through a block or a label.
//! - A net that crosses layers gets one vertical *lane*, which all its sinks share. A *tap* leads from the lane,
//!   or straight from the source, to one sink.
//! - A *track* is a chain of blocks and lanes that is drawn as one straight vertical line.
//!
//! `lay_out` lists the stages. None recurses, and only `untangle`, which has a fixed budget, does work for each
//! layer that a lane crosses, so the whole takes O(n log n).

mod columns;
mod geometry;
mod layers;
mod lists;
mod order;
mod ports;
mod routes;
mod skeleton;
mod stems;
#[cfg(test)]
mod tests;
mod tracks;
mod untangle;

pub use geometry::{Curve, Point, Rect};

/// A box to place. A block with many outputs is widened to hold their labels.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub width: i32,
    pub height: i32,
    /// A minor block, such as one that unpacks weights, is kept off the straight main path where possible.
    pub is_minor: bool,
    /// A block lies below every block of an earlier section.
    pub section: usize,
}

/// One output of a block, and all the blocks that read it. A block's nets leave it from left to right in the order
/// given.
#[derive(Clone, Debug)]
pub struct Net {
    pub source: usize,
    pub label_width: i32,
    pub sinks: Vec<Sink>,
}

#[derive(Clone, Copy, Debug)]
pub struct Sink {
    pub block: usize,
    /// Branches that meet at a block lie in this order, unless that costs crossings.
    pub operand: usize,
}

/// Everything lies within `0..width` and `0..height`.
#[derive(Debug)]
pub struct Layout {
    pub width: i32,
    pub height: i32,
    pub boxes: Vec<Rect>,
    pub routes: Vec<Route>,
    /// The y at which each gap between sections starts.
    pub gap_tops: Vec<i32>,
}

#[derive(Debug)]
pub struct Route {
    /// Where the net leaves its source.
    pub port: Point,
    pub label: Rect,
    /// The curve from the port into the net's lane, if the net has one.
    feed: Option<Curve>,
    /// For each sink, the curve from the port or the lane to the top of the sink.
    pub taps: Vec<Curve>,
}

impl Layout {
    /// Moves everything right and down, and grows to hold it.
    pub fn shift(&mut self, by: Point) {
        let point = |Point { x, y }| Point { x: x + by.x, y: y + by.y };
        let rect = |rect: &mut Rect| (rect.x, rect.y) = (rect.x + by.x, rect.y + by.y);
        (self.width, self.height) = (self.width + by.x, self.height + by.y);
        self.boxes.iter_mut().for_each(rect);
        self.gap_tops.iter_mut().for_each(|top| *top += by.y);
        for route in &mut self.routes {
            route.port = point(route.port);
            rect(&mut route.label);
            for curve in route.taps.iter_mut().chain(&mut route.feed) {
                let (bend_top, bend_bottom) = (curve.bend_top + by.y, curve.bend_bottom + by.y);
                *curve = Curve { from: point(curve.from), bend_top, bend_bottom, to: point(curve.to) };
            }
        }
    }
}

impl Route {
    /// The line from the port down the lane, as far as the given taps need it.
    pub fn trunk(&self, taps: impl IntoIterator<Item = usize>) -> Option<Curve> {
        let starts = taps.into_iter().map(|tap| self.taps[tap].from);
        let end = starts.filter(|&start| start != self.port).max_by_key(|start| start.y)?;
        Some(Curve { to: end, ..self.feed? })
    }
}

/// Cycles are allowed: an edge that closes one runs back up its net's lane.
/// `gaps` gives the heights to keep free after each section but the last. Edges cross them vertically.
pub fn lay_out(blocks: &[Block], nets: &[Net], gaps: &[i32]) -> Layout {
    let stems = stems::Stems::new(blocks, nets);
    let layers = layers::assign(blocks, nets, &stems);
    let ports = ports::Ports::new(blocks, nets);
    let skeleton = skeleton::Skeleton::new(blocks, nets, &layers, &stems, &ports);
    let tracks = tracks::Tracks::new(&skeleton);
    let mut order = order::Order::new(&skeleton, &tracks);
    untangle::improve(&skeleton, &tracks, &mut order.left_to_right);
    let columns = columns::assign(&skeleton, &tracks, &order);
    routes::draw(blocks, nets, gaps, &ports, &skeleton, &tracks, &columns)
}
