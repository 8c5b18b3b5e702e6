//! LiteRT's own kernels.

use super::prelude::*;

pub static DEVICE: Device = Device {
    name: "cpu",
    title: "LiteRT on the CPU",
    release: "LiteRT 2.4.1",
    formats: &[Format::Tflite],
    kind: Kind::Runtime,
    accepts: |operator| operator.is_well_formed(),
    defects: |_| Ok(()),
    loads: |_| Vec::new(),
    arena: None,
};
