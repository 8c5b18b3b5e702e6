//! The page's colours. A test holds them equal to its style sheets.

use crate::view::scene::columns::{SceneKind, SceneStatus};

/// An RGB value for the light theme, and one for the dark theme.
#[derive(Clone, Copy)]
pub struct Colour(pub [u32; 2]);

/// Each colour is named after its `--graph-*` property.
macro_rules! colours {
    ($($name:ident $light:literal $dark:literal,)*) => {
        $(pub const $name: Colour = Colour([$light, $dark]);)*
        #[cfg(test)]
        pub const ALL: &[(&str, Colour)] = &[$((stringify!($name), $name)),*];
    };
}

colours! {
    BACKGROUND 0xf5f6f8 0x121419,
    CARD 0xffffff 0x22262f,
    TEXT 0x1b1f27 0xe6e9ef,
    MUTED 0x5d6675 0x99a2b2,
    SELECTED 0x2f5fe0 0x7ba2ff,
    OUTLINE 0xc3c9d4 0x414857,
    LINE 0x7d8797 0x737e91,
    LABEL 0x5d6675 0x99a2b2,
    REPEATED 0x8a5a00 0xf0bf62,
    ON_HEADER 0xffffff 0xf4f6fa,
    LAYER 0x35609f 0x38619f,
    ACTIVATION 0xa5513c 0x964c3a,
    POOL 0x3a7a58 0x3a7a58,
    NORMALIZATION 0x23767f 0x23767f,
    MATH 0x485263 0x4b5568,
    SHAPE 0x82694a 0x82694a,
    TRANSFORM 0x6c5a9e 0x6c5a9e,
    QUANTIZATION 0x8c527c 0x8c527c,
    CONTROL 0x6d7229 0x6d7229,
    OTHER 0x6c7380 0x5f6673,
    UNKNOWN 0x6c7380 0x5f6673,
    GROUP 0xe0e5ef 0x303849,
    GROUP_OUTLINE 0x8f9ab0 0x636e86,
    BAND 0xeef1f6 0x171a21,
    BAND_OUTLINE 0xd0d6e2 0x2e3544,
    INPUT 0xffffff 0x1b1e25,
    OUTPUT 0xffffff 0x1b1e25,
    CONSTANT 0xf5f6f8 0x121419,
    ON_STATUS 0xffffff 0x121419,
    REMOVED 0xd1303d 0xff7b83,
    REMOVED_SOFT 0xfde3e4 0x421d22,
    ADDED 0x148a47 0x55d38a,
    ADDED_SOFT 0xd6f5e0 0x153a26,
    CHANGED 0xb97800 0xeab54e,
    CHANGED_SOFT 0xffefc4 0x40320f,
}

pub fn of_kind(kind: SceneKind) -> Colour {
    match kind {
        SceneKind::Layer => LAYER,
        SceneKind::Activation => ACTIVATION,
        SceneKind::Pool => POOL,
        SceneKind::Normalization => NORMALIZATION,
        SceneKind::Math => MATH,
        SceneKind::Shape => SHAPE,
        SceneKind::Transform => TRANSFORM,
        SceneKind::Quantization => QUANTIZATION,
        SceneKind::Control => CONTROL,
        SceneKind::Other => OTHER,
        SceneKind::Unknown => UNKNOWN,
        SceneKind::Group => GROUP,
        SceneKind::Input => INPUT,
        SceneKind::Output => OUTPUT,
        SceneKind::Constant => CONSTANT,
        SceneKind::Line | SceneKind::Arrow => LINE,
        SceneKind::Label => LABEL,
        SceneKind::Repeated => REPEATED,
    }
}

/// A status's strong colour, its soft one, and the sign that shows it without colour.
pub fn of_status(status: SceneStatus) -> Option<(Colour, Colour, &'static str)> {
    match status {
        SceneStatus::Same => None,
        SceneStatus::Removed => Some((REMOVED, REMOVED_SOFT, "−")),
        SceneStatus::Added => Some((ADDED, ADDED_SOFT, "+")),
        SceneStatus::Changed => Some((CHANGED, CHANGED_SOFT, "~")),
    }
}
