//! ONE's ahead-of-time compilers, which take Circle's own operators.

use super::prelude::*;

pub static DEVICE: Device = Device {
    name: "one",
    title: "ONE's compilers",
    release: "Circle 0.10",
    formats: &[Format::Circle],
    kind: Kind::Compiler,
    accepts: |operator| operator.is_well_formed(),
    defects: |_| Ok(()),
    loads: |_| Vec::new(),
    arena: None,
};
