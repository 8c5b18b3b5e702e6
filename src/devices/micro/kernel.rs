//! All that is known of one of Micro's kernels, and the rules that hold for every kernel.

use super::memory::{Memory, planned_shape, tensor_bytes};
use crate::devices::prelude::*;
use crate::graph::Encoding;

/// `RuntimeShape`, which most kernels copy their shapes into, has room for this many dimensions.
const SAFE_RANK: usize = 6;
/// One more is written past its end, which an optimized build happens to survive.
const MAX_RANK: usize = 7;

/// Sizes are those of a 64-bit build.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub op: Op,
    /// A custom operator's name.
    pub custom_code: &'static str,
    /// The method of `MicroMutableOpResolver` that registers it.
    pub method: &'static str,
    /// The bytes of the struct that its options are parsed into.
    pub options_bytes: u16,
    /// The bytes that its `Init` allocates.
    pub data_bytes: u16,
    /// What its `Prepare` asks for.
    memory: fn(&OpSignature, &mut Memory) -> Check,
    /// The types of the first operand, which every output shares. Empty if the rule sees to the types.
    types: &'static [DType],
    max_rank: usize,
    checks_output_shape: bool,
    /// The operands that may be compressed.
    decompresses: &'static [usize],
    rule: fn(&OpSignature) -> Check,
}

pub const fn builtin(op: Op, method: &'static str) -> Kernel {
    Kernel {
        op,
        custom_code: "",
        method,
        options_bytes: 0,
        data_bytes: 0,
        memory: |_, _| Ok(()),
        types: &[],
        max_rank: MAX_RANK,
        checks_output_shape: false,
        decompresses: &[],
        rule: |_| Ok(()),
    }
}

pub const fn custom(custom_code: &'static str, method: &'static str) -> Kernel {
    Kernel { custom_code, ..builtin(Op::CUSTOM, method) }
}

impl Kernel {
    /// The same kernel, for another operator.
    pub const fn serving(self, op: Op, method: &'static str) -> Kernel {
        Kernel { op, method, ..self }
    }

    pub const fn options(self, options_bytes: u16) -> Kernel {
        Kernel { options_bytes, ..self }
    }

    pub const fn data(self, data_bytes: u16) -> Kernel {
        Kernel { data_bytes, ..self }
    }

    pub const fn memory(self, memory: fn(&OpSignature, &mut Memory) -> Check) -> Kernel {
        Kernel { memory, ..self }
    }

    pub const fn types(self, types: &'static [DType]) -> Kernel {
        Kernel { types, ..self }
    }

    pub const fn up_to_rank(self, max_rank: usize) -> Kernel {
        Kernel { max_rank, ..self }
    }

    pub const fn any_rank(self) -> Kernel {
        self.up_to_rank(usize::MAX)
    }

    /// A wrong stored shape is then refused. Other kernels go ahead with it.
    pub const fn checks_output_shape(self) -> Kernel {
        Kernel { checks_output_shape: true, ..self }
    }

    pub const fn decompresses(self, decompresses: &'static [usize]) -> Kernel {
        Kernel { decompresses, ..self }
    }

    pub const fn rule(self, rule: fn(&OpSignature) -> Check) -> Kernel {
        Kernel { rule, ..self }
    }

    pub fn accepts(&self, op: &OpSignature) -> Check {
        if !self.types.is_empty() {
            let input = op.input(0)?;
            input.has_type(self.types)?;
            op.output(0)?;
            op.outputs().try_for_each(|output| output.has_type_of(input))?;
        }
        let checks = [Kernel::has_ranks, Kernel::has_true_shapes, Kernel::has_readable_constants];
        worst([(self.rule)(op), is_loadable(op)].into_iter().chain(checks.map(|check| check(self, op))))
    }

    pub fn needs(&self, op: &OpSignature) -> Memory {
        let mut memory = Memory::default();
        // An operator that lacks an operand is refused by its rule.
        _ = (self.memory)(op, &mut memory);
        let operands = self.decompresses.iter().filter_map(|&position| op.optional(position));
        memory.scratch.extend(
            operands.filter(|operand| operand.tensor.encoding == Encoding::Compressed).map(tensor_bytes),
        );
        memory
    }

    fn has_ranks(&self, op: &OpSignature) -> Check {
        let Some(highest) = op.outputs().chain(op.inputs()).max_by_key(Operand::rank) else { return Ok(()) };
        match highest.has_rank(0..=self.max_rank) {
            refused if self.max_rank != MAX_RANK => refused,
            refused => {
                let effect = if refused.is_ok() { Effect::Defect } else { Effect::Fails };
                highest.has_rank(0..=SAFE_RANK).or_it(effect)
            }
        }
    }

    /// Bytes that a kernel does not know how to unpack are read as plain values.
    fn has_readable_constants(&self, op: &OpSignature) -> Check {
        let mut compressed = Ok(());
        for (position, operand) in (0..op.inputs.len()).filter_map(|at| Some((at, op.optional(at)?))) {
            match operand.tensor.encoding {
                Encoding::Sparse(_) => operand.must(false, "not be sparse", "").or_it(Effect::Wrong)?,
                Encoding::Compressed => {
                    operand
                        .must(self.decompresses.contains(&position), "not be compressed", "")
                        .or_it(Effect::Wrong)?;
                    compressed = operand.must(false, "not be compressed", "").or_it(Effect::Defect);
                }
                _ => {}
            }
        }
        compressed.only_in("builds without USE_TFLM_COMPRESSION")
    }

    /// Micro infers and resizes nothing: each tensor has the shape that the file stores.
    fn has_true_shapes(&self, op: &OpSignature) -> Check {
        for output in op.outputs() {
            let stored = planned_shape(output);
            let is_filled = stored == [0] || stored.iter().all(|&size| size > 0);
            output.must(is_filled, "have no empty or negative dimension", ShapeText(&stored))?;
            let Some(inferred) = output.inferred_shape() else {
                // A shape that was not stored is taken for a scalar's.
                let is_unstated =
                    stored.is_empty() && !output.tensor.has_rank && output.fact.rank().is_none();
                let is_open = output.fact.is_inferred() && (is_unstated || output.is_dynamic());
                let demand = "have a fixed, stored shape, since nothing is resized";
                output.must(!is_open, demand, "").or_it(Effect::Unknown)?;
                continue;
            };
            let found = format_args!("{} for {}", ShapeText(&stored), ShapeText(&inferred));
            // A lone element is in the same place whatever its rank.
            let is_alike = stored == inferred || stored.iter().chain(&inferred).all(|&size| size == 1);
            let effect = if self.checks_output_shape { Effect::Fails } else { Effect::Wrong };
            output
                .must(is_alike, "be stored with its true shape, since nothing is resized", found)
                .or_it(effect)?;
        }
        Ok(())
    }
}

/// The first of the gravest refusals. With no CPU to fall back on, what is left fails.
pub fn worst(checks: impl IntoIterator<Item = Check>) -> Check {
    let refusals = checks.into_iter().filter_map(Result::err);
    refusals
        .min_by_key(|refusal| {
            Some(refusal.effect).filter(|&effect| effect != Effect::Left).unwrap_or(Effect::Fails)
        })
        .map_or(Ok(()), Err)
}

/// What the interpreter demands of any operator.
fn is_loadable(op: &OpSignature) -> Check {
    op.is_well_formed()?;
    require(op.op == Op::CUSTOM || op.custom_options.is_none(), "it must have no custom options", "")?;
    op.intermediates.iter().try_for_each(|&id| {
        let shape = op.candidate.tensor(op.subgraph, id).stored_shape();
        require(shape.contains(&0), "its intermediate tensors must be empty", ShapeText(&shape))
    })
}
