//! The second output of `MaxPoolWithArgmax`, in builtin operators.

use crate::passes::prelude::*;

/// Each tap costs a copy of the output while the model runs.
const MAX_TAPS: i64 = 64;
/// The limit on the height, the width and the channels, each of which needs a table.
const LONGEST_AXIS: i64 = 1 << 16;

/// The height or the width.
struct Axis {
    size: i64,
    positions: i64,
    taps: i64,
    stride: i64,
}

impl Axis {
    fn padding(&self) -> [i64; 2] {
        let total = ((self.positions - 1) * self.stride + self.taps - self.size).max(0);
        [total / 2, total - total / 2]
    }

    fn padded(&self) -> i64 {
        self.size + self.padding().iter().sum::<i64>()
    }

    /// Where each window starts, counted from `origin` of the padded axis, in steps of `step`.
    fn starts(&self, origin: i64, step: i64) -> Vec<i64> {
        (0..self.positions).map(|position| (position * self.stride - origin) * step).collect()
    }
}

/// Makes `indices` the flat place, within its image, of the first maximum in each window of `pool`.
pub fn compute(site: &Site, draft: &mut Draft, pool: &Node, indices: TensorId) -> Attempt<()> {
    let x = pool.input(0).ok_or(NoMatch)?;
    site.ensure_type(indices, &[DType::I32, DType::I64])?;
    let ([batch, height, width, channels], [_, rows, columns, _]) =
        (site.image_shape(x)?, site.image_shape(indices)?);
    let ([tall, wide], strides) = (POOL_SIZES.map(|key| pool.get(key)), STRIDES.map(|key| pool.get(key)));
    let down = Axis { size: height, positions: rows, taps: tall, stride: strides[0] };
    let across = Axis { size: width, positions: columns, taps: wide, stride: strides[1] };
    let is_small = down.taps > 0 && across.taps > 0 && down.taps * across.taps <= MAX_TAPS;
    ensure(is_small, site.anchor.id, "has too large a window for builtin operators to find its indices")?;
    let fits = [height, width, rows, columns, channels].iter().all(|size| (1..=LONGEST_AXIS).contains(size))
        && down.padded() * across.padded() * channels <= i32::MAX.into();
    ensure(fits, x, "is empty, or too large for builtin operators to find its indices")?;

    let ([top, bottom], [left, right]) = (down.padding(), across.padding());
    let taps = |row_step: i64, step: i64| -> Vec<i64> {
        itertools::iproduct!(0..tall, 0..wide).map(|(row, column)| row * row_step + column * step).collect()
    };
    let lowest = draft.floats("lowest", &[], &[f32::MIN]);
    let pad = |draft: &mut Draft, role: &str, value: TensorId, amounts: &[i64]| {
        let amounts = draft.shaped_ints("margins", &[amounts.len() as i32 / 2, 2], amounts);
        draft.compute(role, Node::new(Op::PADV2, &[value, amounts, lowest], &[]), x)
    };
    // A table with `trailing` axes of size 1 after its own.
    let table = |draft: &mut Draft, role: &str, values: &[i64], trailing: usize| {
        draft.shaped_ints(role, &[vec![values.len() as i32], vec![1; trailing]].concat(), values)
    };
    let apply = |draft: &mut Draft, role: &str, op: Op, operands: [TensorId; 2]| {
        draft.compute(role, Node::new(op, &operands, &[]), operands[0])
    };

    // The windows side by side: batch, tap, row, column, channel.
    let image = match bottom + right {
        0 => x,
        _ => pad(draft, "padded", x, &[0, 0, top, bottom, left, right, 0, 0]),
    };
    let flat = draft.ints("flat", &[batch, down.padded() * across.padded(), channels]);
    let pixels = apply(draft, "pixels", Op::RESHAPE, [image, flat]);
    let mut grid = table(draft, "taps", &taps(across.padded(), 1), 2);
    for (starts, trailing) in [(down.starts(0, across.padded()), 1), (across.starts(0, 1), 0)] {
        let starts = table(draft, "starts", &starts, trailing);
        grid = apply(draft, "grid", Op::ADD, [grid, starts]);
    }
    let windows =
        draft.compute("windows", Node::new(Op::GATHER, &[pixels, grid], &[]).with(Gather::AXIS, 1), x);

    // The kernel starts from the lowest float at the image's first pixel. Choice 0 stands for that.
    let choices = pad(draft, "choices", windows, &[0, 0, 1, 0, 0, 0, 0, 0, 0, 0]);
    let axis = draft.ints("axis", &[1]);
    let first_maximum = Node::new(Op::ARG_MAX, &[choices, axis], &[]).with(ArgMax::OUTPUT_TYPE, DType::I32);
    let choice = draft.compute("choice", first_maximum, axis);
    let offsets = [vec![0], taps(width * channels, channels)].concat();
    let is_tap: Vec<_> = (0..offsets.len()).map(|choice| i64::from(choice > 0)).collect();
    let (offsets, is_tap) = (draft.ints("offsets", &offsets), draft.ints("is_tap", &is_tap));
    let mut place = apply(draft, "place", Op::GATHER, [offsets, choice]);
    for (starts, trailing) in [(down.starts(top, width * channels), 2), (across.starts(left, channels), 1)] {
        let starts = table(draft, "starts", &starts, trailing);
        place = apply(draft, "place", Op::ADD, [place, starts]);
    }
    let found = apply(draft, "found", Op::GATHER, [is_tap, choice]);
    let pixel = apply(draft, "pixel", Op::MUL, [place, found]);
    let channel = draft.ints("channel", &(0..channels).collect::<Vec<_>>());
    let mut last = Node::new(Op::ADD, &[pixel, channel], &[]);
    if site.fact(indices).dtype == DType::I64 {
        last = Node { options: None, ..Node::new(Op::CAST, &[draft.compute("narrow", last, pixel)], &[]) };
    }
    draft.add_node(last.with_output(indices));
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::exec;
    use crate::infer::Assumptions;
    use crate::passes::{Driver, State, testing};
    use crate::schema::{Format, Op};

    /// `padding=SAME ksize=[1,2,3,1] strides=[1,2,2,1]`
    const ATTRIBUTES: &str = "70616464696e67000453414d45006b73697a65000401020301040404047374726964657300040102\
        02010404040403213014030103202d11281428062401";

    /// The indices that the builtin operators give for an image of 3 by 3 pixels.
    fn indices(dtype: &str, channels: i64, values: &[f64]) -> Vec<f64> {
        let text = format!(
            "in x: f32[1,3,3,{channels}]; y, i: {dtype} = CUSTOM:MaxPoolWithArgmax(x) bytes={ATTRIBUTES}; out y, i"
        );
        let model = crate::passes::testing::fixture(&text);
        let facts = crate::ops::infer(&model, Assumptions::default());
        let plan = testing::plan(vec![&super::super::custom::PASS], Format::Circle);
        let mut driver = Driver::new(State { model, facts }, plan);
        assert!(
            driver.next().is_some(),
            "{:?}",
            driver.blocked().first().map(|blocked| blocked.reason.clone())
        );
        let graph = &driver.state().model.subgraphs[0];
        assert!(graph.order().into_iter().all(|id| graph.node(id).op != Op::CUSTOM));
        let shape = [1, 3, 3, channels as usize];
        let image =
            crate::tensor::Array::from_numbers(crate::schema::DType::F32, &shape, values.to_vec()).unwrap();
        exec::run(graph, vec![image]).unwrap()[&graph.outputs()[1]].numbers().unwrap()
    }

    #[test]
    fn the_first_maximum_wins() {
        // The windows cover rows 0-1 and 2, and columns 0-1 and 1-2.
        let image = [1.0, 2.0, 7.0, 5.0, 5.0, 7.0, -3.0, -2.0, -1.0];
        assert_eq!(indices("i32", 1, &image), [3.0, 2.0, 7.0, 8.0]);
        assert_eq!(indices("i64", 1, &image), [3.0, 2.0, 7.0, 8.0]);
    }

    #[test]
    fn a_window_with_nothing_above_the_lowest_float_points_at_the_first_pixel() {
        assert_eq!(indices("i32", 2, &[f32::MIN.into(); 18]), [0.0, 1.0].repeat(4));
    }
}
