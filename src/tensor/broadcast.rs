//! Reads operands as if they were repeated to fill a larger shape.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::{Array, Evaluated, ensure_valid};

/// How many elements are handed over at a time. They stay in the first-level cache.
pub const BLOCK: usize = 1024;

type Visit<'a, const N: usize> = &'a mut dyn FnMut(Range<usize>, [&[u8]; N]);

/// Cuts `shape` into blocks of elements, and gives `visit` each block's place and what each operand has there.
///
/// A kernel thus needs one loop over slices of equal length, however its operands are broadcast.
pub fn in_blocks<const N: usize>(operands: [&Array; N], shape: &[usize], visit: Visit<N>) -> Evaluated<()> {
    let count = shape.iter().product();
    let mut readers = Vec::with_capacity(N);
    for operand in operands {
        readers.push(Reader::new(operand, shape, count)?);
    }
    for start in (0..count).step_by(BLOCK) {
        let (place, mut blocks) = (start..count.min(start + BLOCK), [&[][..]; N]);
        for (block, reader) in blocks.iter_mut().zip(&mut readers) {
            *block = reader.next(place.clone());
        }
        visit(place, blocks);
    }
    Ok(())
}

/// Neighbouring axes of the large shape, along all of which the operand either advances or repeats.
struct Axis {
    size: usize,
    /// In elements of the operand. It is 0 where the operand repeats.
    step: usize,
    index: usize,
}

struct Reader<'a> {
    bytes: &'a [u8],
    width: usize,
    /// Innermost first. There are none if the operand fills the shape.
    axes: Vec<Axis>,
    /// The element of the operand that the axes' indices point to.
    position: usize,
    /// Set if the sequence repeats after so few elements that `buffer` holds every block that can occur.
    period: Option<usize>,
    buffer: Vec<u64>,
}

impl<'a> Reader<'a> {
    fn new(operand: &'a Array, shape: &[usize], count: usize) -> Evaluated<Reader<'a>> {
        let (bytes, width) = (operand.bytes(), operand.element_width()?);
        let mut reader =
            Reader { bytes, width, axes: Vec::new(), position: 0, period: None, buffer: Vec::new() };
        if operand.len() == count || count == 0 {
            return Ok(reader);
        }
        let (mut own_sizes, mut stride) = (operand.shape().iter().rev(), 1);
        for &size in shape.iter().rev() {
            let own = own_sizes.next().copied().unwrap_or(1);
            ensure_valid(own == 1 || own == size, "the operands do not broadcast")?;
            let step = if own == 1 { 0 } else { stride };
            match reader.axes.last_mut() {
                _ if size == 1 => {}
                Some(inner) if (inner.step == 0) == (step == 0) => inner.size *= size,
                _ => reader.axes.push(Axis { size, step, index: 0 }),
            }
            stride *= own;
        }
        ensure_valid(stride == operand.len(), "the operands do not broadcast")?;
        let repeats = reader.axes.last().filter(|outer| outer.step == 0).map_or(1, |outer| outer.size);
        reader.period = Some(count / repeats).filter(|&period| period <= 4 * BLOCK);
        let room = count.min(BLOCK + reader.period.unwrap_or(0));
        reader.buffer = vec![0; (room * width).div_ceil(8)];
        if reader.period.is_some() {
            reader.fill(room);
        }
        Ok(reader)
    }

    /// Blocks must be asked for in order.
    fn next(&mut self, place: Range<usize>) -> &[u8] {
        let (bytes, start) = match self.period {
            _ if self.axes.is_empty() => (self.bytes, place.start),
            Some(period) => (cast_slice(&self.buffer), place.start % period),
            None => {
                self.fill(place.len());
                (cast_slice(&self.buffer), 0)
            }
        };
        &bytes[start * self.width..][..place.len() * self.width]
    }

    /// Puts the next `count` elements in the buffer, one run along the innermost axis at a time.
    fn fill(&mut self, count: usize) {
        let mut rest = &mut cast_slice_mut::<_, u8>(&mut self.buffer)[..count * self.width];
        let mut left = count;
        while left > 0 {
            let Axis { size, step, index } = self.axes[0];
            let mut advance = left.min(size - index);
            left -= advance;
            let (run, source);
            (run, rest) = rest.split_at_mut(advance * self.width);
            source = &self.bytes[self.position * self.width..];
            match (step, self.width) {
                (1.., _) => run.copy_from_slice(&source[..run.len()]),
                (_, 1) => run.fill(source[0]),
                (_, 2) => repeat::<u16>(run, source),
                (_, 4) => repeat::<u32>(run, source),
                (_, width) => run.chunks_mut(width).for_each(|to| to.copy_from_slice(&source[..width])),
            }
            for axis in &mut self.axes {
                axis.index += advance;
                self.position += advance * axis.step;
                if axis.index < axis.size {
                    break;
                }
                self.position -= axis.size * axis.step;
                (axis.index, advance) = (0, 1);
            }
        }
    }
}

fn repeat<T: Pod>(run: &mut [u8], source: &[u8]) {
    cast_slice_mut(run).fill(cast_slice::<_, T>(source)[0]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::DType;

    #[test]
    fn every_choice_of_repeated_axes_gives_the_right_elements() {
        // Some periods are beyond what is buffered, and no run ends where a block does.
        let shape = [2, 37, 1, 41, 3];
        for repeated in 0..32 {
            let own: Vec<_> =
                (0..5).map(|axis| if repeated >> axis & 1 == 1 { 1 } else { shape[axis] }).collect();
            let numbers = (0..own.iter().product::<usize>() as u32).collect();
            let (operand, mut found) = (Array::new(DType::U32, &own, numbers).unwrap(), Vec::<u32>::new());
            in_blocks([&operand], &shape, &mut |_, [block]| found.extend(cast_slice(block))).unwrap();
            let expected = own.iter().zip(shape).fold(vec![0], |outer, (&own, size)| {
                outer
                    .iter()
                    .flat_map(|outer| (0..size).map(move |at| outer * own as u32 + (at % own) as u32))
                    .collect()
            });
            assert!(found == expected, "{own:?}");
        }
    }
}
