//! ONE's runtime, on its CPU back end.

use super::prelude::*;

pub static DEVICE: Device = Device {
    name: "onert",
    title: "onert",
    release: "onert 0.1.0",
    formats: &[Format::Circle, Format::Tflite],
    kind: Kind::Runtime,
    accepts: |operator| operator.is_well_formed(),
    defects: |_| Ok(()),
    loads: |_| Vec::new(),
    arena: None,
};
