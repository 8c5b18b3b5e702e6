//! Evaluates an expression of a rules file for one node. Sizes stay symbolic.

use std::cell::OnceCell;

use serde_json::Value;

use super::syntax::{List, Operator, Size};
use crate::infer::custom_options as options;
use crate::infer::{Dim, InferError, Inferred, ShapeContext, if_known, invalid, require};

pub struct Scope<'a> {
    ctx: &'a ShapeContext<'a>,
    /// Read on demand, since they need not be FlexBuffers unless the rule uses them.
    options: OnceCell<Inferred<Value>>,
}

impl<'a> Scope<'a> {
    pub fn new(ctx: &'a ShapeContext<'a>) -> Scope<'a> {
        Scope { ctx, options: OnceCell::new() }
    }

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
                let place = |index| from_start(index, all.len()).clamp(0, all.len() as i64) as usize;
                Ok(all.get(start.map_or(0, place)..end.map_or(all.len(), place)).unwrap_or_default().to_vec())
            }
            List::Broadcast(shapes) => shapes
                .iter()
                .try_fold(Vec::new(), |dims, shape| self.ctx.broadcast(&dims, &self.list(shape)?)),
            List::One(size) => Ok(vec![self.size(size)?]),
            List::Joined(parts) => {
                Ok(parts.iter().map(|part| self.list(part)).collect::<Inferred<Vec<_>>>()?.concat())
            }
        }
    }

    fn size(&self, size: &Size) -> Inferred<Dim> {
        match size {
            Size::Number(number) => Ok(Dim::Int(*number)),
            Size::Unknown => Ok(self.ctx.decided_by(0)),
            Size::Option(name) => whole_number(name, self.option(name)?),
            Size::Item(list, index) => {
                let Some(all) = if_known(self.list(list))? else { return Ok(Dim::Unknown) };
                let item =
                    usize::try_from(from_start(*index, all.len())).ok().and_then(|place| all.get(place));
                item.cloned().ok_or_else(|| {
                    invalid!("{} has no index {index}, as its length is {}", subject(list), all.len())
                })
            }
            Size::Combined(operator, operands) => {
                combine(*operator, self.size(&operands[0])?, self.size(&operands[1])?)
            }
        }
    }

    fn option(&self, name: &str) -> Inferred<&Value> {
        let options = self.options.get_or_init(|| options::map(self.ctx.node)).as_ref().ok();
        options.and_then(|options| options.get(name)).ok_or_else(|| {
            let names: Vec<_> =
                options.and_then(Value::as_object).into_iter().flat_map(|map| map.keys()).collect();
            InferError::Invalid(match options {
                Some(_) => format!("the operator has no option {name:?}, only {names:?}"),
                None => format!("the operator has no FlexBuffers options, so none named {name:?}"),
            })
        })
    }
}

fn combine(operator: Operator, a: Dim, b: Dim) -> Inferred<Dim> {
    Ok(match operator {
        Operator::Divide | Operator::Remainder if b == 0 => {
            return Err(invalid!("it divides {a} by 0"));
        }
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a.floor_div(b),
        Operator::Remainder => a.floor_mod(b),
        Operator::Min => a.at_most(b),
        Operator::Max => a.at_least(b),
    })
}

fn from_start(index: i64, len: usize) -> i64 {
    if index < 0 { index + len as i64 } else { index }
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
