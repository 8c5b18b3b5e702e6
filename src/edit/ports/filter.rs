//! The normalization of a quantized image, as one convolution.

use std::rc::Rc;

use itertools::Itertools;

use super::adapter::Adapter;
use super::form::Form;
use super::normalization::Terms;
use super::{Editor, Outcome};
use crate::graph::{Node, Quantization, Tensor};
use crate::schema::{DType, DepthwiseConv2D, Op, Padding, Strided};

/// Past this, a filter and its scales would be larger than the floats that they spare.
const MAX_FILTER_CHANNELS: i64 = 1 << 12;

impl Adapter {
    /// Normalizes a quantized image by a filter of one pixel, which rounds once and needs no room for floats.
    /// Says whether that was possible. If not, nothing has changed.
    pub fn add_filter(self, editor: &mut Editor, raw: Form, terms: &Terms) -> Outcome<bool> {
        let links = self.links(self.graph(&editor.model));
        let conversions = links.iter().take_while(|link| link.converts());
        let inner = conversions.last().map_or(self.form(&editor.model)?, |link| link.form);
        let dims = editor.before.facts.of(self.subgraph)[self.port.index()].shape.clone().unwrap_or_default();
        let channels = dims.get(terms.axis).and_then(|dim| dim.as_int());
        let channels = channels.filter(|count| (1..=MAX_FILTER_CHANNELS).contains(count) && terms.rank == 4);
        let is_quantized = |form: Form| form.has_bytes() && !form.is_plain();
        let (weight, scale) = (if inner.dtype == DType::I8 { 127.0 } else { 255.0 }, raw.scale_and_zero().0);
        // UINT8 has one scale for the whole filter. A bias has 32 bits.
        let has_scales = inner.dtype == DType::I8 || terms.pairs.iter().map(|pair| pair.1).all_equal();
        let fits = has_scales
            && terms.all(&|mean, deviation| deviation > 0.0 && (mean * weight / scale).abs() < 1e9);
        let Some(channels) = channels.filter(|_| is_quantized(raw) && is_quantized(inner) && fits) else {
            return Ok(false);
        };
        let start = editor.model.clone();
        self.convert(editor, inner)?;
        let graph = self.graph(&editor.model);
        let (outer, passed, axis) = self.past_transposes(graph, terms);
        if axis != 3 {
            editor.model = start;
            return Ok(false);
        }
        let new = graph.tensor(outer).clone();
        let pairs = terms.pairs.iter().cycle().take(channels as usize);
        let scales = pairs.clone().map(|pair| (pair.1 * weight).recip());
        let scales = scales.take(if inner.dtype == DType::I8 { channels as usize } else { 1 }).collect_vec();
        let mut constant = |role, dtype, shape: &[i32], values: Vec<i64>, factor: f32| {
            let scale = scales.iter().map(|scale| scale * factor).collect();
            let axis = if scales.len() > 1 { shape.len() as i32 - 1 } else { 0 };
            let quantization =
                Quantization { scale, zero_point: vec![0; scales.len()], axis, ..Default::default() };
            let tensor = Tensor::from_ints("", dtype, shape, &values);
            self.constant(editor, role, Tensor { quantization: Some(Rc::new(quantization)), ..tensor })
        };
        let count = channels as i32;
        let filter =
            constant("factor", inner.dtype, &[1, 1, 1, count], vec![weight as i64; count as usize], 1.0);
        let shifts = pairs.map(|pair| (-pair.0 * weight / scale).round() as i64).collect();
        let bias = constant("shift", DType::I32, &[count], shifts, scale);
        let node = Node::new(Op::DEPTHWISE_CONV_2D, &[outer, filter, bias], &[])
            .with(Strided::PADDING, Padding::VALID)
            .with(Strided::STRIDE_W, 1)
            .with(Strided::STRIDE_H, 1)
            .with(DepthwiseConv2D::DEPTH_MULTIPLIER, 1);
        self.insert(editor, outer, new, node, "normalized");
        self.give_form(editor, &passed, raw.shifted_to(inner.dtype));
        Ok(true)
    }
}
