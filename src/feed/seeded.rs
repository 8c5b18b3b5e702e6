//! Values for an input that no file feeds. They are the same on every run, and for twins the same real numbers.

use std::rc::Rc;

use fastrand::Rng;

use super::input::{Input, Sizes, sizes_text};
use super::{Fed, Normalization, Result, array, made_count, short};
use crate::schema::DType;
use crate::tensor::Array;

pub fn seeded(input: &Input, sizes: &Sizes) -> Result<Fed> {
    let own = sizes.shape(&input.dims);
    // The values are drawn in the first model's layout, and then laid out like a file's.
    let first = sizes.shape(input.family()[0].1);
    let can_follow = array::shaped_like(&first, input, sizes).is_some();
    let (drawn, note) = draw(input, if can_follow { &first } else { &own })?;
    let drawn = array::shaped(&drawn, input, sizes, &mut Vec::new())?;
    let (dtype, shape) = (input.tensor.dtype, drawn.shape());
    let array = match drawn.dtype() {
        // Float32 would round a large index.
        DType::I64 if !input.tensor.is_quantized() => {
            Array::from_numbers(dtype, shape, drawn.values::<i64>()?.iter().map(|&whole| whole as f64))?
        }
        DType::I64 | DType::F32 => Array::from_reals(dtype, shape, &drawn.floats()?, input.tensor)?,
        _ => drawn,
    };
    let is_open = input.dims.iter().any(|dim| sizes.known(dim).is_none());
    let sizing = is_open
        .then(|| format!("It is dynamic, and taken at its stored size, {}.", sizes_text(array.shape())));
    Ok(Fed {
        tensor: input.id,
        array,
        file: None,
        frame: None,
        notes: [note].into_iter().chain(sizing).collect(),
    })
}

fn draw(input: &Input, shape: &[usize]) -> Result<(Array, String)> {
    let (dtype, expected, count) = (input.tensor.dtype, &input.expected, made_count(shape)?);
    let mut random = Rng::with_seed(input.seed);
    let is_whole = input.family().iter().any(|(tensor, _)| {
        tensor.dtype == DType::Bool || tensor.dtype.is_integer() && !tensor.is_quantized()
    });
    Ok(match dtype {
        DType::String => {
            let word = |_| (0..4).map(|_| random.u8(b'a'..=b'z')).collect::<Rc<[u8]>>();
            (
                Array::of_strings(shape, (0..count).map(word).collect())?,
                "Seeded words of four letters.".into(),
            )
        }
        DType::Resource => (Array::zeroed(dtype, shape)?, "Resource 0.".into()),
        DType::Complex64 | DType::Complex128 => {
            let parts = (0..2 * count).map(|_| 2.0 * random.f64() - 1.0);
            let note = "Seeded values, with both parts from -1 to 1.";
            (Array::from_numbers(dtype, shape, parts)?, note.into())
        }
        _ if is_whole || expected.rows.is_some() => {
            let is_mask = input.family()[0].0.name.to_str().to_ascii_lowercase().contains("mask");
            let most = dtype.integer_range().map_or(i64::MAX, |(_, most)| most);
            let (low, high, note) = match expected.rows {
                Some(rows) => (0, most.min(rows - 1), format!("Seeded indices into a table of {rows} rows.")),
                None if is_mask => (1, 1, "All ones, since its name says that it is a mask.".into()),
                None if expected.takes_bytes => (0, 255, "Seeded values from 0 to 255.".into()),
                None => (0, 1, "Seeded zeros and ones.".into()),
            };
            let values = (0..count).map(|_| random.i64(low..=high)).collect();
            (Array::new::<i64>(DType::I64, shape, values)?, note)
        }
        _ => {
            let stated = expected.normalization.as_ref().and_then(Normalization::range);
            let (low, high, why) = match (expected.range, stated) {
                (Some((low, high)), _) => (low, high, ", the quantized range"),
                (_, Some((low, high))) => (low, high, ", the range that the metadata gives"),
                _ if expected.takes_bytes => (0.0, 255.0, ", since the model scales them down itself"),
                _ => (-1.0, 1.0, ""),
            };
            // Such a range is the extremes of data that lies mostly near zero. Even values would overdrive the model.
            let is_bell = expected.range.is_some() && low < -1.1 && high > 1.1 && (-low).min(high) < 100.0;
            let mut value = || match is_bell {
                true => {
                    let share = (0..4).map(|_| random.f32()).sum::<f32>() / 2.0 - 1.0;
                    share * if share < 0.0 { -low } else { high }
                }
                false => low + (high - low) * random.f32(),
            };
            let values = (0..count).map(|_| value()).collect();
            let spread = if is_bell { ", and mostly near zero" } else { "" };
            let note = format!("Seeded values from {} to {}{why}{spread}.", short(low), short(high));
            (Array::new::<f32>(DType::F32, shape, values)?, note)
        }
    })
}
