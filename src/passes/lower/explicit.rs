//! Operands and axes that an operator may leave out, stated for the runtimes that need them.

use std::rc::Rc;

use super::reshaping::Reshaping;
use crate::graph::Quantization;
use crate::passes::prelude::*;

pub const BIAS: Pass = Pass {
    name: "add-zero-bias",
    summary: "A convolution or FULLY_CONNECTED without a bias gets one of zeros.",
    example: "in x: f32[2,4]; const w: f32[3,4] = random; y = FULLY_CONNECTED(x, w, _); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::CONV_2D, Op::DEPTHWISE_CONV_2D, Op::FULLY_CONNECTED],
    rewrite: add_bias,
};

pub const SHAPE: Pass = Pass {
    name: "add-shape-operand",
    summary: "A RESHAPE that has its shape only as an option gets it as an operand too.",
    example: "in x: f32[2,6]; y = RESHAPE(x) new_shape=[3,-1]; out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::RESHAPE],
    rewrite: add_shape,
};

pub const KEEP_DIMS: Pass = Pass {
    name: "keep-reduced-axes",
    summary: "A reduction keeps its axes, and a RESHAPE after it drops them.",
    example: "in x: f32[1,3,4,5]; y = MEAN(x, [2,3]); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[
        Op::MEAN,
        Op::SUM,
        Op::REDUCE_MAX,
        Op::REDUCE_MIN,
        Op::REDUCE_PROD,
        Op::REDUCE_ANY,
        Op::REDUCE_ALL,
    ],
    rewrite: keep_axes,
};

/// More outputs than any vocabulary has words.
const MOST_OUTPUTS: i32 = 1 << 24;

fn add_bias(site: &Site) -> Attempt {
    let layer = site.anchor;
    if layer.input(2).is_some() {
        return Err(NoMatch);
    }
    let mut draft = site.draft();
    let bias = draft.add_tensor(zero_bias(site)?);
    draft.replace_anchor(layer.to_node().with_input(2, bias), format!("{layer} got a bias of zeros"))
}

/// Zeros in the type and at the scales that the anchor's kernel expects of a bias.
pub fn zero_bias(site: &Site) -> Attempt<Tensor> {
    let layer = site.anchor;
    let (x, weights) = layer.input(0).zip(layer.input(1)).ok_or(NoMatch)?;
    let shape = site.fixed_shape(weights)?;
    let outputs = if layer.op == Op::DEPTHWISE_CONV_2D { shape.last() } else { shape.first() };
    let outputs = *outputs.filter(|count| (1..=MOST_OUTPUTS).contains(count)).ok_or(NoMatch)?;
    let zeros =
        |dtype| Tensor::constant(&site.name("bias"), dtype, &[outputs], vec![0; 4 * outputs as usize]);
    match site.fact(x).dtype {
        DType::F32 => Ok(zeros(DType::F32)),
        DType::I8 | DType::U8 => {
            let scales = site.tensor(weights).effective_quantization().filter(|own| own.details.is_none());
            let ((input_scale, _), scales) = site.scale_and_zero(x).zip(scales).ok_or(NoMatch)?;
            let scale = scales.scale.iter().map(|scale| scale * input_scale).collect_vec();
            let quantization =
                Quantization { zero_point: vec![0; scale.len()], scale, ..Quantization::default() };
            Ok(Tensor { quantization: Some(Rc::new(quantization)), ..zeros(DType::I32) })
        }
        dtype => blocked(x, format_args!("has type {dtype}, for which kernels expect different biases")),
    }
}

fn add_shape(site: &Site) -> Attempt {
    let node = site.anchor;
    // LiteRT goes by the option unless the operand is a vector of INT32.
    let is_read = |id| site.fact(id).dtype == DType::I32 && site.fact(id).rank().is_none_or(|rank| rank == 1);
    let x = node.input(0).filter(|_| !node.input(1).is_some_and(is_read)).ok_or(NoMatch)?;
    // In the option, a lone 0 stands for a scalar.
    let sizes = Some(node.get(Reshape::NEW_SHAPE)).filter(|sizes| *sizes != [0]).unwrap_or_default();
    let mut draft = site.draft();
    let stated = reshape(&mut draft, x, sizes);
    draft.replace_anchor(stated, format!("{node} got its shape as an operand"))
}

fn keep_axes(site: &Site) -> Attempt {
    let node = site.anchor;
    let [x, axes] = node.operands().filter(|_| !node.get(Reducer::KEEP_DIMS)).ok_or(NoMatch)?;
    let shape = site.shape(x)?;
    let axes = Some(site.axes(axes, shape.len())?).filter(|axes| !axes.is_empty()).ok_or(NoMatch)?;
    let rounds_otherwise = node.is(Trait::RoundsByAxes) && site.tensor(x).is_quantized() && axes == [1, 2];
    ensure(!rounds_otherwise, x, "is quantized, so the rewrite would round differently")?;
    let kept = node.to_node().with(Reducer::KEEP_DIMS, true);
    Reshaping::new(site)?.finish(
        kept,
        &[with_ones_at(shape, &axes)],
        format!("{node} keeps its axes until a RESHAPE"),
    )
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::{BIAS, KEEP_DIMS, SHAPE};
    use crate::passes::testing::check;

    #[test]
    fn a_quantized_bias_has_the_product_of_the_scales() {
        let model =
            "in x: i8[1,2]@0.5; const w: i8[2,2]@0.5/0.25 = 1; y: i8@1 = FULLY_CONNECTED(x, w); out y";
        check(BIAS.name, model, expect!["y = FULLY_CONNECTED(x, [[1,1],[1,1]], [0,0])"]);
    }

    #[test]
    fn the_shape_operand_leaves_a_dynamic_size_open() {
        check(
            SHAPE.name,
            "in x: f32[?,6]; y = RESHAPE(x) new_shape=[-1,2,3]; out y",
            expect!["y = RESHAPE(x, [-1,2,3]) new_shape=[-1,2,3]"],
        );
    }

    #[test]
    fn a_quantized_mean_of_an_image_would_get_another_kernel() {
        check(
            KEEP_DIMS.name,
            KEEP_DIMS.example,
            expect![[r#"
            y/regrouped = MEAN(x, [2,3]) keep_dims=true
            y = RESHAPE(y/regrouped, [1,3]) new_shape=[1,3]
        "#]],
        );
        check(
            KEEP_DIMS.name,
            "in x: i8[1,3,4,5]@0.1; y: i8@0.1 = MEAN(x, [1,2]); out y",
            expect![[r#"blocked: Tensor "x" is quantized, so the rewrite would round differently."#]],
        );
    }
}
