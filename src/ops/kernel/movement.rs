//! The kernel of any operator that only moves data. Its rule says which rows go where.

use super::KernelContext;
use crate::graph::Node;
use crate::infer::Values;
use crate::infer::movement::{Movement, MovementOperands, MovementRule};
use crate::ops::definition;
use crate::schema::DType;
use crate::tensor::{Array, Evaluated, Row, ensure_valid, out_of_range, unsupported};

impl MovementOperands for KernelContext<'_> {
    fn node(&self) -> &Node {
        self.node
    }

    fn sizes_of(&self, operand: usize) -> Option<Vec<i64>> {
        self.shape(operand).ok().map(signed)
    }

    fn ints_of(&self, operand: usize) -> Option<Vec<i64>> {
        self.integers(operand).ok()
    }
}

fn signed(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&size| size as i64).collect()
}

/// Follows the rule that the operator's definition has for inference.
pub fn move_as_defined(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    match definition(ctx.node).inference.values {
        Some(Values::Moved(rule)) => (0..ctx.outputs.len()).map(|output| ctx.moved(rule, output)).collect(),
        _ => Err(unsupported(ctx.node.title())),
    }
}

impl KernelContext<'_> {
    /// One output, filled as `rule` says.
    pub fn moved(&self, rule: MovementRule, output: usize) -> Evaluated {
        self.moved_from(rule, output, &|operand| self.array(operand))
    }

    /// Like `moved`, with the elements of other arrays in place of the operands'.
    pub fn moved_from<'a>(
        &self,
        rule: MovementRule,
        output: usize,
        source: &dyn Fn(usize) -> Evaluated<&'a Array>,
    ) -> Evaluated {
        let (dtype, shape) = (self.output_dtype(output)?, self.output_shape(output)?);
        let follow = |copy: &mut dyn FnMut(&Array, Row) -> Option<()>| {
            let mut failure = None;
            let source = |operand| {
                let array = source(operand)?;
                ensure_valid(array.dtype() == dtype, "the operands differ in type").map(|()| array)
            };
            let mut copy =
                |operand, row| copy(source(operand).map_err(|error| failure = Some(error)).ok()?, row);
            let done = Movement::follow(rule, self, output, &signed(shape), &mut copy);
            done.ok_or_else(|| failure.unwrap_or_else(out_of_range))
        };
        if dtype == DType::String {
            let mut strings = vec![Default::default(); shape.iter().product()];
            follow(&mut |array, row| {
                let source = array.strings()?;
                row.indices().try_for_each(|(from, to)| {
                    strings.get_mut(to).zip(source.get(from)).map(|(to, from)| *to = std::rc::Rc::clone(from))
                })
            })?;
            return Array::of_strings(shape, strings);
        }
        let mut result = self.stored_zeros(output)?;
        let (width, bytes) = (result.element_width()?, result.bytes_mut());
        follow(&mut |array, row| row.copy(array.bytes(), bytes, width))?;
        Ok(result)
    }

    /// An output whose elements all stand for 0.
    fn stored_zeros(&self, output: usize) -> Evaluated {
        let mut zeros = self.zeroed(output)?;
        let uniform = self.output_tensor(output)?.effective_quantization().and_then(|q| q.uniform());
        if let Some((_, zero)) = uniform.filter(|&(_, zero)| zero != 0 && zeros.dtype().is_integer()) {
            let (width, len) = (zeros.element_width()?, zeros.len() as i64);
            Row { from: (0, 0), to: (0, 1), len }.copy(&zero.to_le_bytes(), zeros.bytes_mut(), width);
        }
        Ok(zeros)
    }
}
