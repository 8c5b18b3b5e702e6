//! LiteRT's GPU delegate.

use super::prelude::*;

pub static DEVICE: Device = Device {
    name: "gpu",
    title: "the GPU delegate",
    release: "LiteRT 2.4.1",
    formats: &[Format::Tflite],
    kind: Kind::Delegate(super::partition::in_turns),
    accepts: |operator| operator.is_well_formed(),
    defects: |_| Ok(()),
    loads: |_| Vec::new(),
    arena: None,
};
