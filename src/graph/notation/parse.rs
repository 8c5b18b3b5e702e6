use std::collections::HashMap;
use std::rc::Rc;

use crate::graph::{Graph, Model, Node, Quantization, Tensor, TensorId};
use crate::schema::{DType, Format, Kind, Op, Scalar, Value};

type Result<T> = std::result::Result<T, String>;

pub struct Parsed {
    pub model: Model,
    /// For each subgraph, the outputs that were given no type. They are FLOAT32 until inference says more.
    pub untyped: Vec<Vec<TensorId>>,
}

pub fn parse(text: &str) -> Result<Parsed> {
    let mut builders = vec![Builder { name: "main".into(), ..Builder::default() }];
    for line in
        text.lines().flat_map(|line| line.split('#').next().unwrap_or_default().split("; ")).map(str::trim)
    {
        let current = builders.last_mut().expect("never empty");
        match line.strip_prefix("graph ") {
            Some(name) if current.tensors.is_empty() && current.nodes.is_empty() => {
                current.name = name.into()
            }
            Some(name) => builders.push(Builder { name: name.into(), ..Builder::default() }),
            None if line.is_empty() => {}
            None => current.statement(line).map_err(|cause| format!("{cause}, in `{line}`"))?,
        }
    }
    let is_circle =
        builders.iter().flat_map(|builder| &builder.nodes).any(|node| !node.op.exists_in(Format::Tflite));
    let untyped = builders.iter().map(|builder| builder.untyped.clone()).collect();
    let graphs = builders
        .into_iter()
        .map(|b| Graph::new(b.name.as_str().into(), b.tensors, b.nodes, b.inputs, b.outputs));
    let format = if is_circle { Format::Circle } else { Format::Tflite };
    Ok(Parsed { model: Model::new(format, graphs.collect(), Vec::new()), untyped })
}

#[derive(Default)]
struct Builder {
    name: String,
    tensors: Vec<Tensor>,
    ids: HashMap<String, TensorId>,
    nodes: Vec<Node>,
    inputs: Vec<TensorId>,
    outputs: Vec<TensorId>,
    untyped: Vec<TensorId>,
}

impl Builder {
    fn statement(&mut self, line: &str) -> Result<()> {
        match line.split_once(' ') {
            Some(("in", rest)) => {
                let id = self.add(declaration(rest)?);
                self.inputs.push(id);
            }
            Some(("var", rest)) => drop(self.add(Tensor { is_variable: true, ..declaration(rest)? })),
            Some(("tensor", rest)) => drop(self.add(declaration(rest)?)),
            Some(("const", rest)) => {
                let (declared, values) = rest.split_once(" =").ok_or("a constant needs values")?;
                self.add(filled(declaration(declared)?, values.trim())?);
            }
            Some(("out", rest)) => {
                self.outputs = items(rest).into_iter().map(|name| self.id(name)).collect::<Result<_>>()?
            }
            _ => self.node(line)?,
        }
        Ok(())
    }

    fn add(&mut self, tensor: Tensor) -> TensorId {
        let id = TensorId(self.tensors.len() as u32);
        self.ids.insert(tensor.name.to_string(), id);
        self.tensors.push(tensor);
        id
    }

    fn id(&self, name: &str) -> Result<TensorId> {
        self.ids.get(name).copied().ok_or_else(|| format!("{name} is not defined"))
    }

    fn node(&mut self, line: &str) -> Result<()> {
        let (results, call) = line.split_once(" = ").unwrap_or(("", line));
        let (op, rest) = call.split_once('(').ok_or("expected OPERATOR(operands)")?;
        let (operands, options) = rest.split_once(')').ok_or("expected )")?;
        let (op, custom_code) = op.split_once(':').unwrap_or((op, ""));
        let mut node = Node::new(Op::from_name(op).ok_or_else(|| format!("{op} is no operator"))?, &[], &[]);
        node.custom_code = custom_code.into();
        node.inputs =
            items(operands).into_iter().map(|operand| self.operand(operand)).collect::<Result<_>>()?;
        for result in items(results) {
            let is_typed = result.contains(": ");
            let id = self.add(if is_typed { declaration(result)? } else { Tensor::new(result, DType::F32) });
            self.untyped.extend((!is_typed).then_some(id));
            node.outputs.push(id);
        }
        for stride in ["stride_w", "stride_h", "stride_d"] {
            if node.options.as_ref().is_some_and(|options| options.table.field(stride).is_some()) {
                node.options_by_name().set(stride, 1);
            }
        }
        for option in options.split_whitespace() {
            let (name, value) = option.split_once('=').ok_or("expected option=value")?;
            if name == "intermediates" {
                node.intermediates = value.split(',').map(|name| self.id(name)).collect::<Result<_>>()?;
                continue;
            }
            let names: &[&str] = match name {
                "act" => &["fused_activation_function"],
                "stride" => &["stride_w", "stride_h"],
                "filter" => &["filter_width", "filter_height"],
                _ => &[name],
            };
            node = names.iter().try_fold(node, |node, name| with_option(node, name, value))?;
        }
        self.nodes.push(node);
        Ok(())
    }

    fn operand(&mut self, text: &str) -> Result<Option<TensorId>> {
        if text == "_" {
            return Ok(None);
        }
        if !text.contains('[') && text.parse::<f64>().is_err() {
            return self.id(text).map(Some);
        }
        let (prefix, literal) = text.split_at(text.find('[').unwrap_or(0));
        let dtype = match prefix {
            "" if literal.contains('.') => DType::F32,
            "" => DType::I32,
            _ => DType::from_name(prefix).ok_or_else(|| format!("{prefix} is no type"))?,
        };
        let (mut shape, mut level) = (Vec::new(), literal);
        while let Some(inner) = level.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let elements = split_outside_brackets(inner, ",");
            shape.push(elements.len() as i32);
            level = elements.first().copied().unwrap_or_default();
        }
        let tensor = Tensor { shape, has_rank: true, ..Tensor::new(text, dtype) };
        Ok(Some(self.add(filled(tensor, &literal.replace(['[', ']', ','], " "))?)))
    }
}

fn with_option(mut node: Node, name: &str, value: &str) -> Result<Node> {
    if name == "bytes" {
        let bytes = hex::decode(value).map_err(|_| format!("{value} is not hexadecimal"))?;
        return Ok(Node { custom_options: Some(bytes.into()), ..node });
    } else if name == "version" {
        return Ok(Node { version: number(value)?, ..node });
    }
    let field = node.options.as_ref().and_then(|options| options.table.field(name));
    let elements = || value.trim_matches(['[', ']']).split(',').filter(|element| !element.is_empty());
    let value = match field.ok_or_else(|| format!("{} has no option {name}", node.op))?.kind {
        Kind::Enum(..) if value.parse::<i64>().is_err() => {
            node.options_by_name().set_member(name, value);
            return Ok(node);
        }
        Kind::Scalar(Scalar::Bool) => Value::from(value == "true"),
        Kind::Scalar(Scalar::F32) => Value::Float(number(value)?),
        Kind::Vector(Scalar::F32) => Value::Floats(elements().map(number).collect::<Result<_>>()?),
        Kind::Vector(_) => Value::Ints(elements().map(number).collect::<Result<_>>()?),
        Kind::Text => Value::Text(value.into()),
        _ => Value::Int(number(value)?),
    };
    node.options_by_name().set(name, value);
    Ok(node)
}

/// `name: type[shape]@quantization`, where the shape and the quantization may be left out.
fn declaration(text: &str) -> Result<Tensor> {
    let (name, rest) = text.split_once(": ").ok_or("expected name: type")?;
    let (rest, quantization) = rest.split_once('@').map_or((rest, None), |(rest, q)| (rest, Some(q)));
    let (dtype, shape) = rest.split_once('[').map_or((rest, None), |(dtype, shape)| (dtype, Some(shape)));
    let mut tensor = Tensor::new(name, DType::from_name(dtype).ok_or_else(|| format!("{dtype} is no type"))?);
    tensor.has_rank = shape.is_some();
    for dim in shape
        .unwrap_or_default()
        .trim_end_matches(']')
        .split(',')
        .map(str::trim)
        .filter(|dim| !dim.is_empty())
    {
        let size = if dim == "?" { 1 } else { number(dim.trim_start_matches('?'))? };
        tensor.shape.push(size);
        tensor.shape_signature.push(if dim.starts_with('?') { -1 } else { size });
    }
    if tensor.shape_signature == tensor.shape {
        tensor.shape_signature.clear();
    }
    if let Some(quantization) = quantization {
        let mut parts = quantization.split(',');
        let scale: Vec<f32> =
            parts.next().unwrap_or_default().split('/').map(number).collect::<Result<_>>()?;
        let zero_point = vec![number(parts.next().unwrap_or("0"))?; scale.len()];
        let axis = number(parts.next().unwrap_or("0"))?;
        tensor.quantization =
            Some(Rc::new(Quantization { scale, zero_point, axis, ..Quantization::default() }));
    }
    Ok(tensor)
}

fn filled(tensor: Tensor, values: &str) -> Result<Tensor> {
    let count = tensor.element_count().ok_or("the shape is too large")? as usize;
    if tensor.dtype == DType::String {
        let strings: Vec<_> = values.split('|').cycle().take(count).collect();
        return Ok(Tensor { data: Some(Tensor::string_data(&strings).into()), ..tensor });
    }
    let values: Vec<f64> = match values.strip_prefix("random") {
        Some(range) => {
            let (low, high) = match range.trim_matches(['(', ')']).split_once(',') {
                Some((low, high)) => (number(low)?, number(high.trim())?),
                None if tensor.dtype.is_float() => (-0.5, 0.5),
                None if tensor.dtype == DType::U8 => (0.0, 255.0),
                None => (-127.0, 127.0),
            };
            let seed = tensor
                .name
                .as_bytes()
                .iter()
                .fold(0u64, |seed, &byte| seed.wrapping_mul(257) ^ u64::from(byte));
            let mut random = fastrand::Rng::with_seed(seed);
            (0..count).map(|_| low + (high - low) * random.f64()).collect()
        }
        None => {
            let given: Vec<f64> = values.split_whitespace().map(number).collect::<Result<_>>()?;
            given.into_iter().cycle().take(count).collect()
        }
    };
    let bytes: Vec<u8> = match (tensor.dtype, tensor.dtype.width()) {
        (DType::F32, _) => values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect(),
        (DType::F64, _) => values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        (DType::F16, _) => {
            values.iter().flat_map(|&value| half::f16::from_f64(value).to_le_bytes()).collect()
        }
        (DType::I4 | DType::U4, _) => values
            .chunks(2)
            .map(|pair| pair.iter().rfold(0, |byte, &value| byte << 4 | value as i8 as u8 & 15))
            .collect(),
        (dtype, Some(width)) if dtype.is_integer() || dtype == DType::Bool => {
            values.iter().flat_map(|&value| (value as i64).to_le_bytes().into_iter().take(width)).collect()
        }
        (dtype, _) => return Err(format!("constants of type {dtype} have no notation")),
    };
    Ok(Tensor { data: (!bytes.is_empty()).then(|| bytes.into()), ..tensor })
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| format!("{text} is no number"))
}

fn items(list: &str) -> Vec<&str> {
    split_outside_brackets(list, ", ")
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        depth += i32::from(character == '[') - i32::from(character == ']');
        if depth == 0 && text[at..].starts_with(separator) {
            parts.push(text[start..at].trim());
            start = at + separator.len();
        }
    }
    parts.push(text[start..].trim());
    parts.retain(|part| !part.is_empty());
    parts
}
