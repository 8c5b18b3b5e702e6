//! Expands a constant that stores only some of its elements.

use super::{Array, EvalError, Evaluated};
use crate::graph::{Encoding, Tensor};
use crate::schema::{Record, Value};

/// `layout` is the tensor's `SparsityParameters`.
pub(super) fn expand(tensor: &Tensor, shape: &[usize], layout: &Record) -> Evaluated {
    let damaged = || EvalError::Invalid("the indices of a sparse constant do not fit its shape".into());
    let mut dense = Array::zeroed(tensor.dtype, shape)?;
    let sizes: Vec<_> = shape.iter().map(|&size| size as i64).collect();
    let places = places(&sizes, layout, dense.len()).ok_or_else(damaged)?;
    let listed = Tensor { shape: vec![places.len() as i32], encoding: Encoding::Dense, ..tensor.clone() };
    let (listed, width) = (Array::of_constant(&listed)?, dense.element_width()?);
    let bytes = dense.bytes_mut();
    for (place, value) in places.into_iter().zip(listed.bytes().chunks_exact(width)) {
        bytes.get_mut(place * width..(place + 1) * width).ok_or_else(damaged)?.copy_from_slice(value);
    }
    Ok(dense)
}

/// One axis of the traversal: over the blocks along an axis of the tensor, or within a block.
pub struct Level {
    pub size: i64,
    /// The distance between neighbours, in the dense tensor.
    pub step: i64,
}

/// In the order of traversal. No product of the sizes in `shape` may overflow.
pub fn levels(shape: &[i64], layout: &Record) -> Option<Vec<Level>> {
    let (order, metadata) = (layout.ints("traversal_order"), layout.records("dim_metadata"));
    let level = |axis: usize| Level { size: shape[axis], step: shape[axis + 1..].iter().product() };
    let mut levels: Vec<_> = (0..shape.len()).map(level).collect();
    for &axis in layout.ints("block_map") {
        let position = order.iter().position(|&visited| visited == levels.len() as i64)?;
        let size = metadata.get(position)?.int("dense_size");
        let outer = levels[..shape.len()].get_mut(usize::try_from(axis).ok()?)?;
        (size > 0 && size <= outer.size && outer.size % size == 0).then_some(())?;
        let step = outer.step;
        *outer = Level { size: outer.size / size, step: step * size };
        levels.push(Level { size, step });
    }
    (order.len() == levels.len() && metadata.len() == levels.len()).then_some(())?;
    let mut unvisited: Vec<_> = levels.into_iter().map(Some).collect();
    order.iter().map(|&axis| unvisited.get_mut(usize::try_from(axis).ok()?)?.take()).collect()
}

/// A `SparseIndexVector`, of any of its three widths.
pub fn list(metadata: &Record, name: &str) -> Option<Vec<i64>> {
    match metadata.record(name).and_then(|vector| vector.get("values")) {
        Some(Value::Ints(values)) => Some(values.clone()),
        Some(Value::Bytes(data)) => Some(data.read().ok()?.into_iter().map(i64::from).collect()),
        _ => Some(Vec::new()),
    }
}

/// Where each stored element goes.
fn places(shape: &[i64], layout: &Record, most: usize) -> Option<Vec<usize>> {
    let mut places = vec![0];
    for (Level { size, step }, metadata) in
        levels(shape, layout)?.into_iter().zip(layout.records("dim_metadata"))
    {
        let (segments, indices) = (list(metadata, "array_segments")?, list(metadata, "array_indices")?);
        let bound = |at: usize| usize::try_from(*segments.get(at)?).ok();
        let mut inner = Vec::new();
        for (parent, start) in places.into_iter().enumerate() {
            if metadata.member("format")? == "DENSE" {
                inner.extend((0..size).map(|index| start + index * step));
            } else {
                for &index in indices.get(bound(parent)?..bound(parent + 1)?)? {
                    inner.push((0..size).contains(&index).then(|| start + index * step)?);
                }
            }
            (inner.len() <= most).then_some(())?;
        }
        places = inner;
    }
    Some(places.into_iter().map(|place| place as usize).collect())
}
