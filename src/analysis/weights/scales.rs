//! Which scale and zero point each element has. Every scheme cuts the tensor into a grid of blocks, and gives
//! each block one pair, in row-major order.

use serde::Serialize;

use super::store::Store;
use super::{Result, Undecoded, require};
use crate::graph::{Coding, Graph, Quantization, TensorId};
use crate::schema::{FullyConnected, Record};
use crate::tensor::blockwise::{NoBlocks, block_shape};

const MISFIT: &str = "has scales or zero points that do not fit its shape";
const MAX_PLOTTED: u64 = 1 << 21;
const MAX_COLUMNS: u64 = 256;

pub struct Scales {
    /// The axes that have more than one block, outermost first.
    blocked_axes: Vec<BlockedAxis>,
    scales: Store,
    /// The zero points and their count: one for each scale, or one for all. `None` if all are 0.
    zero_points: Option<(Store, u64)>,
}

struct BlockedAxis {
    axis: usize,
    size: u64,
    stride: u64,
    block: u64,
}

/// The scales in order, in columns that each stand for `per_column` of them.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ScalePlot {
    pub count: u64,
    /// Fewer than `count` if reading all would take long.
    pub plotted: u64,
    pub per_column: u64,
    pub least: Vec<f64>,
    pub greatest: Vec<f64>,
}

impl Scales {
    pub(super) fn new(
        graph: &Graph,
        id: TensorId,
        quantization: &Quantization,
        shape: &[u64],
    ) -> Result<Scales> {
        let has_own_recipe = graph.readers(id).iter().map(|&reader| graph.node(reader)).any(|node| {
            let spec = FullyConnected::QUANT_SPEC.read(node.options.as_ref());
            node.input(1) == Some(id) && spec.is_some_and(|spec| !spec.is_empty())
        });
        require(!has_own_recipe, "is quantized by its operator's quant_spec, which is not decoded")?;
        match &quantization.details {
            None => Scales::listed(quantization, shape),
            Some(details) => Scales::in_tensors(graph, details, shape),
        }
    }

    /// Scales that the tensor lists itself: one, or one for each index of an axis.
    fn listed(quantization: &Quantization, shape: &[u64]) -> Result<Scales> {
        let Quantization { scale, zero_point, .. } = quantization;
        let mut blocks = shape.to_vec();
        if scale.len() > 1 {
            let axis = quantization.axis_at_rank(shape.len());
            require(shape.get(axis) == Some(&(scale.len() as u64)), MISFIT)?;
            blocks[axis] = 1;
        }
        let store = |bytes: &[u8], coding| Store { data: bytes.to_vec().into(), coding };
        let is_symmetric = zero_point.iter().all(|&zero_point| zero_point == 0);
        require(is_symmetric || [1, scale.len()].contains(&zero_point.len()), MISFIT)?;
        Ok(Scales {
            blocked_axes: blocked_axes(shape, &blocks),
            scales: store(bytemuck::cast_slice(scale), Coding::F32),
            zero_points: (!is_symmetric).then(|| {
                (store(bytemuck::cast_slice(zero_point), Coding::Signed(64)), zero_point.len() as u64)
            }),
        })
    }

    fn in_tensors(graph: &Graph, details: &Record, shape: &[u64]) -> Result<Scales> {
        let (blocks, may_be_flat) = block_shape(details, shape).map_err(|cause| match cause {
            NoBlocks::Misfit => Undecoded(MISFIT.into()),
            NoBlocks::AxesOutOfOrder => {
                Undecoded("lists its quantized axes out of order, which is not decoded".into())
            }
            NoBlocks::OtherScheme => Undecoded(format!("uses {}, which is not decoded", details.table.name)),
        })?;
        let blocked_axes = blocked_axes(shape, &blocks);
        let count: u64 = blocked_axes.iter().map(BlockedAxis::count).product();
        let side = |field: &str, may_be_single: bool| -> Result<(Store, u64)> {
            let id = TensorId(u32::try_from(details.int(field)).map_err(|_| MISFIT)?);
            let tensor = graph.get_tensor(id).filter(|tensor| !tensor.is_quantized()).ok_or(MISFIT)?;
            let sizes: Vec<_> =
                tensor.shape.iter().filter(|&&size| size != 1).map(|&size| size as u64).collect();
            let fits = sizes.iter().copied().eq(blocked_axes.iter().map(BlockedAxis::count))
                || (may_be_flat && tensor.shape.len() == 1 && sizes == [count])
                || (may_be_single && sizes.is_empty());
            require(fits, MISFIT)?;
            let data = tensor
                .dense_data()
                .map_err(|cause| Undecoded(format!("has its {field} in tensor {id}, which {cause}")))?;
            Ok((Store { data, coding: Coding::of(tensor.dtype).ok_or(MISFIT)? }, sizes.iter().product()))
        };
        let (scales, _) = side("scales", false)?;
        require(!scales.coding.is_integral(), "has scales that are integers, whose meaning is not decoded")?;
        require(details.int("zero_points") != details.int("scales"), MISFIT)?;
        let zero_points =
            if details.int("zero_points") < 0 { None } else { Some(side("zero_points", true)?) };
        Ok(Scales { blocked_axes, scales, zero_points })
    }

    fn count(&self) -> u64 {
        self.blocked_axes.iter().map(BlockedAxis::count).product()
    }

    /// Such as `one scale for each index of axis 0 and each 32 of axis 1`.
    pub fn describe(&self) -> String {
        let mut text = String::from("one scale for ");
        for (at, BlockedAxis { axis, block, .. }) in self.blocked_axes.iter().enumerate() {
            text += if at == 0 { "each " } else { " and each " };
            text += &if *block == 1 { "index".into() } else { block.to_string() };
            text += &format!(" of axis {axis}");
        }
        text + if self.blocked_axes.is_empty() { "the whole tensor" } else { "" }
    }

    /// Whether a stored 0 stands for the same number everywhere.
    pub(super) fn has_one_zero(&self) -> bool {
        self.zero_points.is_none() || self.blocked_axes.is_empty()
    }

    /// Turns the codes of the elements at `places` into those of float32 values.
    pub(super) fn apply(&self, places: &[u64], codes: &mut [u64], coding: Coding) -> Result<()> {
        let (mut blocks, mut lengths, mut rest) = (Vec::new(), Vec::new(), places);
        while let Some(&first) = rest.first() {
            let (block, end) = self.block_at(first);
            let length = rest.iter().take_while(|place| (first..end).contains(place)).count();
            blocks.push(block);
            lengths.push(length);
            rest = &rest[length..];
        }
        let scales = self.scales.codes(&blocks)?;
        let (zero_points, zero_coding) = match &self.zero_points {
            Some((store, 1)) => (store.codes(&vec![0; blocks.len()])?, store.coding),
            Some((store, _)) => (store.codes(&blocks)?, store.coding),
            None => (vec![0; blocks.len()], Coding::F32),
        };
        let mut codes = codes.iter_mut();
        for ((length, scale), zero_point) in lengths.into_iter().zip(scales).zip(zero_points) {
            let (scale, zero_point) = (self.scales.coding.number(scale), zero_coding.number(zero_point));
            for code in codes.by_ref().take(length) {
                *code = ((scale * (coding.number(*code) - zero_point)) as f32).to_bits().into();
            }
        }
        Ok(())
    }

    /// The block that a place lies in, and the next place that may lie in another.
    fn block_at(&self, place: u64) -> (u64, u64) {
        self.blocked_axes.iter().fold((0, u64::MAX), |(outer, _), blocked| {
            let index = place / blocked.stride % blocked.size;
            let indices_left = (blocked.block - index % blocked.block).min(blocked.size - index);
            (
                outer * blocked.count() + index / blocked.block,
                place - place % blocked.stride + indices_left * blocked.stride,
            )
        })
    }

    pub fn plot(&self) -> Result<ScalePlot> {
        let count = self.count();
        let plotted = count.min(MAX_PLOTTED);
        let per_column = plotted.div_ceil(MAX_COLUMNS);
        let mut plot = ScalePlot { count, plotted, per_column, least: Vec::new(), greatest: Vec::new() };
        for first in (0..plotted).step_by(per_column as usize) {
            let (mut least, mut greatest) = (f64::NAN, f64::NAN);
            for code in self.scales.codes(&(first..plotted.min(first + per_column)).collect::<Vec<_>>())? {
                let scale = self.scales.coding.number(code);
                (least, greatest) = (least.min(scale), greatest.max(scale));
            }
            plot.least.push(least);
            plot.greatest.push(greatest);
        }
        Ok(plot)
    }
}

impl BlockedAxis {
    fn count(&self) -> u64 {
        self.size.div_ceil(self.block)
    }
}

/// `blocks` has a block's size along each axis.
fn blocked_axes(shape: &[u64], blocks: &[u64]) -> Vec<BlockedAxis> {
    let blocked = |axis: usize| BlockedAxis {
        axis,
        size: shape[axis],
        stride: shape[axis + 1..].iter().product(),
        block: blocks[axis],
    };
    (0..shape.len()).filter(|&axis| blocks[axis] < shape[axis]).map(blocked).collect()
}
