//! Gives an array the shape and type of an input, where that changes no meaning, and refuses it otherwise.

use super::input::{Input, Sizes, sizes_text};
use super::{Result, Unusable, short, unusable};
use crate::data::Data;
use crate::graph::Tensor;
use crate::infer::Dim;
use crate::schema::DType;
use crate::tensor::{Array, Grid, element_count};

pub fn fitted(array: &Array, input: &Input, sizes: &Sizes, notes: &mut Vec<String>) -> Result<Array> {
    typed(&shaped(array, input, sizes, notes)?, input, notes)
}

fn misfit(dtype: DType, shape: &[usize], input: &Input, hint: &str) -> Unusable {
    Unusable(format!("The file holds {dtype} {}, but {}.{hint}", sizes_text(shape), input.described()))
}

/// Why an array of this shape does not fit.
pub fn wrong_shape(dtype: DType, shape: &[usize], input: &Input, sizes: &Sizes) -> Unusable {
    let is_shared = shaped_like(shape, input, &Sizes::default()).is_some();
    let is_stack = shape.len() > 1 && shape[0] > 1 && shaped_like(&shape[1..], input, sizes).is_some();
    let hint = match shape.len() == input.dims.len() {
        _ if is_shared => format!(" Another input makes that {}.", sizes_text(&sizes.shape(&input.dims))),
        _ if is_stack => {
            format!(" If these are {} inputs, save each as a file, and feed their folder.", shape[0])
        }
        true => " Resize the input to run the model at the file's size.".into(),
        false => String::new(),
    };
    misfit(dtype, shape, input, &hint)
}

/// The shape in which the input takes an array, and the order of its axes if that changes too.
pub fn shaped_like(
    shape: &[usize],
    input: &Input,
    sizes: &Sizes,
) -> Option<(Vec<usize>, Option<Vec<usize>>)> {
    if input.has_any_rank {
        return Some((shape.to_vec(), None));
    }
    let with_ones = |shape: &[usize]| {
        // A batch axis may be missing or spare, and so may an axis for one channel.
        let unbatched = shape.strip_prefix(&[1]).map(<[usize]>::to_vec);
        let (stored, several) = (sizes.shape(&input.dims), |size: &&usize| **size != 1);
        let is_alike = stored.iter().filter(several).eq(shape.iter().filter(several));
        let added = [[&[1], shape].concat(), [shape, &[1]].concat(), [&[1], shape, &[1]].concat()];
        let mut all =
            [shape.to_vec()].into_iter().chain(added).chain(unbatched).chain(is_alike.then_some(stored));
        all.find(|shape| sizes.allows(&input.dims, shape))
    };
    let moved = |order: &[usize]| {
        let moved: Vec<_> = order.iter().map(|&axis| shape[axis]).collect();
        Some((with_ones(&moved)?, Some(order.to_vec())))
    };
    with_ones(shape).map(|shape| (shape, None)).or_else(|| {
        let has_channels_at = |axis: usize| shape.len() == 4 && shape[axis] <= 4;
        let orders = [(3, [0, 3, 1, 2]), (1, [0, 2, 3, 1])];
        orders.iter().filter(|(axis, _)| has_channels_at(*axis)).find_map(|(_, order)| moved(order))
    })
}

pub fn shaped(array: &Array, input: &Input, sizes: &Sizes, notes: &mut Vec<String>) -> Result<Array> {
    let wrong = || wrong_shape(array.dtype(), array.shape(), input, sizes);
    let (shape, order) = shaped_like(array.shape(), input, sizes).ok_or_else(wrong)?;
    let Some(order) = order else {
        notes.extend((shape != array.shape()).then(|| format!("Reshaped to {}.", sizes_text(&shape))));
        return Ok(array.reshaped(&shape)?);
    };
    let layouts = if order[1] == 3 { "NHWC to NCHW" } else { "NCHW to NHWC" };
    notes.push(format!("Transposed from {layouts}, since it fits only so."));
    Ok(array.clone().permuted(&order)?.reshaped(&shape)?)
}

fn typed(array: &Array, input: &Input, notes: &mut Vec<String>) -> Result<Array> {
    let (from, to, tensor) = (array.dtype(), input.tensor.dtype, input.tensor);
    let is_number = |dtype: DType| dtype.is_float() || dtype.is_integer() || dtype == DType::Bool;
    match stored_for(array, input).filter(|_| from.is_integer()) {
        Some(owner) if owner.dtype != to || !owner.quantized_like(tensor) => {
            notes.push(format!("Taken as the other model's stored {} values, and dequantized.", owner.dtype));
            return from_reals(&array.reals(owner)?, array.shape(), input, notes);
        }
        Some(_) => notes.push("Taken as stored values, which are not quantized again.".into()),
        None => {}
    }
    if from == to {
        return Ok(array.clone());
    }
    if !(is_number(from) && is_number(to) || from.is_complex() && to.is_complex()) {
        return Err(misfit(from, array.shape(), input, ""));
    }
    if from.is_float() && tensor.is_quantized() {
        return from_reals(&array.floats()?, array.shape(), input, notes);
    }
    if tensor.is_quantized() && from.width() == Some(1) && to.width() == Some(1) {
        let hint = " Save real values as floats, and stored ones in the input's type. For pixels, choose a \
                    normalization.";
        return Err(misfit(from, array.shape(), input, hint));
    }
    let numbers = array.numbers()?;
    if let Some((least, greatest)) = to.integer_range().or((to == DType::Bool).then_some((0, 1))) {
        let fits = |number: f64| number.fract() == 0.0 && (least as f64..=greatest as f64).contains(&number);
        if let Some(number) = numbers.iter().find(|&&number| !fits(number)) {
            return Err(misfit(
                from,
                array.shape(),
                input,
                &format!(" The value {number} does not fit that type."),
            ));
        }
    }
    notes.push(format!("Converted from {from} to {to}."));
    Ok(Array::from_numbers(to, array.shape(), numbers)?)
}

/// The quantized input whose stored values an array of integers holds: this one or its twin.
fn stored_for<'a>(array: &Array, input: &Input<'a>) -> Option<&'a Tensor> {
    let family = input.family();
    let tensors = || family.iter().map(|&(tensor, _)| tensor);
    let owner = tensors().find(|tensor| tensor.dtype == array.dtype());
    // UINT8 beside INT8 is more likely pixels than stored values.
    let is_told_apart = |tensor: &Tensor| array.dtype().width() != Some(1) || tensor.dtype.width() != Some(1);
    let owner = owner.or_else(|| tensors().find(|tensor| tensor.is_quantized() && is_told_apart(tensor)));
    owner.filter(|tensor| tensor.is_quantized())
}

/// Stores real numbers in the input's type, and says how many it cannot hold.
pub fn from_reals(reals: &[f32], shape: &[usize], input: &Input, notes: &mut Vec<String>) -> Result<Array> {
    let (tensor, dtype) = (input.tensor, input.tensor.dtype);
    if let Some(quantization) = tensor.effective_quantization() {
        if reals.iter().any(|real| real.is_nan()) {
            return unusable(format!("The file holds a NaN, but {}, which has none.", input.described()));
        }
        notes.push(format!("Quantized to {dtype} with {}.", quantization.summary()));
    }
    let plain = dtype.integer_range().filter(|_| !tensor.is_quantized());
    let plain = plain.map(|(low, high)| Grid { low: low as f32, high: high as f32, step: 1.0 });
    if let Some(Grid { low, high, step }) = Grid::of(tensor, dtype).or(plain) {
        // A range of -1 to 1 ends a step short of 1.
        let clipped =
            reals.iter().filter(|&&real| real < low - 1.5 * step || real > high + 1.5 * step).count();
        let (all, low, high) = (reals.len(), short(low), short(high));
        notes.extend((clipped > 0).then(|| {
            format!("Clipped {clipped} of {all} values, since the input holds only {low} to {high}.")
        }));
    }
    Ok(Array::from_reals(dtype, shape, reals, tensor)?)
}

/// Bytes without a header: the input's own, its twin's, or float32 for a quantized input.
pub fn from_raw(data: &Data, input: &Input, sizes: &Sizes, notes: &mut Vec<String>) -> Result<Array> {
    let mut forms: Vec<_> = input.family().into_iter().map(|(tensor, dims)| (tensor.dtype, dims)).collect();
    forms.extend(input.tensor.is_quantized().then_some((DType::F32, &input.dims[..])));
    let bytes =
        |dtype: DType, shape: &[usize]| Some((element_count(shape).ok()? as u64 * dtype.bits()?).div_ceil(8));
    let as_stored = |&(dtype, dims): &(DType, &[Dim])| Some((dtype, sizes.shape(dims)));
    // The last dynamic size is the one that a file's length decides, if at most the batch is dynamic too.
    let resized = |&(dtype, dims): &(DType, &[Dim])| {
        let mut dynamic = (0..dims.len()).rev().filter(|&axis| sizes.known(&dims[axis]).is_none());
        let (axis, mut shape) =
            (dynamic.next().filter(|_| dynamic.all(|axis| axis == 0))?, sizes.shape(dims));
        shape[axis] = 1;
        shape[axis] = data.len().checked_div(bytes(dtype, &shape)?)?.try_into().ok()?;
        Some((dtype, shape))
    };
    let mut all = forms.iter().flat_map(|form| [as_stored(form), resized(form)]).flatten();
    let Some((dtype, shape)) = all.find(|(dtype, shape)| bytes(*dtype, shape) == Some(data.len())) else {
        let needed = bytes(input.tensor.dtype, &sizes.shape(&input.dims));
        let needed = needed.map(|needed| format!(", which takes {needed}")).unwrap_or_default();
        return unusable(format!("The file has {} bytes, but {}{needed}.", data.len(), input.described()));
    };
    notes.push(format!("Read as raw little-endian {dtype} {}.", sizes_text(&shape)));
    let shape = shape.iter().map(|&size| size as i32).collect();
    Ok(Array::of_constant(&Tensor { shape, data: Some(data.clone()), ..Tensor::new("", dtype) })?)
}
