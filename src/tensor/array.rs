//! A tensor's value. Elements keep their own type, and clones share them.

use std::rc::Rc;

use bytemuck::{cast_slice, cast_slice_mut, try_cast_vec, try_zeroed_vec};

use super::{Evaluated, Scalar, ensure_fit, ensure_valid, misfit, unsupported};
use crate::schema::DType;

/// LiteRT counts a tensor's elements in an `int`, and a browser has 4 GB for everything.
const MAX_ELEMENTS: usize = 1 << 30;

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    dtype: DType,
    shape: Vec<usize>,
    storage: Rc<Storage>,
}

/// The elements in row-major order. They go by width, so that moving them needs no code for each type.
#[derive(Clone, Debug, PartialEq)]
enum Storage {
    Bits8(Vec<u8>),
    Bits16(Vec<u16>),
    Bits32(Vec<u32>),
    Bits64(Vec<u64>),
    Strings(Vec<Rc<[u8]>>),
}

/// The limit also holds for the other axes of an empty shape, so that no product of sizes overflows.
pub fn element_count(shape: &[usize]) -> Evaluated<usize> {
    match shape.iter().fold(1usize, |count, &size| count.saturating_mul(size.max(1))) {
        ..=MAX_ELEMENTS => Ok(shape.iter().product()),
        _ => Err(unsupported(format_args!("room for more than {MAX_ELEMENTS} elements"))),
    }
}

/// The shape of an array, from sizes as a file or inference has them.
pub fn unsigned_shape<Size: Copy + Into<i64>>(sizes: &[Size]) -> Evaluated<Vec<usize>> {
    ensure_valid(sizes.iter().all(|&size| size.into() >= 0), "a size is negative")?;
    let shape: Vec<_> = sizes.iter().map(|&size| size.into().try_into().unwrap_or(usize::MAX)).collect();
    element_count(&shape).map(|_| shape)
}

/// The bytes of one scalar of the type, and how many scalars make an element.
fn scalars_of(dtype: DType) -> Evaluated<(usize, usize)> {
    match (dtype, dtype.bits()) {
        (DType::Complex64, _) => Ok((4, 2)),
        (DType::Complex128, _) => Ok((8, 2)),
        (DType::Resource, _) => Ok((4, 1)),
        (_, Some(bits)) => Ok((bits.div_ceil(8) as usize, 1)),
        (_, None) => Err(unsupported(format_args!("kernel for {dtype}"))),
    }
}

impl Array {
    /// Takes the values without copying them. A complex element is two of them.
    pub fn new<T: Scalar>(dtype: DType, shape: &[usize], values: Vec<T>) -> Evaluated {
        ensure_held::<T>(dtype)?;
        ensure_fit(values.len() == element_count(shape)? * scalars_of(dtype)?.1)?;
        let storage = try_cast_vec(values)
            .map(Storage::Bits8)
            .or_else(|(_, values)| try_cast_vec(values).map(Storage::Bits16))
            .or_else(|(_, values)| try_cast_vec(values).map(Storage::Bits32))
            .or_else(|(_, values)| try_cast_vec(values).map(Storage::Bits64));
        Ok(Array { dtype, shape: shape.to_vec(), storage: storage.map_err(|_| misfit())?.into() })
    }

    pub fn of_strings(shape: &[usize], strings: Vec<Rc<[u8]>>) -> Evaluated {
        ensure_fit(strings.len() == element_count(shape)?)?;
        Ok(Array { dtype: DType::String, shape: shape.to_vec(), storage: Storage::Strings(strings).into() })
    }

    /// Every bit is 0, and every string is empty.
    pub fn zeroed(dtype: DType, shape: &[usize]) -> Evaluated {
        let count = element_count(shape)?;
        if dtype == DType::String {
            return Array::of_strings(shape, vec![Rc::from([]); count]);
        }
        let (width, scalars) = scalars_of(dtype)?;
        let storage = match width {
            1 => try_zeroed_vec(count).map(Storage::Bits8),
            2 => try_zeroed_vec(count).map(Storage::Bits16),
            4 => try_zeroed_vec(count * scalars).map(Storage::Bits32),
            _ => try_zeroed_vec(count * scalars).map(Storage::Bits64),
        };
        let storage = storage.map_err(|()| unsupported(format_args!("memory left for {count} elements")))?;
        Ok(Array { dtype, shape: shape.to_vec(), storage: storage.into() })
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The same elements in another shape.
    pub fn reshaped(&self, shape: &[usize]) -> Evaluated {
        ensure_fit(element_count(shape)? == self.len())?;
        Ok(Array { dtype: self.dtype, shape: shape.to_vec(), storage: self.storage.clone() })
    }

    pub fn values<T: Scalar>(&self) -> Evaluated<&[T]> {
        ensure_held::<T>(self.dtype)?;
        Ok(cast_slice(self.bytes()))
    }

    /// Copies the elements first if another array shares them.
    pub fn values_mut<T: Scalar>(&mut self) -> Evaluated<&mut [T]> {
        ensure_held::<T>(self.dtype)?;
        Ok(cast_slice_mut(self.bytes_mut()))
    }

    pub fn strings(&self) -> Option<&[Rc<[u8]>]> {
        if let Storage::Strings(strings) = &*self.storage { Some(strings) } else { None }
    }

    /// How many of `bytes` one element takes. Strings have no such width.
    pub fn element_width(&self) -> Evaluated<usize> {
        scalars_of(self.dtype).map(|(width, scalars)| width * scalars)
    }

    /// The elements as they lie in memory. Strings give none.
    pub fn bytes(&self) -> &[u8] {
        match &*self.storage {
            Storage::Bits8(values) => values,
            Storage::Bits16(values) => cast_slice(values),
            Storage::Bits32(values) => cast_slice(values),
            Storage::Bits64(values) => cast_slice(values),
            Storage::Strings(_) => &[],
        }
    }

    /// Copies the elements first if another array shares them.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        match Rc::make_mut(&mut self.storage) {
            Storage::Bits8(values) => values,
            Storage::Bits16(values) => cast_slice_mut(values),
            Storage::Bits32(values) => cast_slice_mut(values),
            Storage::Bits64(values) => cast_slice_mut(values),
            Storage::Strings(_) => &mut [],
        }
    }
}

fn ensure_held<T: Scalar>(dtype: DType) -> Evaluated<()> {
    if T::holds(dtype) { Ok(()) } else { Err(unsupported(format_args!("kernel for {dtype}"))) }
}
