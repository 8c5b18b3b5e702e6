//! The geometry of convolutions and pools along the height and the width.

use crate::passes::prelude::*;

/// A window along one axis. Both numbers are positive.
pub struct Window {
    pub stride: i64,
    /// From the first element that it reads to the last.
    pub span: i64,
}

impl Window {
    /// The windows along the height and the width.
    pub fn of(site: &Site, node: MatchedNode) -> Attempt<[Window; 2]> {
        let along = |axis: usize| {
            let taps = || -> Attempt<i64> {
                Ok(i64::from(*site.fixed_shape(node.input(1).ok_or(NoMatch)?)?.get(1 + axis).ok_or(NoMatch)?))
            };
            let span = match node.op {
                Op::CONV_2D | Op::DEPTHWISE_CONV_2D => (taps()? - 1) * node.get(DILATIONS[axis]) + 1,
                Op::TRANSPOSE_CONV => taps()?,
                _ => node.get(POOL_SIZES[axis]),
            };
            let stride = node.get(STRIDES[axis]);
            (stride > 0 && (1..=i32::MAX.into()).contains(&span))
                .then_some(Window { stride, span })
                .ok_or(NoMatch)
        };
        Ok([along(0)?, along(1)?])
    }

    /// How often the window fits into `size` elements, with SAME padding or without.
    pub fn positions(&self, size: &Dim, is_same: bool) -> Dim {
        if is_same { size.ceil_div(self.stride) } else { (size - self.span).floor_div(self.stride) + 1 }
    }

    /// How far before the first element the window starts. An odd row of padding goes at the end.
    pub fn lead(&self, size: &Dim, is_same: bool) -> Dim {
        ((self.positions(size, is_same) - 1) * self.stride + self.span - size).at_least(0).floor_div(2)
    }
}

/// The amounts before and after each axis that a tensor of paddings or crops holds, which may follow from shapes.
pub fn margins(site: &Site, id: TensorId) -> Attempt<Vec<[Dim; 2]>> {
    let fact = site.fact(id);
    let amounts: Vec<Dim> = match fact.values.as_ref().filter(|_| !fact.depends_on_stored) {
        Some(values) => values.iter().map(|value| value.to_dim()).collect(),
        None => site.ints(id)?.into_iter().map(Dim::from).collect(),
    };
    ensure(!amounts.iter().any(Dim::is_unknown), id, "is not a constant")?;
    Ok(amounts.as_chunks().0.to_vec())
}

/// Adds the amounts in order, as the constant operand of a PAD.
pub fn paddings(draft: &mut Draft, margins: &[[Dim; 2]], culprit: TensorId) -> Attempt<TensorId> {
    let fixed = |amount: &Dim| amount.as_int().filter(|amount| (0..=i32::MAX.into()).contains(amount));
    let amounts: Option<Vec<_>> = margins.iter().flatten().map(fixed).collect();
    let amounts = amounts.ok_or_else(|| Reason::new(culprit, "has amounts that no fixed padding matches"))?;
    Ok(draft.shaped_ints("paddings", &[margins.len() as i32, 2], &amounts))
}

/// Demands that an operator which only moves numbers also keeps their scale and zero point.
pub fn ensure_same_quantization(site: &Site, input: TensorId, node: MatchedNode) -> Attempt<()> {
    let is_alike = site.tensor(input).quantized_like(site.tensor(node.output()));
    ensure(is_alike, node.id, "is quantized differently from its input")
}
