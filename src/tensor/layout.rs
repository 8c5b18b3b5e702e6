//! Rearranges the data of constants.

use ndarray::ArrayViewD;

/// The floats of shape `small`, repeated to fill the shape `large`. `None` if they do not broadcast.
pub fn broadcast_floats(values: &[f32], small: &[i32], large: &[i32]) -> Option<Vec<f32>> {
    let [small, large] = [small, large].map(|shape| Vec::from_iter(shape.iter().map(|&size| size as usize)));
    Some(ArrayViewD::from_shape(small, values).ok()?.broadcast(large)?.iter().copied().collect())
}

/// The data of a tensor whose elements are `width` bytes each, with its axes in another order.
pub fn transposed_bytes(bytes: &[u8], width: usize, shape: &[i32], order: &[usize]) -> Option<Vec<u8>> {
    // The bytes of an element are one more axis, which stays last.
    let sizes: Vec<_> = shape.iter().map(|&size| size as usize).chain([width]).collect();
    let array = ArrayViewD::from_shape(sizes, bytes).ok()?;
    Some(array.permuted_axes([order, &[shape.len()]].concat()).iter().copied().collect())
}
