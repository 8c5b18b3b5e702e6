//! Evaluates an expression of a rules file for one node. Sizes stay symbolic.

use std::cell::OnceCell;

use itertools::Itertools;
use serde_json::Value;

use super::syntax::{List, Operator, Size};
use crate::infer::custom_options as options;
use crate::infer::{Dim, Inferred, ShapeContext, from_start, if_known, invalid, require};

pub struct Scope<'a> {
    pub ctx: &'a ShapeContext<'a>,
    /// Read on demand, since they need not be FlexBuffers unless the rule uses them.
    pub options: OnceCell<Inferred<Value>>,
}

impl Scope<'_> {
    pub fn input(&self, position: usize) -> Inferred<usize> {
        require!(self.ctx.has(position), "the operator has no inputs[{position}]");
        Ok(position)
    }

    pub fn list(&self, list: &List) -> Inferred {
        match list {
            List::Shape(input) => Ok(self.ctx.shape(self.input(*input)?)?.to_vec()),
            List::Values(input) => {
                let dtype = self.ctx.dtype(self.input(*input)?)?;
                require!(dtype.is_integer(), "inputs[{input}] holds {}, not integers", dtype.short_name());
                self.ctx.sizes(*input)
            }
            List::Option(name) => match self.option(name)? {
                Value::Array(items) => items.iter().map(|item| whole_number(name, item)).collect(),
                other => Err(invalid!("the option {name:?} is {other}, not a list")),
            },
            List::Slice(list, start, end) => {
                let all = self.list(list)?;
                let place =
                    |index| from_start(index, all.len()).unwrap_or(if index < 0 { 0 } else { all.len() });
                Ok(all.get(start.map_or(0, place)..end.map_or(all.len(), place)).unwrap_or_default().to_vec())
            }
            List::Broadcast(shapes) => shapes
                .iter()
                .try_fold(Vec::new(), |dims, shape| self.ctx.broadcast(&dims, &self.list(shape)?)),
            List::One(size) => Ok(vec![self.size(size)?]),
            List::Joined(parts) => parts.iter().map(|part| self.list(part)).flatten_ok().collect(),
        }
    }

    fn size(&self, size: &Size) -> Inferred<Dim> {
        match size {
            Size::Number(number) => Ok(Dim::Int(*number)),
            Size::Unknown => Ok(self.ctx.decided_by(0)),
            Size::Option(name) => whole_number(name, self.option(name)?),
            Size::Item(list, index) => {
                let Some(all) = if_known(self.list(list))? else { return Ok(Dim::Unknown) };
                let missing =
                    || invalid!("{} has no index {index}, as its length is {}", subject(list), all.len());
                Ok(all[from_start(*index, all.len()).ok_or_else(missing)?].clone())
            }
            Size::Combined(operator, operands) => {
                combine(*operator, self.size(&operands[0])?, self.size(&operands[1])?)
            }
        }
    }

    fn option(&self, name: &str) -> Inferred<&Value> {
        let Ok(Value::Object(options)) = self.options.get_or_init(|| options::map(self.ctx.node)) else {
            return Err(invalid!("the operator has no FlexBuffers options, so none named {name:?}"));
        };
        let names = || options.keys().collect_vec();
        options.get(name).ok_or_else(|| invalid!("the operator has no option {name:?}, only {:?}", names()))
    }
}

fn combine(operator: Operator, a: Dim, b: Dim) -> Inferred<Dim> {
    require!(b != 0 || !matches!(operator, Operator::Divide | Operator::Remainder), "it divides {a} by 0");
    Ok(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a.floor_div(b),
        Operator::Remainder => a.floor_mod(b),
        Operator::Min => a.at_most(b),
        Operator::Max => a.at_least(b),
    })
}

fn whole_number(name: &str, value: &Value) -> Inferred<Dim> {
    let is_whole = value.is_i64()
        || value.is_boolean()
        || value.as_f64().is_some_and(|float| float.fract() == 0.0 && float.abs() < i64::MAX as f64);
    require!(is_whole, "the option {name:?} holds {value}, not a whole number");
    Ok(options::int(value).into())
}

fn subject(list: &List) -> String {
    match list {
        List::Shape(input) => format!("inputs[{input}].shape"),
        List::Values(input) => format!("inputs[{input}].values"),
        List::Option(name) => format!("the option {name:?}"),
        _ => "the list".into(),
    }
}
