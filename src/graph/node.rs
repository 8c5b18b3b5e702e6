use std::borrow::Cow;

use super::TensorId;
use crate::data::Data;
use crate::schema::{
    Activated, ActivationFunctionType, Call, CallOnce, If, Key, Loop, Op, OptionType, Record,
    StableHLOComposite, StablehloCase, StablehloCustomCall, StablehloScatter, StablehloSort, Table, Text,
    Value, WithBody,
};

/// The operator's index in the file, or a later number for one that a rewrite made. Never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One use of an operator.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub op: Op,
    /// A custom operator's name.
    pub custom_code: Text,
    /// The stored operator version. Saving raises it if a rewrite needs a later one.
    pub version: i32,
    /// `None` is an optional operand that was left out.
    pub inputs: Vec<Option<TensorId>>,
    pub outputs: Vec<TensorId>,
    /// Tensors off the data flow that carry quantization for the operator's inner values.
    pub intermediates: Vec<TensorId>,
    /// The member of either options union.
    pub options: Option<Record>,
    pub custom_options: Option<Data>,
    /// A description of each of this node's fields or values that is newer than our schemas.
    pub unknown: Vec<String>,
    /// The operator code or an operand was out of range, so the node is not what the file meant.
    pub is_damaged: bool,
}

/// An operator's `fused_activation_function`.
pub type Activation = ActivationFunctionType;

/// Option fields that hold the index of a subgraph, and what each is to the caller.
const CALLEE_FIELDS: [(&str, &str); 11] = [
    (Loop::COND_SUBGRAPH_INDEX.name, "condition"),
    (WithBody::BODY_SUBGRAPH_INDEX.name, "body"),
    (If::THEN_SUBGRAPH_INDEX.name, "then"),
    (If::ELSE_SUBGRAPH_INDEX.name, "else"),
    (CallOnce::INIT_SUBGRAPH_INDEX.name, "init"),
    (StableHLOComposite::DECOMPOSITION_SUBGRAPH_INDEX.name, "decomposition"),
    (StablehloSort::COMPARATOR_SUBGRAPH_INDEX.name, "comparator"),
    (StablehloScatter::UPDATE_COMPUTATION_SUBGRAPH_INDEX.name, "update"),
    (StablehloCase::BRANCH_SUBGRAPH_INDICES.name, "branch"),
    (StablehloCustomCall::CALLED_COMPUTATIONS.name, "computation"),
    (Call::SUBGRAPH.name, "callee"),
];

impl Node {
    /// A node with default options.
    pub fn new(op: Op, inputs: &[TensorId], outputs: &[TensorId]) -> Node {
        Node {
            op,
            custom_code: Text::default(),
            version: 1,
            inputs: inputs.iter().copied().map(Some).collect(),
            outputs: outputs.to_vec(),
            intermediates: Vec::new(),
            options: op.options_table().map(Record::new),
            custom_options: None,
            unknown: Vec::new(),
            is_damaged: false,
        }
    }

    /// `CONV_2D`, or a custom operator's own name.
    pub fn title(&self) -> Cow<'_, str> {
        match self.op.name() {
            _ if self.op == Op::CUSTOM && !self.custom_code.is_empty() => self.custom_code.to_str(),
            Some(name) => name.into(),
            None => self.op.to_string().into(),
        }
    }

    pub fn input(&self, position: usize) -> Option<TensorId> {
        self.inputs.get(position).copied().flatten()
    }

    /// The operands that are present.
    pub fn reads(&self) -> impl Iterator<Item = TensorId> {
        self.inputs.iter().copied().flatten()
    }

    /// The operands that are present, then the outputs.
    pub fn reads_and_writes(&self) -> impl Iterator<Item = TensorId> {
        self.reads().chain(self.outputs.iter().copied())
    }

    /// A copy with `rename` applied to each operand, then to each output.
    pub fn renamed(&self, mut rename: impl FnMut(TensorId) -> TensorId) -> Node {
        let mut node = self.clone();
        node.inputs.iter_mut().flatten().chain(&mut node.outputs).for_each(|id| *id = rename(*id));
        node
    }

    /// The options, if they are this operator's kind. LiteRT ignores any other.
    pub fn own_options(&self) -> Option<&Record> {
        let expected = self.op.options_table()?;
        let is_own = |table: &Table| std::ptr::eq(table, expected) || table.name == expected.name;
        self.options.as_ref().filter(|options| is_own(options.table))
    }

    /// An option's value. Without the operator's own table it is zero, as in LiteRT, or `None` for an enum.
    pub fn get<T: ?Sized + OptionType>(&self, key: Key<T>) -> T::Read<'_> {
        key.read(self.own_options())
    }

    /// Whether an integer or enum option is other than zero.
    pub fn is_set<T>(&self, key: Key<T>) -> bool {
        self.own_options().is_some_and(|options| options.flag(key.name))
    }

    pub fn activation(&self) -> Activation {
        self.get(Activated::FUSED_ACTIVATION_FUNCTION).unwrap_or(Activation::NONE)
    }

    /// # Panics
    /// If the operator has no such option.
    pub fn with<T: ?Sized + OptionType>(mut self, key: Key<T>, value: T::Written<'_>) -> Node {
        key.write(self.options_by_name(), value);
        self
    }

    pub fn with_activation(self, activation: Activation) -> Node {
        self.with(Activated::FUSED_ACTIVATION_FUNCTION, activation)
    }

    pub fn with_input(mut self, position: usize, tensor: TensorId) -> Node {
        self.inputs.resize(self.inputs.len().max(position + 1), None);
        self.inputs[position] = Some(tensor);
        self
    }

    pub fn with_output(self, tensor: TensorId) -> Node {
        Node { outputs: vec![tensor], ..self }
    }

    /// For setting an option whose name is data, as in the text notation. Other code calls [`Node::with`].
    pub fn options_by_name(&mut self) -> &mut Record {
        if self.own_options().is_none() {
            self.options = Some(zeroed(self.op.options_table().expect("an operator with options")));
        }
        self.options.as_mut().expect("set above")
    }

    /// The options as a runtime reads them.
    pub fn effective_options(&self) -> Option<Cow<'_, Record>> {
        match self.op.options_table() {
            Some(table) if self.own_options().is_none() => Some(Cow::Owned(zeroed(table))),
            _ => self.options.as_ref().map(Cow::Borrowed),
        }
    }

    pub fn is_callee_field(name: &str) -> bool {
        CALLEE_FIELDS.iter().any(|(field, _)| *field == name)
    }

    /// The subgraphs that this node runs, each with its role. An index may be out of range.
    pub fn callees(&self) -> Vec<(&'static str, i64)> {
        let Some(options) = &self.options else { return Vec::new() };
        let mut callees = Vec::new();
        for (name, role) in CALLEE_FIELDS {
            match options.table.field(name).map(|field| field.kind) {
                Some(crate::schema::Kind::Scalar(_)) => callees.push((role, options.int(name))),
                Some(_) => callees.extend(options.ints(name).iter().map(|&index| (role, index))),
                None => {}
            }
        }
        callees
    }

    /// The node, with another index for each subgraph that it runs. `None` if `renumber` gives none for one.
    pub fn with_callees(&self, renumber: impl Fn(i64) -> Option<i64>) -> Option<Node> {
        let mut node = self.clone();
        let Some(options) = &mut node.options else { return Some(node) };
        for (name, _) in CALLEE_FIELDS {
            if let Some(Value::Ints(indices)) = options.get_mut(name) {
                for index in indices {
                    *index = renumber(*index)?;
                }
            } else if let Some(crate::schema::Kind::Scalar(_)) =
                options.table.field(name).map(|field| field.kind)
            {
                options.set(name, renumber(options.int(name))?);
            }
        }
        Some(node)
    }
}

/// Without its table, LiteRT reads every option as zero rather than as the default.
fn zeroed(table: &'static Table) -> Record {
    let mut zeroed = Record::new(table);
    for field in table.fields.iter().filter(|field| field.default != 0) {
        zeroed.push(field, Value::Int(0));
    }
    zeroed
}

impl Activation {
    /// The option that does what a standalone operator does.
    pub fn of(op: Op) -> Option<Activation> {
        match op {
            Op::RELU => Some(Activation::RELU),
            Op::RELU_N1_TO_1 => Some(Activation::RELU_N1_TO_1),
            Op::RELU6 => Some(Activation::RELU6),
            _ => None,
        }
    }

    /// The bounds of NONE and the three clamps. Kernels ignore or refuse every other activation.
    pub fn bounds(self) -> Option<(f32, f32)> {
        match self {
            Activation::NONE => Some((f32::NEG_INFINITY, f32::INFINITY)),
            Activation::RELU => Some((0.0, f32::INFINITY)),
            Activation::RELU_N1_TO_1 => Some((-1.0, 1.0)),
            Activation::RELU6 => Some((0.0, 6.0)),
            _ => None,
        }
    }

    pub fn is_none(self) -> bool {
        self == Activation::NONE
    }
}
