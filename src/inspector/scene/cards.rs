//! What one pane shows of a graph, before anything has a position.

use std::collections::HashMap;

use super::names;
use super::strings::{Strings, TextId};
use super::view::{METRICS, SceneKind};
use crate::graph::{Graph, Model, Node, NodeId, TensorId};
use crate::infer::{self, Fact, Facts};
use crate::inspector::survey::existing_callees;
use crate::schema::Op;

const MOST_ROWS: usize = 18;
/// An operator with more outputs labels only the last of each run of like ones.
const MOST_LABELLED_OUTPUTS: usize = 4;
const LEAST_WIDTH: i32 = 64;
const MOST_WIDTH: i32 = 260;
const ROW_GAP: i32 = 12;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub graph: &'a Graph,
    pub facts: &'a [Fact],
    model: &'a Model,
    all_facts: &'a Facts,
}

impl<'a> Subject<'a> {
    pub fn of(model: &'a Model, facts: &'a Facts, subgraph: usize) -> Option<Subject<'a>> {
        Some(Subject {
            graph: model.subgraphs.get(subgraph)?,
            facts: facts.of(subgraph),
            model,
            all_facts: facts,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Labels {
    Inferred,
    Stored,
}

/// What a card stands for, which is the same in both panes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Operator(NodeId),
    /// By position in the graph's list.
    Input(usize),
    Output(usize),
    /// A graph output that nothing computes.
    Constant(TensorId),
}

pub struct Card {
    pub key: Key,
    /// Its node's id, or its tensor's.
    pub id: u32,
    pub kind: SceneKind,
    pub title: TextId,
    pub footer: TextId,
    pub rows: Vec<Row>,
    pub inputs: Vec<Operand>,
    pub outputs: Vec<Output>,
    /// The longest path from a graph input; 0 if it works only on constants and shapes.
    pub depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Row {
    pub name: TextId,
    pub value: TextId,
    pub tensor: Option<TensorId>,
    /// The subgraph that the row opens.
    pub callee: Option<usize>,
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

pub struct Deck<'a> {
    pub graph: &'a Graph,
    /// The inputs, the operators in the order of execution, then the outputs.
    pub cards: Vec<Card>,
}

impl Card {
    fn new(key: Key, id: u32, kind: SceneKind, title: TextId) -> Card {
        let (rows, inputs, outputs) = (Vec::new(), Vec::new(), Vec::new());
        Card { key, id, kind, title, footer: TextId::EMPTY, rows, inputs, outputs, depth: 0 }
    }

    pub fn width(&self, strings: &Strings) -> i32 {
        let text = |text| strings.width(text, METRICS.text_size);
        let rows = self.rows.iter().map(|row| text(row.name) + ROW_GAP + text(row.value));
        // Titles are bold, and the round ends of a pill take room.
        let title = strings.width(self.title, METRICS.title_size + 1) + METRICS.padding;
        let widest = rows.fold(title.max(text(self.footer)), i32::max);
        (widest + 2 * METRICS.padding).clamp(LEAST_WIDTH, MOST_WIDTH)
    }

    pub fn height(&self) -> i32 {
        let rows = self.rows.len() as i32 * METRICS.row_height;
        let body = if self.rows.is_empty() { 0 } else { rows + 2 * METRICS.row_margin };
        METRICS.header_height + body + if self.footer == TextId::EMPTY { 0 } else { METRICS.footer_height }
    }
}

pub fn deal<'a>(subject: Subject<'a>, labels: Labels, strings: &mut Strings) -> Deck<'a> {
    let graph = subject.graph;
    let mut dealer = Dealer {
        subject,
        labels,
        strings,
        cards: Vec::with_capacity(graph.node_count() + graph.inputs().len() + graph.outputs().len()),
        sources: vec![None; graph.tensor_id_limit()],
        row_values: vec![None; graph.tensor_id_limit()],
        titles: HashMap::new(),
    };
    let order = graph.order();
    // A file may read a tensor before it writes it, so every tensor starts with its last writer.
    for (card, &id) in (graph.inputs().len()..).zip(&order) {
        dealer.note_writer(card, &graph.node(id).outputs);
    }
    for (position, &tensor) in graph.inputs().iter().enumerate() {
        dealer.add_source(Key::Input(position), SceneKind::Input, tensor);
    }
    order.into_iter().for_each(|id| dealer.add_operator(id));
    for (position, &tensor) in graph.outputs().iter().enumerate() {
        dealer.add_output(position, tensor);
    }
    Deck { graph, cards: dealer.cards }
}

struct Dealer<'a> {
    subject: Subject<'a>,
    labels: Labels,
    strings: &'a mut Strings,
    cards: Vec<Card>,
    /// By tensor.
    sources: Vec<Option<Port>>,
    row_values: Vec<Option<TextId>>,
    titles: HashMap<Op, TextId>,
}

impl Dealer<'_> {
    fn note_writer(&mut self, card: usize, tensors: &[TensorId]) {
        for (output, tensor) in tensors.iter().enumerate() {
            self.sources[tensor.index()] = Some(Port { card, output });
        }
    }

    fn push(&mut self, card: Card, outputs: &[TensorId]) {
        let mut labelled: Vec<_> = outputs.iter().map(|&tensor| self.output(tensor)).collect();
        if labelled.len() > MOST_LABELLED_OUTPUTS {
            for run in labelled.chunk_by_mut(|a, b| a.label == b.label) {
                run.iter_mut().rev().skip(1).for_each(|output| output.label = TextId::EMPTY);
            }
        }
        self.note_writer(self.cards.len(), outputs);
        self.cards.push(Card { outputs: labelled, ..card });
    }

    fn pill(&mut self, key: Key, kind: SceneKind, tensor: TensorId) -> Card {
        let name = self.subject.graph.tensor(tensor).name.to_str();
        let name = if name.is_empty() { format!("#{}", tensor.0).into() } else { name };
        Card::new(key, tensor.0, kind, self.strings.intern(&name))
    }

    fn add_source(&mut self, key: Key, kind: SceneKind, tensor: TensorId) {
        let card = Card { depth: usize::from(kind == SceneKind::Input), ..self.pill(key, kind, tensor) };
        self.push(card, &[tensor]);
    }

    fn add_output(&mut self, position: usize, tensor: TensorId) {
        let source = self.sources[tensor.index()].unwrap_or_else(|| {
            self.add_source(Key::Constant(tensor), SceneKind::Constant, tensor);
            Port { card: self.cards.len() - 1, output: 0 }
        });
        let pill = self.pill(Key::Output(position), SceneKind::Output, tensor);
        let inputs = vec![Operand { position: 0, source }];
        self.push(Card { depth: self.depth_after(&inputs), inputs, ..pill }, &[]);
    }

    fn add_operator(&mut self, id: NodeId) {
        let node = self.subject.graph.node(id);
        let is_known = node.op.name().is_some() && node.unknown.is_empty();
        let rule = infer::rule_of(node, &self.subject.all_facts.assumptions);
        let kind = if is_known { rule.category.into() } else { SceneKind::Unknown };
        let mut card = Card::new(Key::Operator(id), id.0, kind, self.title(node));
        if !node.activation().is_none() {
            card.footer = self.strings.intern(&names::camel_case(&node.activation().to_string()));
        }
        let mut left_out = 0;
        for (position, &tensor) in node.inputs.iter().enumerate() {
            let Some(tensor) = tensor else { continue };
            match self.sources[tensor.index()] {
                Some(source) => card.inputs.push(Operand { position, source }),
                None if card.rows.len() == MOST_ROWS => left_out += 1,
                None => {
                    let name = self.strings.intern(&rule.operand_name(position));
                    card.rows.push(Row {
                        name,
                        value: self.row_value(tensor),
                        tensor: Some(tensor),
                        callee: None,
                    });
                }
            }
        }
        if left_out > 0 {
            let name = self.strings.intern(&format!("and {left_out} more"));
            card.rows.push(Row { name, value: TextId::EMPTY, tensor: None, callee: None });
        }
        for (role, callee) in existing_callees(self.subject.model, node) {
            let name = self.subject.model.subgraphs[callee].name.to_str();
            let value =
                if name.is_empty() { format!("subgraph {callee} ›") } else { format!("{name} ›") };
            let (name, value) = (self.strings.intern(role), self.strings.intern(&value));
            card.rows.push(Row { name, value, tensor: None, callee: Some(callee) });
        }
        if node.op != Op::SHAPE {
            card.depth = self.depth_after(&card.inputs);
        }
        self.push(card, &node.outputs);
    }

    fn depth_after(&self, inputs: &[Operand]) -> usize {
        let depths = inputs.iter().filter_map(|input| Some(self.cards.get(input.source.card)?.depth));
        depths.filter(|&depth| depth > 0).max().map_or(0, |depth| depth + 1)
    }

    fn title(&mut self, node: &Node) -> TextId {
        if node.op == Op::CUSTOM {
            return self.strings.intern(&node.title());
        }
        *self.titles.entry(node.op).or_insert_with(|| self.strings.intern(&names::camel_case(&node.title())))
    }

    fn row_value(&mut self, id: TensorId) -> TextId {
        let Subject { graph, facts, .. } = self.subject;
        *self.row_values[id.index()].get_or_insert_with(|| {
            let (tensor, described) = (graph.tensor(id), || names::inferred_type(&facts[id.index()]));
            let text = match graph.is_constant(id) {
                true => names::small_values(tensor).unwrap_or_else(described),
                false if tensor.is_variable => described() + ", variable",
                false => described() + ", no data",
            };
            self.strings.intern(&text)
        })
    }

    fn output(&mut self, tensor: TensorId) -> Output {
        let fact = &self.subject.facts[tensor.index()];
        let (text, kind) = match self.labels {
            Labels::Stored => (names::stored_type(self.subject.graph.tensor(tensor), fact), SceneKind::Label),
            Labels::Inferred if self.subject.all_facts.may_be_stale(fact) => {
                let mark =
                    if fact.is_inferred() { " (possibly stale)" } else { " (not inferred, possibly stale)" };
                (names::inferred_type(fact) + mark, SceneKind::Repeated)
            }
            Labels::Inferred if fact.is_inferred() => (names::inferred_type(fact), SceneKind::Label),
            Labels::Inferred => (names::inferred_type(fact) + " (not inferred)", SceneKind::Repeated),
        };
        Output { tensor, label: self.strings.intern(&text), kind }
    }
}
