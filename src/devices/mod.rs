//! What each runtime takes, and why it refuses the rest.
//!
//! To add a device, write its [`Device`] in a file or folder of its own, and list it in [`DEVICES`].

mod compiled;
pub mod cpu;
mod gpu;
pub mod micro;
mod one;
mod onert;
mod operand;
mod partition;
mod placement;
mod refusal;
mod signature;
#[cfg(test)]
mod testing;
mod xnnpack;

pub use compiled::accelerator;
pub use placement::{Placement, Spot, Verdicts};
pub use refusal::{Blocker, Effect, Refusal};
pub use signature::Candidate;

use crate::schema::Format;
use partition::Partitioner;
use refusal::Check;
use signature::OpSignature;

/// The imports that every device needs. `schema` brings the typed options.
mod prelude {
    pub use super::operand::{Operand, ShapeText};
    pub use super::refusal::{Blocker, Check, Effect, Refusal, Refuse, refuse, require};
    pub use super::signature::{Candidate, OpSignature};
    pub use super::{Device, Kind};
    pub use crate::graph::{Activation, NodeId, TensorId};
    pub(crate) use crate::schema::DType::{
        Bf16, Bool, Complex64, F16, F32, F64, I4, I8, I16, I32, I64, U8, U16, U32, U64,
    };
    pub use crate::schema::*;
}

pub static DEVICES: [&Device; 6] =
    [&cpu::DEVICE, &xnnpack::DEVICE, &gpu::DEVICE, &micro::DEVICE, &onert::DEVICE, &one::DEVICE];

/// What runs the operators that a delegate leaves.
pub static CPU: &Device = &cpu::DEVICE;

#[derive(Debug)]
pub struct Device {
    pub name: &'static str,
    /// How a sentence names it: "the GPU delegate".
    pub title: &'static str,
    /// The release that the rules describe.
    pub release: &'static str,
    /// The formats that it reads, its own first.
    pub formats: &'static [Format],
    pub kind: Kind,
    /// The rules for one operator. They may look at its neighbours, and at the operators that unpack its weights.
    accepts: fn(&OpSignature) -> Check,
    /// What other releases or back ends get wrong of an operator that `accepts` takes.
    defects: fn(&OpSignature) -> Check,
    /// The rules for tensors, for the file, and for operators that are far apart.
    loads: fn(Candidate) -> Vec<Blocker>,
    /// Set if the runtime lays all its memory out ahead, in a block that the application provides.
    pub arena: Option<fn(Candidate) -> Option<micro::Arena>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// It runs all of a model, or none of it.
    Runtime,
    /// It runs some parts of a model, and LiteRT's own kernels run the rest.
    Delegate(Partitioner),
    /// It turns a model into code ahead of time. It counts only when it is chosen.
    Compiler,
}

impl Device {
    pub fn named(name: &str) -> Result<&'static Device, String> {
        DEVICES.into_iter().find(|device| device.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let names = DEVICES.map(|device| device.name).join(", ");
            format!("There is no device called {name:?}. The devices are: {names}.")
        })
    }

    pub fn is_delegate(&self) -> bool {
        matches!(self.kind, Kind::Delegate(_))
    }

    pub fn reads(&self, format: Format) -> bool {
        self.formats.contains(&format)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        self.name == other.name
    }
}
