//! The kernels that look rows up in a table of weights.

use crate::graph::Quantization;
use crate::ops::prelude::*;
use crate::tensor::blockwise;

fn row_length(table: &Array) -> usize {
    table.shape().iter().skip(1).product()
}

/// A negative id becomes one that is past any table's end.
fn ids(ctx: &KernelContext) -> Evaluated<Vec<usize>> {
    Ok(ctx.integers(0)?.into_iter().map(|id| usize::try_from(id).unwrap_or(usize::MAX)).collect())
}

pub fn look_up(ctx: &KernelContext) -> Evaluated {
    let (ids, table) = (ids(ctx)?, ctx.array(1)?);
    let rows = table.runs(row_length(table), &mut ids.iter().copied().map(Some), ctx.output_shape(0)?)?;
    let dtype = ctx.output_dtype(0)?;
    if dtype == table.dtype() {
        return Ok(rows);
    }
    let mut values = rows.floats()?.into_owned();
    if !table.dtype().is_float() {
        let quantization = ctx.tensor(1)?.quantization.as_deref();
        dequantize(ctx, quantization.ok_or_else(|| unsupported("scale for the table"))?, &ids, &mut values)?;
    }
    match dtype {
        DType::F32 => ctx.result(values),
        _ => Array::from_numbers(dtype, rows.shape(), values.into_iter().map(f64::from)),
    }
}

/// There is a scale for the whole table, for each row, or for each block of a row.
fn dequantize(
    ctx: &KernelContext,
    quantization: &Quantization,
    ids: &[usize],
    values: &mut [f32],
) -> Evaluated<()> {
    let table = ctx.array(1)?;
    let (rows, length) = (table.shape()[0], row_length(table));
    let scales = ctx.prepare(|| match &quantization.details {
        None => Ok(quantization.scale.clone()),
        Some(details) => block_scales(ctx, details),
    })?;
    let per_row = (scales.len() / rows).max(1);
    let is_along_rows = quantization.details.is_some() || (quantization.axis == 0 && per_row == 1);
    let fits = is_along_rows && scales.len() == rows * per_row && length.is_multiple_of(per_row);
    ensure_valid(scales.len() == 1 || fits, "the table's scales do not run along its rows")?;
    for (row, &id) in values.chunks_exact_mut(length).zip(ids) {
        let zero =
            quantization.zero_point.get(id).or(quantization.zero_point.first()).map_or(0, |&zero| zero);
        // Old converters stored signed weights as UINT8.
        if table.dtype() == DType::U8 && zero == 0 {
            row.iter_mut().for_each(|value| *value = f32::from(*value as u8 as i8));
        }
        let own = if scales.len() == 1 { &scales[..] } else { &scales[id * per_row..] };
        for (block, scale) in row.chunks_exact_mut(length / per_row).zip(own) {
            block.iter_mut().for_each(|value| *value = (*value - zero as f32) * scale);
        }
    }
    Ok(())
}

/// LiteRT reads no zero points here.
fn block_scales(ctx: &KernelContext, details: &Record) -> Evaluated<Vec<f32>> {
    if details.table.name != "BlockwiseQuantization" || !details.ints("block_shape").is_empty() {
        return Err(unsupported(format_args!("lookup with this {}", details.table.name)));
    }
    blockwise::scales(ctx.graph, details)
}

/// Adds up weighted rows. Those in a row that go to one place are a group, which the combiner then divides.
pub fn combine(ctx: &KernelContext) -> Evaluated {
    let (table, mut output) = (ctx.array(4)?, ctx.zeroed(0)?);
    let (length, rows, sums) = (row_length(table), table.values::<f32>()?, output.values_mut::<f32>()?);
    let (indices, sizes) = (ctx.integers(1)?, ctx.integers(2)?);
    let place = |index: &[i64]| {
        let within = |place, (&at, &size): (&i64, &i64)| (0..size).contains(&at).then(|| place * size + at);
        index.iter().zip(&sizes[..sizes.len() - 1]).try_fold(0, within).map(|place| place as usize)
    };
    let lookups =
        itertools::izip!(indices.chunks_exact(sizes.len()).map(place), ids(ctx)?, ctx.values::<f32>(3)?);
    for group in lookups.collect_vec().chunk_by(|a, b| a.0 == b.0) {
        let sum = group[0].0.and_then(|place| sums.chunks_exact_mut(length).nth(place));
        let (sum, mut total, mut squares) = (sum.ok_or_else(out_of_range)?, 0f32, 0f32);
        for &(_, id, weight) in group {
            let row = rows.chunks_exact(length).nth(id).ok_or_else(out_of_range)?;
            sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * weight);
            (total, squares) = (total + weight, squares + weight * weight);
        }
        let divisor = match ctx.node.get(EmbeddingLookupSparse::COMBINER) {
            Some(CombinerType::MEAN) => total,
            Some(CombinerType::SQRTN) => squares.sqrt(),
            _ => 1.0,
        };
        sum.iter_mut().for_each(|sum| *sum /= divisor);
    }
    Ok(output)
}

/// The keys must be sorted, since LiteRT searches them by halves.
pub fn look_up_keys(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let (keys, table) = (ctx.integers(1)?, ctx.array(2)?);
    ctx.ensure_defined(|| keys.is_sorted_by(|a, b| a < b), "the keys are not sorted")?;
    let found = ctx.integers(0)?.iter().map(|key| keys.binary_search(key).ok()).collect_vec();
    let hits = found.iter().map(|row| u8::from(row.is_some())).collect();
    let rows = table.runs(row_length(table), &mut found.into_iter(), ctx.output_shape(0)?)?;
    Ok(vec![rows, Array::new(DType::U8, ctx.output_shape(1)?, hits)?])
}
