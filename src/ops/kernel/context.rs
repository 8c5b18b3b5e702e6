//! What a kernel sees of one node: its operands, and the types and shapes of its outputs.

use std::rc::Rc;

use super::{Operand, Output, Prepared, Runtime};
use crate::graph::{Graph, Node, Tensor, TensorId};
use crate::schema::DType;
use crate::tensor::{Array, EvalError, Evaluated, Scalar, ensure_valid, unsupported};

pub struct KernelContext<'a> {
    pub graph: &'a Graph,
    pub node: &'a Node,
    /// By position, with `None` for an operand that is left out.
    pub operands: &'a [Option<Operand>],
    pub outputs: &'a [Output],
    pub prepared: &'a Prepared,
    pub runtime: &'a dyn Runtime,
}

fn missing() -> EvalError {
    EvalError::Invalid("an operand or an output is missing".into())
}

impl<'a> KernelContext<'a> {
    pub fn has(&self, operand: usize) -> bool {
        self.node.input(operand).is_some()
    }

    pub fn id(&self, operand: usize) -> Evaluated<TensorId> {
        self.node.input(operand).ok_or_else(missing)
    }

    fn operand(&self, operand: usize) -> Evaluated<&'a Operand> {
        self.operands.get(operand).and_then(Option::as_ref).ok_or_else(missing)
    }

    /// What the file says of an operand. Use it for quantization, never for the shape.
    pub fn tensor(&self, operand: usize) -> Evaluated<&'a Tensor> {
        Ok(self.graph.tensor(self.id(operand)?))
    }

    pub fn dtype(&self, operand: usize) -> Evaluated<DType> {
        Ok(self.operand(operand)?.dtype)
    }

    pub fn shape(&self, operand: usize) -> Evaluated<&'a [usize]> {
        Ok(&self.operand(operand)?.shape)
    }

    /// The sizes of an operand that must have this rank, and some elements.
    pub fn sizes<const RANK: usize>(&self, operand: usize) -> Evaluated<[usize; RANK]> {
        ranked(self.shape(operand)?)
    }

    /// Whether the operand has the same value in every run, so that `prepare` may depend on it.
    pub fn is_fixed(&self, operand: usize) -> bool {
        self.operand(operand).is_ok_and(|operand| operand.is_fixed)
    }

    pub fn array(&self, operand: usize) -> Evaluated<&'a Array> {
        let cell = &self.operand(operand)?.value;
        if let Some(array) = cell.get() {
            return Ok(array);
        }
        let array = self.runtime.fixed(self.id(operand)?, true)?;
        Ok(cell.get_or_init(|| array))
    }

    /// Like `array`, but a fixed operand does not stay in memory. It is for weights that the kernel packs.
    pub fn read_once(&self, operand: usize) -> Evaluated {
        match self.operand(operand)?.value.get() {
            Some(array) => Ok(array.clone()),
            None => self.runtime.fixed(self.id(operand)?, false),
        }
    }

    pub fn values<T: Scalar>(&self, operand: usize) -> Evaluated<&'a [T]> {
        self.array(operand)?.values()
    }

    /// An integer operand of any width, such as indices or sizes.
    pub fn integers(&self, operand: usize) -> Evaluated<Vec<i64>> {
        self.array(operand)?.integers()
    }

    /// The stored number of an operand that has one element.
    pub fn scalar(&self, operand: usize) -> Evaluated<f64> {
        ensure_valid(self.array(operand)?.len() == 1, "an operand must hold one value")?;
        Ok(self.array(operand)?.numbers()?[0])
    }

    /// The axes that `operand` lists, counted from the start of this rank.
    pub fn axes(&self, operand: usize, rank: usize) -> Evaluated<Vec<usize>> {
        let rank = rank as i64;
        let from_start = |axis: i64| {
            ensure_valid((-rank..rank).contains(&axis), "an axis does not exist")?;
            Ok(axis.rem_euclid(rank) as usize)
        };
        self.integers(operand)?.into_iter().map(from_start).collect()
    }

    pub fn output_tensor(&self, output: usize) -> Evaluated<&'a Tensor> {
        Ok(self.graph.tensor(*self.node.outputs.get(output).ok_or_else(missing)?))
    }

    pub fn output_dtype(&self, output: usize) -> Evaluated<DType> {
        Ok(self.outputs.get(output).ok_or_else(missing)?.dtype)
    }

    pub fn output_shape(&self, output: usize) -> Evaluated<&'a [usize]> {
        let shape = self.outputs.get(output).ok_or_else(missing)?.shape.as_deref();
        shape.ok_or_else(|| unsupported("shape for its result"))
    }

    /// Like `sizes`, for the first output.
    pub fn output_sizes<const RANK: usize>(&self) -> Evaluated<[usize; RANK]> {
        ranked(self.output_shape(0)?)
    }

    /// The number of the first output's elements.
    pub fn count(&self) -> Evaluated<usize> {
        Ok(self.output_shape(0)?.iter().product())
    }

    /// The first output, with these values.
    pub fn result<T: Scalar>(&self, values: Vec<T>) -> Evaluated {
        Array::new(self.output_dtype(0)?, self.output_shape(0)?, values)
    }

    /// The first output, with the low bits of these integers.
    pub fn integer_result(&self, values: Vec<i64>) -> Evaluated {
        Array::from_integers(self.output_dtype(0)?, self.output_shape(0)?, values)
    }

    /// An output with every bit 0, to be filled through `values_mut`.
    pub fn zeroed(&self, output: usize) -> Evaluated {
        Array::zeroed(self.output_dtype(output)?, self.output_shape(output)?)
    }

    /// What `make` gave when this node first ran: packed weights, multipliers or a table. It may depend on options,
    /// quantization and fixed operands, but not on the values or shapes of others. A node keeps one such thing.
    pub fn prepare<T: 'static>(&self, make: impl FnOnce() -> Evaluated<T>) -> Evaluated<Rc<T>> {
        if let Some(kept) = self.prepared.borrow().clone().and_then(|kept| kept.downcast().ok()) {
            return Ok(kept);
        }
        let made = Rc::new(make()?);
        self.prepared.replace(Some(made.clone()));
        Ok(made)
    }

    /// For a result that runtimes need not agree on, such as an integer that overflows. A run goes on as LiteRT
    /// does, but folding and step checks stop.
    pub fn ensure_defined(&self, is_defined: impl FnOnce() -> bool, otherwise: &str) -> Evaluated<()> {
        ensure_valid(!self.runtime.is_strict() || is_defined(), otherwise)
    }
}

fn ranked<const RANK: usize>(shape: &[usize]) -> Evaluated<[usize; RANK]> {
    let sizes = shape.try_into().ok().filter(|_| !shape.contains(&0));
    sizes.ok_or_else(|| EvalError::Invalid("an operand is empty, or has the wrong rank".into()))
}
