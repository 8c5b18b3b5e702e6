//! Which axes of an input are a picture's height, width and channels.

use crate::feed::input::{Input, Sizes};
use crate::feed::{Layout, Pixels};
use crate::infer::Dim;

/// A shorter row of a square length is more likely a list of features.
const LEAST_FLAT_SIDE: usize = 8;

pub struct Form {
    pub layout: Layout,
    pub channels: usize,
    channel_axis: Option<usize>,
    area: Area,
}

enum Area {
    /// The width is the next axis.
    HeightAxis(usize),
    /// One axis holds a square of this side, row after row.
    Flat(usize),
}

impl Form {
    pub(in crate::feed) fn of(input: &Input, chosen: Option<Layout>, sizes: &Sizes) -> Option<Form> {
        let (dims, dtype) = (&input.dims[..], input.tensor.dtype);
        if !dtype.is_float() && !dtype.is_integer() {
            return None;
        }
        let rank = dims.len();
        if let [length] | [Dim::Int(1), length] = dims {
            return Form::flat(sizes.known(length)?, chosen);
        }
        let grey = |area| Form { layout: Layout::Nhwc, channels: 1, channel_axis: None, area };
        if let [rows, length] = dims {
            let is_batch = sizes.known(rows).is_none() && sizes.known(length).is_some();
            return if is_batch {
                Form::flat(sizes.known(length)?, chosen)
            } else {
                Some(grey(Area::HeightAxis(0)))
            };
        }
        let first = rank.checked_sub(3).filter(|_| rank <= 4)?;
        let places = [(Layout::Nhwc, rank - 1, first), (Layout::Nchw, first, first + 1)];
        let with = |counts: &[usize], size: &dyn Fn(&Dim) -> Option<usize>| {
            let mut allowed = places.iter().filter(|place| chosen.is_none_or(|chosen| chosen == place.0));
            allowed.find_map(|&(layout, axis, height)| {
                let channels = size(&dims[axis]).filter(|size| counts.contains(size))?;
                Some(Form { layout, channels, channel_axis: Some(axis), area: Area::HeightAxis(height) })
            })
        };
        let dynamic = |dim: &Dim| sizes.known(dim).is_none().then_some(3);
        with(&[1, 3], &|dim| sizes.known(dim))
            .or_else(|| with(&[4], &|dim| sizes.known(dim)))
            .or_else(|| (rank == 3 && dynamic(&dims[0]).is_some()).then(|| grey(Area::HeightAxis(1))))
            .or_else(|| with(&[3], &dynamic))
    }

    fn flat(length: usize, chosen: Option<Layout>) -> Option<Form> {
        [1, 3].into_iter().find_map(|channels| {
            let (side, layout) = ((length / channels).isqrt(), chosen.unwrap_or(Layout::Nhwc));
            let fits = side * side * channels == length && side >= LEAST_FLAT_SIDE;
            fits.then_some(Form { layout, channels, channel_axis: None, area: Area::Flat(side) })
        })
    }

    pub(super) fn is_flat(&self) -> bool {
        matches!(self.area, Area::Flat(_))
    }

    /// For values in a shape that the input takes: the number of channels, and the distance from one to the next.
    pub(super) fn channels_in(&self, shape: &[usize]) -> (usize, usize) {
        match (self.channel_axis, &self.area) {
            (Some(axis), _) => (shape[axis], shape[axis + 1..].iter().product()),
            (None, &Area::Flat(side)) if self.layout == Layout::Nchw => (self.channels, side * side),
            (None, _) => (self.channels, 1),
        }
    }

    /// The width and height that a picture gets, and the input's shape with it.
    pub(super) fn sized(
        &self,
        pixels: &Pixels,
        input: &Input,
        sizes: &Sizes,
        notes: &mut Vec<String>,
    ) -> (usize, usize, Vec<usize>) {
        let mut shape = sizes.shape(&input.dims);
        let axis = match self.area {
            Area::HeightAxis(axis) => axis,
            Area::Flat(side) => {
                notes.push(format!("Took the input's one row as a picture of {side}×{side}."));
                return (side, side, shape);
            }
        };
        let (rows, columns) = (&input.dims[axis], &input.dims[axis + 1]);
        let in_proportion = |size: usize, own: usize, other: usize| (size.saturating_mul(own) / other).max(1);
        let (height, width) = match (sizes.known(rows), sizes.known(columns)) {
            (Some(height), Some(width)) => (height, width),
            (Some(height), None) => (height, in_proportion(height, pixels.width, pixels.height)),
            (None, Some(width)) => (in_proportion(width, pixels.height, pixels.width), width),
            (None, None) if rows == columns => [pixels.height.min(pixels.width); 2].into(),
            (None, None) => {
                notes.push("Kept its size, since the input is dynamic.".into());
                (pixels.height, pixels.width)
            }
        };
        (shape[axis], shape[axis + 1]) = (height, width);
        self.channel_axis.inspect(|&axis| shape[axis] = self.channels);
        (width, height, shape)
    }
}
