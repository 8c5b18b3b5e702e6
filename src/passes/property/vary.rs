//! The ways in which a pattern's surroundings differ in real models.

use std::rc::Rc;

use fastrand::Rng;

use crate::graph::{Activation, Graph, Model, Node, Quantization, Tensor, TensorId};
use crate::infer::Assumptions;
use crate::ops::{ActivationSupport, Category, definition_for};
use crate::passes::State;
use crate::schema::{DType, Op};

struct Parts {
    tensors: Vec<Tensor>,
    nodes: Vec<Node>,
    inputs: Vec<TensorId>,
    outputs: Vec<TensorId>,
}

type Variation = fn(&mut Parts, &mut Rng) -> Option<()>;

const VARIATIONS: &[Variation] = &[
    extra_reader,
    extra_output,
    broadcast,
    other_value,
    activation,
    swap_operands,
    other_option,
    dynamic,
    quantize,
    follower,
];

/// The example with up to three variations, unless that makes a model with errors.
pub fn variation(example: &str, rng: &mut Rng) -> Option<State> {
    let model = crate::assemble::typed_model(example).unwrap();
    let graph = &model.subgraphs[0];
    let mut parts = Parts {
        tensors: graph.tensors().map(|(_, tensor)| tensor.clone()).collect(),
        nodes: graph.order().into_iter().map(|id| graph.node(id).clone()).collect(),
        inputs: graph.inputs().to_vec(),
        outputs: graph.outputs().to_vec(),
    };
    for _ in 0..rng.usize(..4) {
        rng.choice(VARIATIONS)?(&mut parts, rng);
    }
    let graph = Graph::new(graph.name.clone(), parts.tensors, parts.nodes, parts.inputs, parts.outputs);
    let mut model = Model::new(model.format, vec![graph], Vec::new());
    let facts = crate::ops::infer(&model, Assumptions::default());
    let graph = &mut model.subgraphs[0];
    let computed: Vec<_> =
        graph.tensors().map(|(id, _)| id).filter(|&id| graph.producer(id).is_some()).collect();
    for id in computed {
        graph.replace_tensor(
            id,
            Tensor { dtype: graph.tensor(id).dtype, ..facts.of(0)[id.index()].restate(graph.tensor(id)) },
        );
    }
    let is_sound = crate::analysis::problems::find(crate::devices::Candidate::as_read(&model, &facts), None)
        .iter()
        .all(|problem| problem.severity != crate::Severity::Error);
    is_sound.then_some(State { model, facts })
}

impl Parts {
    fn add(&mut self, tensor: Tensor) -> TensorId {
        self.tensors.push(Tensor { name: format!("extra{}", self.tensors.len()).as_str().into(), ..tensor });
        TensorId(self.tensors.len() as u32 - 1)
    }

    /// Appends an operator whose output is like its first operand, and is an output of the graph.
    fn append(&mut self, op: Op, inputs: &[TensorId]) {
        let output = self.add(Tensor { data: None, ..self.tensors[inputs[0].index()].clone() });
        self.nodes.push(Node::new(op, inputs, &[output]));
        self.outputs.push(output);
    }

    /// Gives a random node a float constant of its own in place of one that it reads.
    fn replace_constant(
        &mut self,
        rng: &mut Rng,
        change: impl Fn(Vec<i32>, Vec<f32>, &mut Rng) -> (Vec<i32>, Vec<f32>),
    ) -> Option<()> {
        let node = rng.usize(..self.nodes.len());
        let operands = self.nodes[node].inputs.iter().enumerate();
        let floats: Vec<_> = operands
            .filter_map(|(at, input)| Some((at, &self.tensors[input.as_ref()?.index()])))
            .filter(|(_, tensor)| tensor.dtype == DType::F32)
            .collect();
        let (position, old) = rng.choice(floats)?;
        let (shape, values) = change(old.shape.clone(), old.floats().ok()?, rng);
        self.nodes[node].inputs[position] = Some(self.add(Tensor::from_f32("", &shape, &values)));
        Some(())
    }
}

fn extra_reader(parts: &mut Parts, rng: &mut Rng) -> Option<()> {
    let read = TensorId(rng.u32(..parts.tensors.len() as u32));
    (parts.tensors[read.index()].dtype == DType::F32).then(|| parts.append(Op::SIN, &[read]))
}

fn extra_output(parts: &mut Parts, rng: &mut Rng) -> Option<()> {
    let output = *rng.choice(&rng.clone().choice(&parts.nodes)?.outputs)?;
    (!parts.outputs.contains(&output)).then(|| parts.outputs.push(output))
}

/// A constant gets more axes, or varies along another one.
fn broadcast(parts: &mut Parts, rng: &mut Rng) -> Option<()> {
    parts.replace_constant(rng, |mut shape, values, rng| {
        if rng.bool() {
            shape.push(1);
            return (shape, values);
        }
        let copies = rng.i32(1..3);
        shape.splice(..0, std::iter::once(copies).chain(vec![1; rng.usize(..4)]));
        (shape, values.repeat(copies as usize))
    })
}

fn other_value(parts: &mut Parts, rng: &mut Rng) -> Option<()> {
    parts.replace_constant(rng, |shape, mut values, rng| {
        let factor = [-1.0, 0.0, 1.5, 4.0][rng.usize(..4)];
        rng.choice(&mut values).into_iter().for_each(|value| *value *= factor);
        (shape, values)
    })
}

fn activation(parts: &mut Parts, rng: &mut Rng) -> Option<()> {
    let node = rng
        .choice(&mut parts.nodes)
        .filter(|node| definition_for(node.op).activation != ActivationSupport::None)?;
    *node = match rng.choice([
        Activation::RELU,
        Activation::RELU6,
        Activation::RELU_N1_TO_1,
        Activation::NONE,
    ])? {
        Activation::NONE => node.clone().with_activation(Activation::TANH),
        clamp => node.clone().with_activation(clamp),
    };
    Some(())
}

fn swap_operands(parts: &mut Parts, rng: &mut Rng) -> Option<()> {
    let node = rng
        .choice(&mut parts.nodes)
        .filter(|node| node.inputs.len() == 2 && definition_for(node.op).category == Category::Math)?;
    node.inputs.swap(0, 1);
    Some(())
}

fn other_option(parts: &mut Parts, rng: &mut Rng) -> Option<()> {
    const OPTIONS: [(&str, i64, i64); 8] = [
        ("padding", 0, 1),
        ("stride_w", 1, 2),
        ("stride_h", 1, 2),
        ("keep_dims", 0, 1),
        ("keep_num_dims", 0, 1),
        ("axis", -1, 1),
        ("adj_y", 0, 1),
        ("dilation_w_factor", 1, 2),
    ];
    let node = rng.choice(&mut parts.nodes)?;
    let own: Vec<_> = OPTIONS
        .into_iter()
        .filter(|(name, ..)| node.own_options().is_some_and(|options| options.table.field(name).is_some()))
        .collect();
    let (name, least, greatest) = rng.choice(own)?;
    node.options_by_name().set(name, rng.i64(least..=greatest));
    Some(())
}

fn dynamic(parts: &mut Parts, rng: &mut Rng) -> Option<()> {
    let input = &mut parts.tensors[rng.choice(&parts.inputs)?.index()];
    input.shape_signature = input.shape.iter().map(|&size| if rng.bool() { -1 } else { size }).collect();
    Some(())
}

/// Every float tensor becomes INT8, and a bias INT32. Operators that only move data keep their operand's scale.
fn quantize(parts: &mut Parts, rng: &mut Rng) -> Option<()> {
    parts.tensors.iter().all(|tensor| !tensor.is_quantized()).then_some(())?;
    let shared = rng.bool();
    let originals = parts.tensors.clone();
    let store = |original: &Tensor, dtype: DType, scale: f32, zero: i64| {
        let (least, greatest) = dtype.integer_range().unwrap();
        let stored = |value: f32| ((value / scale).round() as i64 + zero).clamp(least, greatest);
        let values: Vec<_> = original.floats().unwrap_or_default().into_iter().map(stored).collect();
        let quantization = Some(Rc::new(Quantization::per_tensor(scale, zero)));
        Tensor {
            dtype,
            quantization,
            data: Tensor::from_ints("", dtype, &[], &values).data,
            ..original.clone()
        }
    };
    for tensor in parts.tensors.iter_mut().filter(|tensor| tensor.dtype == DType::F32) {
        let (scale, zero) = if shared { (0.0625, 0) } else { (0.03 + 0.1 * rng.f32(), rng.i64(-20..20)) };
        *tensor = store(tensor, DType::I8, scale, if tensor.data.is_some() { 0 } else { zero });
    }
    for node in &parts.nodes {
        let data = node.reads().filter(|id| originals[id.index()].dtype == DType::F32).collect::<Vec<_>>();
        let quantization = |parts: &[Tensor], at: usize| parts[data.get(at)?.index()].quantization.clone();
        match (definition_for(node.op).category, &data[..]) {
            (Category::Layer, &[_, _, bias]) => {
                let scale =
                    quantization(&parts.tensors, 0)?.scale[0] * quantization(&parts.tensors, 1)?.scale[0];
                parts.tensors[bias.index()] = store(&originals[bias.index()], DType::I32, scale, 0);
            }
            (Category::Shape | Category::Transform | Category::Pool, [_, ..]) => {
                for id in
                    node.outputs.iter().chain(&data).filter(|id| originals[id.index()].dtype == DType::F32)
                {
                    parts.tensors[id.index()].quantization = quantization(&parts.tensors, 0);
                }
            }
            _ => {}
        }
    }
    Some(())
}

/// An operator after the pattern, so that its result is no longer an output.
fn follower(parts: &mut Parts, rng: &mut Rng) -> Option<()> {
    let last = parts.outputs.pop_if(|last| parts.tensors[last.index()].dtype == DType::F32)?;
    let constant = parts.add(Tensor::from_f32("", &[], &[rng.f32() * 4.0 - 2.0]));
    match rng.choice([Op::RELU, Op::TANH, Op::ADD, Op::MUL])? {
        unary @ (Op::RELU | Op::TANH) => parts.append(unary, &[last]),
        binary => parts.append(binary, &[last, constant]),
    }
    Some(())
}
