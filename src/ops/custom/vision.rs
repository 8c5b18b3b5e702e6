//! MediaPipe's operators on images, and their relatives among LiteRT's perception kernels.

use super::{argmax_pool, custom, unreadable};
use crate::infer::custom_options as options;
use crate::ops::builtin::convolution::convolve_transposed;
use crate::ops::prelude::*;

const POOLED: &str = "How often the window fits, for the maxima and for their indices.";
const ARGMAX: OpDef =
    custom("MaxPoolWithArgmax", Category::Pool, &["input"]).types(&[Type::Like(0), Type::Stored]);

pub const DEFINITIONS: &[OpDef] = &[
    custom("Convolution2DTransposeBias", Category::Layer, &["input", "filter", "bias"])
        .shape(
            transposed_convolution,
            "Height and width grow by the strides, and the filter gives the channels.",
        )
        .kernel(One(convolve)),
    ARGMAX
        .named("MaxPoolingWithArgmax2D")
        .shapes(|ctx| pool(ctx, windows_in_struct(ctx)?), POOLED)
        .kernel(Each(argmax_pool::with_taps)),
    ARGMAX.shapes(|ctx| pool(ctx, windows_in_map(ctx)?), POOLED).kernel(Each(argmax_pool::with_indices)),
    custom("MaxUnpooling2D", Category::Pool, &["input", "indices"])
        .shape(unpool, "The height and width before pooling.")
        .kernel(One(argmax_pool::unpool)),
];

/// Along the height or the width.
struct Window {
    is_padded: bool,
    stride: i64,
    span: Dim,
}

/// The values of `TfLitePadding`, which are not the schema's.
const SAME: i64 = 1;
const VALID: i64 = 2;

impl Window {
    fn new(padding: i64, stride: i64, span: impl Into<Dim>) -> Inferred<Window> {
        require!(matches!(padding, SAME | VALID), "padding must be SAME or VALID");
        require!(stride > 0, "each stride must be positive, but one is {stride}");
        Ok(Window { is_padded: padding == SAME, stride, span: span.into() })
    }

    fn shrink(&self, ctx: &ShapeContext, size: &Dim) -> Inferred<Dim> {
        if self.is_padded {
            return Ok(size.ceil_div(self.stride));
        }
        ctx.window_positions(size, &self.span, self.stride, "each side of the input")
    }

    fn grow(&self, size: &Dim) -> Dim {
        if self.is_padded { size * self.stride } else { (size - 1) * self.stride + &self.span }
    }
}

/// A `TfLitePoolParams`.
fn windows_in_struct(ctx: &ShapeContext) -> Inferred<[Window; 2]> {
    let [padding, stride_w, stride_h, width, height] = options::fields(ctx.node)?;
    Ok([Window::new(padding, stride_h, height)?, Window::new(padding, stride_w, width)?])
}

/// TensorFlow's attributes, with a value for each of the four axes.
fn windows_in_map(ctx: &ShapeContext) -> Inferred<[Window; 2]> {
    let options = options::map(ctx.node)?;
    let padding = match options["padding"].as_str() {
        Some("SAME") => SAME,
        Some("VALID") => VALID,
        _ => 0,
    };
    let along = |axis: usize| {
        Window::new(padding, options::int(&options["strides"][axis]), options::int(&options["ksize"][axis]))
    };
    Ok([along(1)?, along(2)?])
}

fn pool(ctx: &ShapeContext, [down, across]: [Window; 2]) -> Inferred<Vec<Vec<Dim>>> {
    let [batch, height, width, channels] = ctx.ranked(0)?;
    Ok(vec![vec![batch, down.shrink(ctx, &height)?, across.shrink(ctx, &width)?, channels]; 2])
}

/// Two kernels share the name. MediaPipe's takes float indices, and LiteRT's integers.
fn unpool(ctx: &ShapeContext) -> Inferred {
    let [down, across] = windows_in_struct(ctx)?;
    let dims = ctx.equal_shapes(&ctx.ranked::<4>(0)?, &ctx.ranked::<4>(1)?, "input and indices")?;
    let is_litert = ctx.dtype(1)? == DType::I32;
    let grow = |window: Window, size| if is_litert { window.grow(size) } else { size * window.span };
    Ok(vec![dims[0].clone(), grow(down, &dims[1]), grow(across, &dims[2]), dims[3].clone()])
}

/// The options are a `TfLiteTransposeConvParams`.
fn transposed_convolution(ctx: &ShapeContext) -> Inferred {
    let [padding, stride_w, stride_h] = options::fields(ctx.node)?;
    let [batch, height, width, depth] = ctx.ranked(0)?;
    let [channels, filter_height, filter_width, filter_depth] = ctx.ranked(1)?;
    let [biases] = ctx.ranked(2)?;
    ctx.equal(&depth, &filter_depth, "the input's and the filter's channels")?;
    let channels = ctx.equal(&channels, &biases, "the filter's and the bias's channels")?;
    let grow = |axis, size, window: Window| window.grow(size) - shortfall(ctx, axis, &window).unwrap_or(0);
    Ok(vec![
        batch,
        grow(1, &height, Window::new(padding, stride_h, filter_height)?),
        grow(2, &width, Window::new(padding, stride_w, filter_width)?),
        channels,
    ])
}

/// With SAME, the output may fall short of the input times the stride. XNNPACK, which runs this operator in
/// LiteRT, learns by how much from the stored shapes.
fn shortfall(ctx: &ShapeContext, axis: usize, window: &Window) -> Option<i64> {
    let (input, output) = (Fact::stored_dims(ctx.tensor(0).ok()?), Fact::stored_dims(ctx.stored_output(0)?));
    let shortfall = (window.grow(input.get(axis)?) - output.get(axis)?).as_int()?;
    (window.is_padded && (0..window.stride).contains(&shortfall)).then_some(shortfall)
}

/// The options are a C struct of the padding and the strides, width first.
fn convolve(ctx: &KernelContext) -> Evaluated {
    let [_, across, down] = options::fields(ctx.node).map_err(unreadable)?;
    convolve_transposed(ctx, [0, 2], [down, across])
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    /// `padding=SAME ksize=[1,2,3,1] strides=[1,2,2,1]`
    const ATTRIBUTES: &str = "70616464696e67000453414d45006b73697a65000401020301040404047374726964657300040102\
        02010404040403213014030103202d11281428062401";

    fn fields(values: &[u32]) -> String {
        values.iter().fold("bytes=".into(), |text, value| format!("{text}{:08x}", value.swap_bytes()))
    }

    #[test]
    fn a_transposed_convolution_grows() {
        let model = |input, output, options: &[u32]| {
            format!(
                "in x: f32[{input}]; in w: f32[5,3,4,16]; in b: f32[5]; \
                 y{output} = CUSTOM:Convolution2DTransposeBias(x, w, b) {}",
                fields(options)
            )
        };
        check(&model("?,?,8,16", "", &[1, 3, 2]), "f32 N×(2 * H)×24×5");
        check(&model("1,9,8,16", ": f32[1,17,16,5]", &[1, 2, 2]), "f32 1×17×16×5");
        check(&model("1,8,8,16", "", &[2, 3, 2]), "f32 1×17×25×5");
        check(&model("1,8,8,16", "", &[2]), "error: its options must have 12 bytes, but have 4");
    }

    #[test]
    fn pools_give_maxima_and_indices() {
        let valid = fields(&[2, 3, 2, 2, 2]);
        check(
            &format!("in x: f32[2,4,11,2]; y, i = CUSTOM:MaxPoolingWithArgmax2D(x) {valid}"),
            "f32 2×2×4×2, f32 2×2×4×2",
        );
        check(
            &format!("in x: f32[1,4,5,1]; y, i: i32 = CUSTOM:MaxPoolWithArgmax(x) bytes={ATTRIBUTES}"),
            "f32 1×2×3×1, i32 1×2×3×1",
        );
    }

    #[test]
    fn the_indices_tell_whose_unpooling_it_is() {
        let unpool = format!("y = CUSTOM:MaxUnpooling2D(x, i) {}", fields(&[2, 3, 2, 2, 2]));
        check(&format!("in x: f32[2,2,4,2]; in i: i32[2,2,4,2]; {unpool}"), "f32 2×4×11×2");
        check(&format!("in x: f32[2,2,4,2]; in i: f32[2,2,4,2]; {unpool}"), "f32 2×4×8×2");
    }
}
