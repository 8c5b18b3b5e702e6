use super::affine::{Arithmetic, Kind, PerChannel, ensure_finite, ensure_small_terms};
use super::layer::Layer;
use super::window::Window;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-input-scale",
    summary: "Scaling or shifting by a constant for each channel goes into the weights or the bias of the layers after it.",
    example: "in x: f32[1,8,8,3]; const w: f32[2,3,3,3] = random; scaled = MUL(x, [0.5,0.25,2.0])
        y = CONV_2D(scaled, w, [0.5,1.0]); out y",
    role: Role::Default,
    anchors: &[Op::MUL, Op::DIV, Op::ADD, Op::SUB],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let step = Arithmetic::of(site, site.anchor).ok_or(NoMatch)?;
    let scale_before = step.previous(site).filter(|previous| previous.kind == Kind::Scale);
    let is_plain = step.node.activation().is_none();
    match (step.kind, scale_before) {
        (Kind::Scale, _) if is_plain => fuse_scale(site, step),
        (Kind::Shift, None) if is_plain => fuse_shift(site, step),
        (Kind::Shift, Some(scale)) if is_plain => {
            fuse_shift(site, step).or_else(|_| fuse_past_shift(site, scale, step))
        }
        (Kind::Shift, Some(scale)) => fuse_past_shift(site, scale, step),
        _ => Err(NoMatch),
    }
}

/// The readers of the anchor's result, all of which must be layers.
fn layers<'a>(site: &Site<'a>) -> Attempt<Vec<Layer<'a>>> {
    let value = site.anchor.output();
    let reads_once = |layer: &Layer| layer.node.reads().filter(|&own| own == value).count() == 1;
    let as_layer = |id| Layer::reading(site, id, value).filter(reads_once);
    let layers: Vec<_> = site.graph.readers(value).iter().copied().filter_map(as_layer).collect();
    if layers.is_empty() {
        return Err(NoMatch);
    }
    site.ensure_readers(value, |id| as_layer(id).is_some())?;
    Ok(layers)
}

fn summary(step: Arithmetic, part: &str, layers: &[Layer]) -> String {
    let target = match layers {
        [only] => only.node.to_string(),
        _ => format!("the {} layers after it", layers.len()),
    };
    format!("{} fused into the {part} of {target}", step.node)
}

fn fuse_scale(site: &Site, scale: Arithmetic) -> Attempt {
    let layers = layers(site)?;
    let mut draft = site.draft();
    scale_weights(site, &mut draft, &layers, &scale.per_channel(site)?, scale.x)?;
    draft.finish(summary(scale, "weights", &layers))
}

/// `s * x + t` is `s * (x + t / s)`, so the factor can leave a shift that has to stay, and also its RELU.
fn fuse_past_shift(site: &Site, scale: Arithmetic, shift: Arithmetic) -> Attempt {
    let layers = layers(site)?;
    site.ensure_no_activation(scale.node)?;
    site.ensure_only_read_by(shift.x, shift.node)?;
    let (factors, amounts) = (scale.per_channel(site)?, shift.per_channel(site)?);
    if shift.node.activation() == Activation::RELU {
        let is_positive = factors.all(|factor| factor > 0.0);
        ensure(is_positive, shift.node.id, "applies RELU, which only positive factors can pass")?;
    } else {
        site.ensure_no_activation(shift.node)?;
    }
    let channels = 0..factors.period().max(amounts.period());
    let amounts: Vec<_> = channels.map(|channel| amounts.at(channel) / factors.at(channel)).collect();
    ensure_finite(&amounts, scale.constant)?;

    let mut draft = site.draft();
    let amounts = draft.floats("shift", &[amounts.len() as i32], &amounts);
    let shifted = draft.add_tensor(Tensor::new(&site.name("unscaled"), DType::F32));
    let add = Node::new(Op::ADD, &[scale.x, amounts], &[shifted]).with_activation(shift.node.activation());
    draft.edit_node(shift.node.id, add);
    scale_weights(site, &mut draft, &layers, &factors, shifted)?;
    draft.finish(summary(scale, "weights", &layers))
}

fn scale_weights(
    site: &Site,
    draft: &mut Draft,
    layers: &[Layer],
    factors: &PerChannel,
    input: TensorId,
) -> Attempt<()> {
    for &layer in layers {
        let weights = weighted(site, layer, factors)?;
        let node = layer.with_weights(site, draft, &weights)?;
        draft.edit_node(layer.node.id, node.with_input(layer.input_position(), input));
    }
    Ok(())
}

fn fuse_shift(site: &Site, shift: Arithmetic) -> Attempt {
    let layers = layers(site)?;
    let amounts = shift.per_channel(site)?;
    let mut draft = site.draft();
    for &layer in &layers {
        ensure(
            sees_only_its_input(site, layer)?,
            layer.node.id,
            "pads its input with zeros, which the shift does not reach",
        )?;
        let (products, channel) = (weighted(site, layer, &amounts)?, layer.output_channels());
        let mut bias: Vec<_> = layer.bias_values(site)?.into_iter().map(f64::from).collect();
        let largest = bias.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        products.iter().enumerate().for_each(|(index, &product)| bias[channel(index)] += f64::from(product));
        ensure_small_terms(products.into_iter().chain(bias.iter().map(|&sum| sum as f32)), shift.constant)?;
        // Where the input cancels the shift, only the old bias is left.
        let keeps_bias =
            largest == 0.0 || bias.iter().all(|sum| sum.abs() <= largest * f64::from(Range::LARGE));
        ensure(keeps_bias, shift.constant, "would round the layer's much smaller bias away")?;
        let bias: Vec<_> = bias.into_iter().map(|sum| sum as f32).collect();
        let node = layer.with_bias(&mut draft, layer.node.to_node().with_input(0, shift.x), &bias)?;
        draft.edit_node(layer.node.id, node);
    }
    draft.finish(summary(shift, "bias", &layers))
}

fn sees_only_its_input(site: &Site, layer: Layer) -> Attempt<bool> {
    Ok(match layer.node.op {
        Op::TRANSPOSE_CONV => false,
        Op::CONV_2D | Op::DEPTHWISE_CONV_2D => {
            layer.node.get(Strided::PADDING) == Some(Padding::VALID)
                || Window::of(site, layer.node)?.iter().all(|window| window.span == 1)
        }
        _ => true,
    })
}

/// Each weight, times the value for the input channel that it reads.
fn weighted(site: &Site, layer: Layer, values: &PerChannel) -> Attempt<Vec<f32>> {
    let mut weights = layer.floats(site)?;
    let size_from_end = |back: usize| layer.shape[layer.shape.len() - back] as usize;
    let (last, outputs, channels) = (size_from_end(1), layer.outputs(), values.period());
    let output = layer.output_channels();
    let channel: Box<dyn Fn(usize) -> usize> = match layer.node.op {
        _ if values.is_uniform() => Box::new(|_| 0),
        Op::CONV_2D | Op::TRANSPOSE_CONV if channels % last == 0 && outputs % (channels / last) == 0 => {
            let filters_per_group = outputs / (channels / last);
            Box::new(move |index| output(index) / filters_per_group * last + index % last)
        }
        Op::DEPTHWISE_CONV_2D if outputs % channels == 0 => {
            Box::new(|index| output(index) / (outputs / channels))
        }
        // It flattens its input, so a row may hold the channels several times.
        Op::FULLY_CONNECTED if last % channels == 0 => Box::new(|index| index % last),
        Op::BATCH_MATMUL if !layer.node.get(BatchMatMul::ADJ_X) && layer.node.get(BatchMatMul::ADJ_Y) => {
            Box::new(|index| index % last)
        }
        Op::BATCH_MATMUL if !layer.node.get(BatchMatMul::ADJ_X) => {
            Box::new(|index| index / last % size_from_end(2))
        }
        _ => {
            return blocked(layer.node.id, "does not have a weight for each channel of its input");
        }
    };
    weights.iter_mut().enumerate().for_each(|(index, weight)| *weight *= values.at(channel(index)));
    Ok(weights)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, model, expected);
    }

    const SQUARE: &str = "in x: f32[3,2]; const w: f32[2,2] = 1 2 3 4";

    #[test]
    fn batch_norm_goes_into_every_reader() {
        check(
            &format!(
                "{SQUARE}; a = MUL(x, [2.0,10.0]); b = SUB(a, [1.0,2.0])
                y = FULLY_CONNECTED(b, w, _); z = FULLY_CONNECTED(b, w, [5.0,5.0]); out y, z"
            ),
            expect![[r#"
                y = FULLY_CONNECTED(x, [[2.0,20.0],[6.0,40.0]], [-5.0,-11.0])
                z = FULLY_CONNECTED(x, [[2.0,20.0],[6.0,40.0]], [0.0,-6.0])
            "#]],
        );
    }

    #[test]
    fn groups_and_multipliers_read_their_own_channels() {
        let start = "in x: f32[1,4,4,2]; a = MUL(x, [2.0,3.0]); const b: f32[4] = 0";
        check(
            &format!("{start}; const w: f32[4,1,1,1] = 1; y = CONV_2D(a, w, b); out y"),
            expect!["y = CONV_2D(x, [[[[2.0]]],[[[2.0]]],[[[3.0]]],[[[3.0]]]], [0.0,0.0,0.0,0.0])"],
        );
        check(
            &format!("{start}; const w: f32[1,1,1,4] = 1; y = DEPTHWISE_CONV_2D(a, w, b); out y"),
            expect!["y = DEPTHWISE_CONV_2D(x, [[[[2.0,2.0,3.0,3.0]]]], [0.0,0.0,0.0,0.0])"],
        );
    }

    #[test]
    fn a_shift_that_padding_would_miss_stays_and_lets_the_factor_pass() {
        check(
            "in x: f32[1,4,4,1]; const w: f32[1,3,1,1] = 1 2 3; a = MUL(x, 0.5); b = ADD(a, -1.0); y = CONV_2D(b, w, [0.0]); out y",
            expect![[r#"
                b/unscaled = ADD(x, [-2.0])
                y = CONV_2D(b/unscaled, [[[[0.5]],[[1.0]],[[1.5]]]], [0.0])
                blocked: CONV_2D "y" pads its input with zeros, which the shift does not reach.
            "#]],
        );
    }

    #[test]
    fn only_positive_factors_pass_a_relu() {
        let rest = "b = ADD(a, 1.0) act=RELU; y = FULLY_CONNECTED(b, w, _); out y";
        check(
            &format!("{SQUARE}; a = MUL(x, [2.0,4.0]); {rest}"),
            expect![[r#"
                b/unscaled = ADD(x, [0.5,0.25]) act=RELU
                y = FULLY_CONNECTED(b/unscaled, [[2.0,8.0],[6.0,16.0]], _)
            "#]],
        );
        check(
            &format!("{SQUARE}; a = MUL(x, [2.0,-4.0]); {rest}"),
            expect![[r#"blocked: ADD "b" applies RELU, which only positive factors can pass."#]],
        );
    }

    #[test]
    fn broadcasting_and_integer_weights_block() {
        check(
            "in x: f32[3,1]; const w: f32[2,2] = 1; const c: f32[2] = 1 2; a = MUL(x, c); y = FULLY_CONNECTED(a, w, _); out y",
            expect![[r#"blocked: Tensor "c" may enlarge the result by broadcasting."#]],
        );
        check(
            "in x: f32[3,2]; const w: i8[2,2]@0.5,0 = 1; a = MUL(x, [1.0,2.0]); y = FULLY_CONNECTED(a, w, _); out y",
            expect![[
                r#"blocked: FULLY_CONNECTED "y" quantizes its input as it runs, so the rewrite would round differently."#
            ]],
        );
    }
}
