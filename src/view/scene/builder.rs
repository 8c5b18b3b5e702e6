//! Turns a graph into cards: one for each input, operator, closed group and output.

use std::collections::{HashMap, VecDeque};

use super::cards::{Card, Key, Operand, Output, PaneCards, Port, Row};
use super::columns::SceneKind;
use super::fold::Fold;
use super::names;
use super::strings::{Strings, TextId};
use super::units::{self, Contents, Unit};
use crate::graph::naming::tail;
use crate::graph::{Node, NodeId, TensorId};
use crate::infer::Fact;
use crate::ops::definition;
use crate::schema::Op;
use crate::view::TypedSubgraph;

/// How many characters the widest card has room for.
const LONGEST_TENSOR_NAME: usize = 34;
const MAX_ROWS: usize = 18;
/// On an operator with more outputs, only the last of each run of equal labels is written.
const MAX_LABELLED_OUTPUTS: usize = 4;
const MAX_RECENT_TYPES: usize = 24;
const MAX_GROUP_INPUTS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Labels {
    Inferred,
    Stored,
}

pub fn cards<'a>(
    pane: TypedSubgraph<'a>,
    labels: Labels,
    fold: Option<&Fold>,
    strings: &mut Strings,
) -> PaneCards<'a> {
    let graph = pane.graph;
    let units = units::list(graph, fold);
    let mut builder = SceneBuilder {
        pane,
        labels,
        strings,
        cards: Vec::with_capacity(units.len() + graph.inputs().len() + graph.outputs().len()),
        sources: vec![None; graph.tensor_id_limit()],
        row_values: vec![None; graph.tensor_id_limit()],
        titles: HashMap::new(),
        recent_types: VecDeque::new(),
        section: 0,
    };
    // A file may read a tensor before it writes it, so every tensor starts with its last writer.
    for (card, (unit, _)) in (graph.inputs().len()..).zip(&units) {
        match unit {
            Unit::Operator(id) => builder.note_writer(card, &graph.node(*id).outputs),
            Unit::Group(contents) => builder.note_writer(card, &contents.outputs),
        }
    }
    for (position, &tensor) in graph.inputs().iter().enumerate() {
        builder.add_source(Key::Input(position), SceneKind::Input, tensor);
    }
    for (unit, section) in units {
        builder.section = section;
        match unit {
            Unit::Operator(id) => builder.add_operator(id),
            Unit::Group(contents) => builder.add_group(&contents),
        }
    }
    builder.section = fold.map_or(0, |fold| fold.gaps.len());
    for (position, &tensor) in graph.outputs().iter().enumerate() {
        builder.add_output(position, tensor);
    }
    PaneCards { graph, cards: builder.cards }
}

struct SceneBuilder<'a> {
    pane: TypedSubgraph<'a>,
    labels: Labels,
    strings: &'a mut Strings,
    cards: Vec<Card>,
    /// By tensor: the card that writes it, and the text of a row that shows it.
    sources: Vec<Option<Port>>,
    row_values: Vec<Option<TextId>>,
    titles: HashMap<Op, TextId>,
    /// A cache of labels, since a model has few distinct shapes, and spelling one takes long.
    recent_types: VecDeque<(&'a Fact, TextId)>,
    /// The layout's section for the next card.
    section: usize,
}

impl<'a> SceneBuilder<'a> {
    fn note_writer(&mut self, card: usize, tensors: &[TensorId]) {
        for (output, tensor) in tensors.iter().enumerate() {
            self.sources[tensor.index()] = Some(Port { card, output });
        }
    }

    fn push(&mut self, card: Card, outputs: &[TensorId]) {
        let mut labelled: Vec<_> = outputs.iter().map(|&tensor| self.output(tensor)).collect();
        if labelled.len() > MAX_LABELLED_OUTPUTS {
            for run in labelled.chunk_by_mut(|a, b| a.label == b.label) {
                run.iter_mut().rev().skip(1).for_each(|output| output.label = TextId::EMPTY);
            }
        }
        self.note_writer(self.cards.len(), outputs);
        self.cards.push(Card { outputs: labelled, section: self.section, ..card });
    }

    fn tensor_card(&mut self, key: Key, kind: SceneKind, tensor: TensorId) -> Card {
        let name = tail(&self.pane.graph.display_name(tensor), LONGEST_TENSOR_NAME);
        Card::new(key, tensor.0, kind, self.strings.intern(&name))
    }

    fn add_source(&mut self, key: Key, kind: SceneKind, tensor: TensorId) {
        let card =
            Card { depth: usize::from(kind == SceneKind::Input), ..self.tensor_card(key, kind, tensor) };
        self.push(card, &[tensor]);
    }

    fn add_output(&mut self, position: usize, tensor: TensorId) {
        let source = self.sources[tensor.index()].unwrap_or_else(|| {
            self.add_source(Key::Constant(tensor), SceneKind::Constant, tensor);
            Port { card: self.cards.len() - 1, output: 0 }
        });
        let card = self.tensor_card(Key::Output(position), SceneKind::Output, tensor);
        let inputs = vec![Operand { position: 0, source }];
        self.push(Card { depth: self.depth_after(&inputs), inputs, ..card }, &[]);
    }

    fn add_operator(&mut self, id: NodeId) {
        let node = self.pane.graph.node(id);
        let is_known = node.op.name().is_some() && node.unknown.is_empty();
        let rule = definition(node);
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
                None if card.rows.len() == MAX_ROWS => left_out += 1,
                None => {
                    let name = self.strings.intern(&rule.operand_name(position));
                    card.rows.push(Row { tensor: Some(tensor), ..Row::new(name, self.row_value(tensor)) });
                }
            }
        }
        if left_out > 0 {
            card.rows.push(self.note(&format!("and {left_out} more"), ""));
        }
        for (role, callee) in self.pane.model.callees(node) {
            let name = self.pane.model.subgraphs[callee].name.to_str();
            let value =
                if name.is_empty() { format!("subgraph {callee} ›") } else { format!("{name} ›") };
            let (name, value) = (self.strings.intern(role), self.strings.intern(&value));
            card.rows.push(Row { callee: Some(callee), ..Row::new(name, value) });
        }
        if node.op != Op::SHAPE {
            card.depth = self.depth_after(&card.inputs);
        }
        self.push(card, &node.outputs);
    }

    fn add_group(&mut self, Contents { closed, operators, inputs, outputs }: &Contents) {
        let (key, title) = (Key::Group(closed.id, closed.is_changed), self.strings.intern(&closed.title));
        let mut card = Card::new(key, closed.id as u32, SceneKind::Group, title);
        card.footer = self.strings.intern(&closed.extent);
        card.rows.push(self.note("operators", &operators.to_string()));
        for &tensor in inputs.iter().take(MAX_GROUP_INPUTS) {
            let value = self.output(tensor).label;
            card.rows.push(Row { value, ..self.note("in", "") });
        }
        if inputs.len() > MAX_GROUP_INPUTS {
            card.rows.push(self.note(&format!("and {} more", inputs.len() - MAX_GROUP_INPUTS), ""));
        }
        let operand = |(tensor, position): (&TensorId, _)| {
            Some(Operand { position, source: self.sources[tensor.index()]? })
        };
        card.inputs = inputs.iter().zip(0..).filter_map(operand).collect();
        card.depth = self.depth_after(&card.inputs);
        self.push(card, outputs);
    }

    /// A row that stands for no tensor.
    fn note(&mut self, name: &str, value: &str) -> Row {
        Row::new(self.strings.intern(name), self.strings.intern(value))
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
        let (graph, fact) = (self.pane.graph, self.pane.fact(id));
        *self.row_values[id.index()].get_or_insert_with(|| {
            let (tensor, described) = (graph.tensor(id), || names::inferred_type(fact));
            let text = match graph.is_constant(id) {
                true => names::small_values(tensor).unwrap_or_else(described),
                false if tensor.is_variable => described() + ", variable",
                false => described() + ", no data",
            };
            self.strings.intern(&text)
        })
    }

    fn inferred_type(&mut self, fact: &'a Fact) -> TextId {
        let is_alike = |(other, _): &&(&Fact, TextId)| other.dtype == fact.dtype && other.shape == fact.shape;
        if let Some(&(_, text)) = self.recent_types.iter().find(is_alike) {
            return text;
        }
        let text = self.strings.intern(&names::inferred_type(fact));
        self.recent_types.truncate(MAX_RECENT_TYPES - 1);
        self.recent_types.push_front((fact, text));
        text
    }

    fn output(&mut self, tensor: TensorId) -> Output {
        let fact = self.pane.fact(tensor);
        let (text, kind) = match self.labels {
            Labels::Stored => (names::stored_type(self.pane.graph.tensor(tensor), fact), SceneKind::Label),
            Labels::Inferred if self.pane.facts.may_be_stale(fact) => {
                let mark =
                    if fact.is_inferred() { " (possibly stale)" } else { " (not inferred, possibly stale)" };
                (names::inferred_type(fact) + mark, SceneKind::Repeated)
            }
            Labels::Inferred if fact.is_inferred() => {
                return Output { tensor, label: self.inferred_type(fact), kind: SceneKind::Label };
            }
            Labels::Inferred => (names::inferred_type(fact) + " (not inferred)", SceneKind::Repeated),
        };
        Output { tensor, label: self.strings.intern(&text), kind }
    }
}
