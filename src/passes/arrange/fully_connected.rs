//! What `absorb-into-matmul` does around FULLY_CONNECTED, which cuts any input into rows by itself.

use crate::passes::prelude::*;

const KEEP: Key<bool> = FullyConnected::KEEP_NUM_DIMS;

/// The input of a layer with plain weights, and the length of its rows, if they use up every element.
fn input_and_depth<'a>(site: &Site<'a>, layer: MatchedNode) -> Option<(TensorId, &'a Dim)> {
    let is_plain = layer.op == Op::FULLY_CONNECTED && !layer.is_set(FullyConnected::WEIGHTS_FORMAT);
    let (input, depth) = (layer.input(0).filter(|_| is_plain)?, dims(site, layer.input(1)?)?.get(1)?);
    let count = site.fact(input).element_count();
    (count.floor_div(depth) * depth).equals(&count).then_some((input, depth))
}

/// Whether the layer's output is a matrix, whatever shape its input has.
pub fn flattens(site: &Site, layer: MatchedNode) -> bool {
    input_and_depth(site, layer).is_some() && site.fact(layer.output()).rank() == Some(2)
}

fn unreshaped(site: &Site, input: TensorId) -> Option<TensorId> {
    before_reshape(site, input).filter(|&source| site.fact(source).rank() > Some(0))
}

pub fn reshaped_input(site: &Site) -> Attempt {
    let layer = site.anchor;
    let input = layer.input(0).filter(|&input| !site.graph.is_exposed(input)).ok_or(NoMatch)?;
    let source = unreshaped(site, input).ok_or(NoMatch)?;
    let can_do_without = |&reader: &MatchedNode| reader.input(0) == Some(input) && flattens(site, reader);
    readers(site, input).filter(|all| all.iter().all(can_do_without)).ok_or(NoMatch)?;

    let summary = format!("{layer} flattens its input by itself");
    site.edit(layer, layer.to_node().with_input(0, source).with(KEEP, false), summary)
}

pub fn reshaped_result(site: &Site) -> Attempt {
    let (after, output) = (site.anchor, site.anchor.output());
    let between = reshaped(site, after).ok_or(NoMatch)?;
    let layer = only_reader(site, between).and(site.producer(between)).ok_or(NoMatch)?;
    let (input, depth) = input_and_depth(site, layer).ok_or(NoMatch)?;
    let source = unreshaped(site, input);
    let units = dims(site, between).and_then(<[Dim]>::last);
    let leading = dims(site, output).and_then(<[Dim]>::split_last).filter(|(last, _)| Some(*last) == units);
    let leading = leading.map(|(_, leading)| leading);
    let gives_output = |&id: &TensorId| {
        leading.is_some_and(|leading| dims(site, id).and_then(<[Dim]>::split_last) == Some((depth, leading)))
    };
    let kept = source.into_iter().chain([input]).find(gives_output);

    let mut draft = site.draft();
    if kept.is_some() || leading.is_some_and(|leading| leading.len() == 1) {
        ensure_keeps_quantization(site, after)?;
        site.ensure_inferred(output)?;
        let direct = layer.to_node().with_input(0, kept.unwrap_or(input)).with(KEEP, kept.is_some());
        return draft.fuse_into(layer, direct, format!("{after} absorbed into {layer}"));
    }
    // The RESHAPE after the layer stays, and makes up for the one before.
    let source = only_reader(site, input).and(source).filter(|_| after.op == Op::RESHAPE).ok_or(NoMatch)?;
    let rows = draft.add_tensor(tensor_like(site, between, "rows"));
    draft.edit_node(layer.id, layer.to_node().with_input(0, source).with(KEEP, false).with_output(rows));
    draft.edit_node(after.id, after.to_node().with_input(0, rows));
    draft.finish(format!("{layer} flattens its input by itself"))
}

/// A TRANSPOSE within each row, as PyTorch has before it flattens, goes into the order of the weights.
pub fn transposed_input(site: &Site) -> Attempt {
    let layer = site.anchor;
    let (input, depth) = input_and_depth(site, layer).filter(|_| flattens(site, layer)).ok_or(NoMatch)?;
    let transposed = before_reshape(site, input).unwrap_or(input);
    let transpose =
        only_reader(site, input).and(only_reader(site, transposed)).and(site.producer(transposed));
    let transpose = transpose.filter(|&node| keeps_quantization(site, node)).ok_or(NoMatch)?;
    let (source, order) = transposition(site, transpose).ok_or(NoMatch)?;
    let shape =
        dims(site, transposed).filter(|shape| !keeps_order(shape, &inverse(&order))).ok_or(NoMatch)?;
    let fixed = order.iter().enumerate().take_while(|(place, axis)| place == *axis).count();
    let start = (0..=fixed).find(|&start| shape[start..].iter().product::<Dim>() == *depth).ok_or(NoMatch)?;
    let weights = layer.input(1).filter(|&weights| site.graph.is_constant(weights)).ok_or(NoMatch)?;
    let stored = site.tensor(weights);
    let scales_by_unit = stored.effective_quantization().is_some_and(|q| q.axis == 0 && q.details.is_none());
    only_reader(site, weights).filter(|_| is_uniform(stored) || scales_by_unit).ok_or(NoMatch)?;
    site.ensure_inferred(transposed)?;

    let row = shape[start..].iter().map(|size| i32::try_from(size.as_int()?).ok());
    let split: Option<Vec<_>> = [stored.shape.first().copied()].into_iter().chain(row).collect();
    let back: Vec<_> =
        [0].into_iter().chain(inverse(&order)[start..].iter().map(|axis| axis + 1 - start)).collect();
    let columns = transposed_constant(site, weights, &split.ok_or(NoMatch)?, &back)?;
    let mut draft = site.draft();
    let columns = draft.add_tensor(Tensor { shape: stored.shape.clone(), ..columns });
    draft.edit_node(layer.id, layer.to_node().with_input(0, source).with_input(1, columns).with(KEEP, false));
    draft.finish(format!("{transpose} went into the weights of {layer}"))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check("absorb-into-matmul", model, expected);
    }

    #[test]
    fn a_dynamic_tensordot_keeps_its_dimensions() {
        check(
            "in x: f32[?,?,4]; const w: f32[5,4] = random; s = SHAPE(x) out_type=INT32; lead = GATHER(s, [0,1])
            wanted = CONCATENATION(lead, [5]); rows = RESHAPE(x, [-1,4]); p = FULLY_CONNECTED(rows, w, _)
            y = RESHAPE(p, wanted); out y",
            expect!["y = FULLY_CONNECTED(x, w, _) keep_num_dims=true"],
        );
    }

    #[test]
    fn a_reshape_that_splits_the_units_stays() {
        check(
            "in x: f32[3,4]; const w: f32[6,4] = random; p = FULLY_CONNECTED(x, w, _); y = RESHAPE(p, [6,3]); out y",
            expect![""],
        );
    }

    #[test]
    fn weights_follow_the_order_of_the_input() {
        // Element (i, j) of x is at 2j + i once transposed.
        check(
            "in x: f32[?,2,3]; t = TRANSPOSE(x, [0,2,1]); r = RESHAPE(t, [-1,6])
            y = FULLY_CONNECTED(r, [[0.0,1.0,2.0,3.0,4.0,5.0]], _); out y",
            expect!["y = FULLY_CONNECTED(x, [[0.0,2.0,4.0,1.0,3.0,5.0]], _)"],
        );
    }
}
