//! TensorFlow Lite for Microcontrollers.

mod arena;

pub use arena::{Arena, ArenaBuffer};

use super::prelude::*;

pub static DEVICE: Device = Device {
    name: "micro",
    title: "TFLite Micro",
    release: "tflite-micro of 2026-10-23",
    formats: &[Format::Tflite],
    kind: Kind::Runtime,
    accepts: |operator| operator.is_well_formed(),
    defects: |_| Ok(()),
    loads: |_| Vec::new(),
    arena: None,
};
