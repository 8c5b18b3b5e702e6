//! What one pane shows of a graph, before anything has a position.

use super::columns::{METRICS, SceneKind};
use super::strings::{Strings, TextId};
use crate::graph::{Graph, NodeId, TensorId};

const MIN_WIDTH: i32 = 64;
const MAX_WIDTH: i32 = 260;
const ROW_GAP: i32 = 12;

/// What a card stands for, which is the same in both panes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Operator(NodeId),
    /// An input or output, by its position in the graph's list.
    Input(usize),
    Output(usize),
    /// A graph output that nothing computes.
    Constant(TensorId),
    /// A closed group, and whether it differs between the panes.
    Group(usize, bool),
}

/// A box in the picture, with a title, a row for each constant operand, and a footer.
pub struct Card {
    pub key: Key,
    /// The id of the node, tensor or group that it stands for.
    pub id: u32,
    pub kind: SceneKind,
    pub title: TextId,
    pub footer: TextId,
    pub rows: Vec<Row>,
    pub inputs: Vec<Operand>,
    pub outputs: Vec<Output>,
    /// The longest path from a graph input; 0 if it works only on constants and shapes.
    pub depth: usize,
    /// The layout's section that it lies in.
    pub section: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Row {
    pub name: TextId,
    pub value: TextId,
    pub tensor: Option<TensorId>,
    /// The subgraph that the row opens.
    pub callee: Option<usize>,
    /// Whether it differs from the same row in the other pane.
    pub is_changed: bool,
}

impl Row {
    pub fn new(name: TextId, value: TextId) -> Row {
        Row { name, value, tensor: None, callee: None, is_changed: false }
    }
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub position: usize,
    pub source: Port,
}

#[derive(Clone, Copy)]
pub struct Port {
    pub card: usize,
    pub output: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Output {
    pub tensor: TensorId,
    pub label: TextId,
    pub kind: SceneKind,
}

pub struct PaneCards<'a> {
    pub graph: &'a Graph,
    /// The inputs, the operators in the order of execution, then the outputs.
    pub cards: Vec<Card>,
}

impl Card {
    pub fn new(key: Key, id: u32, kind: SceneKind, title: TextId) -> Card {
        let (rows, inputs, outputs) = (Vec::new(), Vec::new(), Vec::new());
        Card { key, id, kind, title, footer: TextId::EMPTY, rows, inputs, outputs, depth: 0, section: 0 }
    }

    pub fn width(&self, strings: &Strings) -> i32 {
        let text = |text| strings.width(text, METRICS.text_size);
        let rows = self.rows.iter().map(|row| text(row.name) + ROW_GAP + text(row.value));
        // Titles are bold, and the round ends of a tensor's card take room.
        let title = strings.width(self.title, METRICS.title_size + 1) + METRICS.padding;
        let widest = rows.fold(title.max(text(self.footer)), i32::max);
        (widest + 2 * METRICS.padding).clamp(MIN_WIDTH, MAX_WIDTH)
    }

    pub fn height(&self) -> i32 {
        let rows = self.rows.len() as i32 * METRICS.row_height;
        let body = if self.rows.is_empty() { 0 } else { rows + 2 * METRICS.row_margin };
        METRICS.header_height + body + if self.footer == TextId::EMPTY { 0 } else { METRICS.footer_height }
    }
}
