//! Quantization whose scales are in a tensor of their own, one for each block of elements.

use super::{Array, EvalError, Evaluated, ensure_valid, unsupported};
use crate::graph::{Graph, TensorId};
use crate::schema::Record;

/// Why a scheme gives no blocks.
pub enum NoBlocks {
    Misfit,
    AxesOutOfOrder,
    OtherScheme,
}

/// A block's size along each axis, and whether the scheme alone settles that. If it does not, only the shape of
/// the tensor of scales confirms it.
pub fn block_shape(details: &Record, shape: &[u64]) -> Result<(Vec<u64>, bool), NoBlocks> {
    let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
    let (size, listed) = (details.int("block_size"), details.ints("block_shape"));
    let (mut blocks, is_settled) = match details.table.name {
        "BlockwiseQuantization" if !listed.is_empty() => {
            require(listed.len() == shape.len() && listed.iter().all(|&size| size > 0), NoBlocks::Misfit)?;
            return Ok((listed.iter().map(|&size| size as u64).collect(), false));
        }
        "BlockwiseQuantization" if size == 0 => return Err(NoBlocks::Misfit),
        "BlockwiseQuantization" => (vec![1; shape.len()], true),
        "MultiAxisQuantization" => {
            let (axes, mut blocks) = (details.ints("quantized_dimensions"), shape.to_vec());
            require(axes.is_sorted(), NoBlocks::AxesOutOfOrder)?;
            for &axis in axes {
                *blocks.get_mut(axis as usize).ok_or(NoBlocks::Misfit)? = 1;
            }
            (blocks, size == 0)
        }
        _ => return Err(NoBlocks::OtherScheme),
    };
    // LiteRT's kernels lay blocks along the last axis, whatever `quantized_dimension` says.
    if size != 0 {
        require(
            size > 0 && shape.last().is_some_and(|last| last.is_multiple_of(size as u64)),
            NoBlocks::Misfit,
        )?;
        blocks[shape.len() - 1] = size as u64;
    }
    Ok((blocks, is_settled))
}

fn side_tensor(graph: &Graph, details: &Record, field: &'static str) -> Evaluated {
    let tensor = u32::try_from(details.int(field)).ok().and_then(|id| graph.get_tensor(TensorId(id)));
    Array::of_constant(tensor.ok_or_else(|| unsupported("value for a tensor's scales"))?)
}

/// The scale of each block, in row-major order.
pub fn scales(graph: &Graph, details: &Record) -> Evaluated<Vec<f32>> {
    let scales = side_tensor(graph, details, "scales")?;
    if scales.dtype().is_integer() {
        return Err(unsupported("kernel for scales that are integers"));
    }
    Ok(scales.floats()?.into_owned())
}

const MISFIT: &str = "a tensor's scales do not fit its shape";

impl Array {
    /// Like `reals`, for a tensor whose quantization has these details.
    pub fn blockwise_reals(&self, graph: &Graph, details: &Record) -> Evaluated<Vec<f32>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let shape: Vec<_> = self.shape().iter().map(|&size| size as u64).collect();
        let (blocks, _) = block_shape(details, &shape).map_err(|cause| match cause {
            NoBlocks::Misfit => EvalError::Invalid(MISFIT.into()),
            _ => unsupported(format_args!("kernel for this {}", details.table.name)),
        })?;
        let scales = scales(graph, details)?;
        let zeros = match details.int("zero_points") {
            ..0 => vec![0.0],
            _ => side_tensor(graph, details, "zero_points")?.floats()?.into_owned(),
        };

        // The first block of each row along the last axis.
        let mut axes =
            self.shape().iter().zip(blocks).map(|(&size, block)| (size, block.min(size as u64) as usize));
        let (length, run) = axes.next_back().unwrap_or((1, 1));
        let (mut rows, mut count) = (vec![0], length.div_ceil(run));
        for (size, block) in axes.rev() {
            rows = (0..size).flat_map(|at| rows.iter().map(move |row| row + at / block * count)).collect();
            count *= size.div_ceil(block);
        }
        ensure_valid(scales.len() == count && [1, count].contains(&zeros.len()), MISFIT)?;

        let mut values = self.floats()?.into_owned();
        for (row, first) in values.chunks_mut(length).zip(rows) {
            for (block, values) in (first..).zip(row.chunks_mut(run)) {
                let (scale, zero) = (scales[block], zeros[block.min(zeros.len() - 1)]);
                fuselens_simd::floats::dequantize(values, scale, zero);
            }
        }
        Ok(values)
    }
}
