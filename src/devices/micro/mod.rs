//! TensorFlow Lite for Microcontrollers, with its reference kernels.

mod arena;
mod header;
mod kernel;
mod kernels;
mod lifetimes;
mod loading;
mod memory;
mod offline_plan;
mod planner;
#[cfg(test)]
mod tests;

pub use arena::{Arena, ArenaBuffer};
pub use header::header;

use super::prelude::*;

pub static DEVICE: Device = Device {
    name: "micro",
    title: "TFLite Micro",
    release: "tflite-micro of 2026-10-23",
    formats: &[Format::Tflite],
    kind: Kind::Runtime,
    accepts,
    defects: |_| Ok(()),
    loads: loading::blockers,
    arena: Some(arena::plan),
};

fn accepts(op: &OpSignature) -> Check {
    match kernels::find(op) {
        Some(kernel) => kernel.accepts(op),
        None if op.op == Op::CUSTOM => {
            refuse("the application must register a kernel for it", "").or_it(Effect::Unregistered)
        }
        None => refuse("there is no kernel for it", ""),
    }
}
