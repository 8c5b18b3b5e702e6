//! Picks, joins and reorders elements, whatever their type.

use super::{Array, Evaluated, StridedView, ensure_fit, misfit, out_of_range};

impl Array {
    /// Cuts the elements into runs of `length`, and fills `shape` with those that are picked. `None` picks zeros, or
    /// empty strings.
    pub fn runs(
        &self,
        length: usize,
        picks: &mut dyn Iterator<Item = Option<usize>>,
        shape: &[usize],
    ) -> Evaluated {
        let mut result = Array::zeroed(self.dtype(), shape)?;
        if let Some((strings, empty)) = self.strings().zip(result.strings()) {
            let mut picked = empty.to_vec();
            copy_runs(strings, length, picks, &mut picked)?;
            return Array::of_strings(shape, picked);
        }
        copy_runs(self.bytes(), length * self.element_width()?, picks, result.bytes_mut())?;
        Ok(result)
    }

    /// The elements at these flat indices.
    pub fn picked(&self, shape: &[usize], indices: &[usize]) -> Evaluated {
        self.runs(1, &mut indices.iter().copied().map(Some), shape)
    }

    /// Axis `i` of the result is axis `order[i]`.
    pub fn permuted(self, order: &[usize]) -> Evaluated {
        if order.is_sorted() {
            return Ok(self);
        }
        let sizes: Vec<_> = self.shape().iter().map(|&size| size as i64).collect();
        let view = StridedView::of(&sizes).and_then(|whole| whole.permuted(order)).ok_or_else(misfit)?;
        let target = StridedView::of(&view.shape()).ok_or_else(misfit)?;
        let shape: Vec<_> = order.iter().map(|&axis| self.shape()[axis]).collect();
        let (mut result, width) = (Array::zeroed(self.dtype(), &shape)?, self.element_width()?);
        let bytes = result.bytes_mut();
        view.rows_to(&target, &mut |row| row.copy(self.bytes(), bytes, width)).ok_or_else(out_of_range)?;
        Ok(result)
    }

    /// The elements of these arrays of one type, one array after another.
    pub fn chained(parts: &[Array], shape: &[usize]) -> Evaluated {
        let dtype = parts.first().map(Array::dtype).ok_or_else(out_of_range)?;
        let fits = parts.iter().map(Array::len).sum::<usize>() == shape.iter().product::<usize>();
        ensure_fit(fits && parts.iter().all(|part| part.dtype() == dtype))?;
        parts[0].element_width()?;
        let mut result = Array::zeroed(dtype, shape)?;
        result
            .bytes_mut()
            .iter_mut()
            .zip(parts.iter().flat_map(Array::bytes))
            .for_each(|(to, from)| *to = *from);
        Ok(result)
    }
}

fn copy_runs<T: Clone>(
    from: &[T],
    length: usize,
    picks: &mut dyn Iterator<Item = Option<usize>>,
    to: &mut [T],
) -> Evaluated<()> {
    for (run, pick) in to.chunks_exact_mut(length.max(1)).zip(picks) {
        let Some(pick) = pick else { continue };
        let picked = from.get(pick.saturating_mul(length)..).and_then(|rest| rest.get(..run.len()));
        run.clone_from_slice(picked.ok_or_else(out_of_range)?);
    }
    Ok(())
}
