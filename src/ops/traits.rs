//! The properties by which passes and analyses choose operators, so that they need no lists of their own.

#[derive(Clone, Copy)]
pub enum Trait {
    /// Each element follows from the operands' elements at the same place, so any layout will do.
    ElementWise,
    /// One of the four basic operations.
    Arithmetic,
    /// Its two operands may be swapped.
    Commutative,
    /// It adds or subtracts two operands, which may cancel.
    Additive,
    /// Cheap element-wise math that models apply to a reduction's result, as norms and gates do.
    FollowsReductions,
    /// It collapses the axes that its second operand lists, and has the option `keep_dims`.
    Reduces,
    /// A reduction that adds its elements up.
    Sums,
    /// Its quantized kernels round in a way that depends on which axes it reduces.
    RoundsByAxes,
    /// It treats each row along the last axis by itself, and keeps the shape.
    AlongLastAxis,
    /// It gives its first operand another shape, and leaves the elements in their order.
    OnlyReshapes,
    /// LiteRT lets its output share the memory of its first operand.
    SharesMemory,
    /// LiteRT neither checks nor corrects the stored type of its output, so readers take the result's bytes for that type.
    KeepsStoredType,
    /// It needs the shape of its operand, but none of the values.
    ReadsOnlyShape,
    /// Its outputs are parts of one operand.
    TakesParts,
    /// If its output has the shape of its input, it has changed nothing.
    IdentityAtSameShape,
    /// Each element of its result is one of its operands' elements, which their values choose.
    Selects,
    /// All kernels give the same result, even for elements that are quantized, infinite or NaN.
    Exact,
    /// It expands a constant that the file stores in a smaller form.
    Unpacks,
    /// Its 8-bit kernel can write its output at any scale.
    Requantizes,
    /// Scaling a channel of its first operand scales that channel of its result alike.
    LinearPerChannel,
    /// Scaling all of its first operand scales its result alike.
    Linear,
}

/// What an operator's kernel does with a `fused_activation_function`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ActivationSupport {
    /// The operator has no such option, or one that means something else, as an LSTM's does.
    None,
    /// It applies RELU, RELU6 and RELU_N1_TO_1, and silently ignores the others.
    Clamps,
    /// It applies the three clamps, and refuses the others unless it is hybrid.
    ClampsOnly,
    /// It has the option, but refuses anything but NONE.
    Refuses,
}

impl ActivationSupport {
    /// Whether the kernel applies RELU, RELU6 and RELU_N1_TO_1.
    pub fn applies_clamps(self) -> bool {
        matches!(self, ActivationSupport::Clamps | ActivationSupport::ClampsOnly)
    }
}

/// The broad kind of an operator. It decides a node's colour, and the defaults for cost, value range and axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Category {
    /// Has weights: convolutions, matrix products, recurrent layers.
    Layer,
    Activation,
    Pool,
    Normalization,
    /// Arithmetic, comparison and reduction.
    Math,
    /// Changes or reads the shape, and leaves the data alone.
    Shape,
    /// Moves, picks or makes data.
    Transform,
    Quantization,
    Control,
    /// Custom and unknown operators.
    Other,
}
