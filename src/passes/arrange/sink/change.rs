//! Which operators a TRANSPOSE or reshape can move past, and how their parameters change. `mod.rs` has the terms.

use crate::ops::AxisOperand;
use crate::passes::prelude::*;

/// How the outer layout comes from the inner one.
pub enum LayoutChange<'a> {
    Transpose { order: Vec<usize> },
    Reshape { inner: &'a [Dim], outer: &'a [Dim] },
}

/// An operator as it would be in the inner layout.
pub struct Carried {
    /// The node with its new options, and still its old operands.
    pub node: Node,
    /// The positions of the operands that must come in the inner layout.
    pub data: Vec<usize>,
    /// New values for the integer operands at these positions.
    pub parameters: Vec<(usize, Vec<i64>)>,
    /// Set if the operator drops axes, which ends the region: the permutation that its result still needs.
    pub remaining: Option<Vec<usize>>,
}

impl<'a> LayoutChange<'a> {
    pub fn of_transpose(site: &Site<'a>) -> Option<LayoutChange<'a>> {
        let (_, order) =
            transposition(site, site.anchor).filter(|_| keeps_quantization(site, site.anchor))?;
        (!order.is_sorted()).then_some(LayoutChange::Transpose { order })
    }

    pub fn of_reshape(site: &Site<'a>) -> Option<LayoutChange<'a>> {
        let input = reshaped(site, site.anchor).filter(|_| keeps_quantization(site, site.anchor))?;
        let (inner, outer) = (dims(site, input)?, dims(site, site.anchor.output())?);
        (inner != outer && inner.len() <= outer.len().max(PORTABLE_RANK))
            .then_some(LayoutChange::Reshape { inner, outer })
    }

    /// The input of a node that takes the inner layout to the outer one.
    pub fn entered_by(&self, site: &Site, node: MatchedNode) -> Option<TensorId> {
        let input = match self {
            LayoutChange::Transpose { order } => transposition(site, node).filter(|(_, own)| own == order)?.0,
            LayoutChange::Reshape { inner, outer } => reshaped(site, node).filter(|&input| {
                dims(site, input) == Some(inner) && dims(site, node.output()) == Some(outer)
            })?,
        };
        keeps_quantization(site, node).then_some(input)
    }

    /// Whether a node takes an outer tensor back to the inner layout.
    pub fn is_undone_by(&self, site: &Site, node: MatchedNode) -> bool {
        let undoes = match self {
            LayoutChange::Transpose { order } => {
                transposition(site, node).is_some_and(|(_, own)| own == inverse(order))
            }
            LayoutChange::Reshape { inner, .. } => {
                reshaped(site, node).is_some() && dims(site, node.output()) == Some(inner)
            }
        };
        undoes && keeps_quantization(site, node)
    }

    /// Whether an outer tensor of this shape and its twin have their elements in the same order.
    pub fn keeps_order(&self, shape: &[Dim]) -> bool {
        match self {
            LayoutChange::Transpose { order } => {
                at_rank(shape, order.len()).is_some_and(|shape| keeps_order(&shape, &inverse(order)))
            }
            LayoutChange::Reshape { .. } => true,
        }
    }

    /// The shape of the twin of an operand, which may be broadcast.
    pub fn inner_shape(&self, shape: &[Dim]) -> Option<Vec<Dim>> {
        let (inner, outer) = match self {
            LayoutChange::Transpose { order } => {
                return Some(permuted(&at_rank(shape, order.len())?, &inverse(order)));
            }
            LayoutChange::Reshape { inner, outer } => (*inner, *outer),
        };
        // The operand must span whole neighbouring axes in both shapes.
        let shape = at_rank(shape, outer.len())?;
        let end = shape.iter().rposition(|size| *size != 1).map_or(0, |last| last + 1);
        let start = shape.iter().position(|size| *size != 1).unwrap_or(0);
        let mut twin = vec![Dim::Int(1); inner.len()];
        if start < end {
            let boundary = |at: usize| {
                let behind: Dim = outer[at..].iter().product();
                (0..=inner.len()).find(|&own| inner[own..].iter().product::<Dim>().equals(&behind))
            };
            let span = boundary(start)?..boundary(end).filter(|_| shape[start..end] == outer[start..end])?;
            twin.get_mut(span.clone())?.clone_from_slice(&inner[span]);
        }
        Some(twin)
    }

    /// Whether a result is too small for the anchor to restore it from its twin, as a norm's mean is.
    pub fn is_reduced(&self, shape: &[Dim]) -> bool {
        match self {
            LayoutChange::Transpose { order } => shape.len() < order.len(),
            LayoutChange::Reshape { outer, .. } => shape != *outer,
        }
    }

    /// With `passes_statistics`, results that are `is_reduced` get twins too, which keep all their axes.
    pub fn carry(&self, site: &Site, node: MatchedNode, passes_statistics: bool) -> Option<Carried> {
        let is_movable = |&id: &TensorId| {
            is_uniform(site.tensor(id)) && site.fact(id).dtype.width().is_some_and(|width| width <= 8)
        };
        if !node.outputs.iter().all(is_movable) || node.inputs.contains(&None) {
            return None;
        }
        let data = (0..node.inputs.len()).collect();
        let unchanged = Carried { node: node.to_node(), data, parameters: Vec::new(), remaining: None };
        let along_last = node.is(Trait::AlongLastAxis);
        let result = dims(site, node.output())?;
        if passes_statistics && self.is_reduced(result) && self.inner_shape(result).is_some() {
            if node.is(Trait::ElementWise) {
                return Some(unchanged);
            } else if let Some(axes) = self.inner_axes(site, node) {
                let node = unchanged.node.with(Reducer::KEEP_DIMS, true);
                return Some(Carried { node, data: vec![0], parameters: vec![(1, axes)], remaining: None });
            }
        }
        match self {
            LayoutChange::Reshape { inner, outer } => {
                let passes = node.is(Trait::ElementWise) || (along_last && inner.last() == outer.last());
                (passes && result == *outer).then_some(unchanged)
            }
            LayoutChange::Transpose { order } if node.is(Trait::ElementWise) || along_last => {
                let passes = !along_last || order.last() == Some(&(order.len() - 1));
                (passes && result.len() == order.len()).then_some(unchanged)
            }
            LayoutChange::Transpose { order } => {
                let carried = with_axes_moved(site, node, order, unchanged)?;
                let is_whole = |&position: &usize| {
                    node.input(position).and_then(|id| site.fact(id).rank()) == Some(order.len())
                };
                (!passes_statistics || carried.data.iter().all(is_whole)).then_some(carried)
            }
        }
    }

    /// The inner axes of a reduction whose result broadcasts onto the elements that it came from.
    fn inner_axes(&self, site: &Site, node: MatchedNode) -> Option<Vec<i64>> {
        let [input, axes] = node.operands().filter(|_| node.is(Trait::Reduces))?;
        let (shape, result) = (dims(site, input)?, dims(site, node.output())?);
        let is_plain = !self.is_reduced(shape)
            && !shape.contains(&Dim::Int(0))
            && !site.tensor(node.output()).is_quantized()
            && lines_up(result, shape, &site.axes(axes, shape.len()).ok()?);
        is_plain.then_some(())?;
        let sizes = self.inner_shape(shape)?.into_iter().zip(self.inner_shape(result)?);
        let axes: Vec<_> =
            (0..).zip(sizes).filter(|(_, (from, to))| from != to).map(|(axis, _)| axis).collect();
        (!axes.is_empty()).then_some(axes)
    }
}

/// Rewrites the options and operands that refer to axes. Outer axis `i` is inner axis `order[i]`.
fn with_axes_moved(site: &Site, node: MatchedNode, order: &[usize], unchanged: Carried) -> Option<Carried> {
    let (rank, back) = (order.len(), inverse(order));
    let ints = |position| site.ints(node.input(position)?).ok();
    let moved_axis = |axis: i64| Some(order[from_start(axis, rank)?] as i64);
    let axes =
        |position| Some((position, ints(position)?.into_iter().map(moved_axis).collect::<Option<_>>()?));
    let rows = |position, width: usize| {
        let values = ints(position).filter(|values| values.len() == rank * width)?;
        Some((position, permuted(&values.chunks(width).collect::<Vec<_>>(), &back).concat()))
    };
    let operator = node.definition();
    let moved = |operand: &AxisOperand| match *operand {
        AxisOperand::Lists(position) => axes(position),
        AxisOperand::OnePerAxis(position) => rows(position, 1),
        AxisOperand::PairPerAxis(position) => rows(position, 2),
    };
    let parameters = operator.axis_operands.iter().map(moved).collect::<Option<_>>()?;
    let mut carried =
        Carried { data: vec![operator.cost.forwarded.map_or(0, usize::from)], parameters, ..unchanged };
    match node.op {
        Op::CONCATENATION => {
            carried.data = (0..node.inputs.len()).collect();
            carried.node = carried.node.with(Concatenation::AXIS, moved_axis(node.get(Concatenation::AXIS))?);
        }
        Op::STRIDED_SLICE if !is_plain_slice(node) => return None,
        Op::STRIDED_SLICE => {
            for mask in [StridedSlice::BEGIN_MASK, StridedSlice::END_MASK] {
                let bits: i64 = (0..rank).map(|axis| (node.get(mask) >> axis & 1) << order[axis]).sum();
                carried.node = carried.node.with(mask, bits);
            }
        }
        _ if node.is(Trait::RoundsByAxes) && site.tensor(node.output()).is_quantized() => return None,
        _ if node.is(Trait::Reduces) => {
            let reduced = &mut carried.parameters.first_mut()?.1;
            reduced.sort_unstable();
            if !node.get(Reducer::KEEP_DIMS) {
                let kept: Vec<_> = order.iter().filter(|&&axis| !reduced.contains(&(axis as i64))).collect();
                let place = |axis| kept.iter().filter(|&other| other < axis).count();
                carried.remaining = Some(kept.iter().map(place).collect());
            }
        }
        _ if operator.axis_operands.is_empty() => return None,
        _ => {}
    }
    Some(carried)
}
