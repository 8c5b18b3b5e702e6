//! A model as operators and tensors with stable ids, and the patches that change it.

mod coding;
mod constant;
mod damage;
mod editing;
mod model;
pub mod naming;
mod node;
pub mod notation;
mod part;
mod patch;
mod quirk;
mod readers;
mod reference;
mod scaled;
pub mod side_file;
mod signature;
mod splicing;
mod subgraph;
mod tensor;

pub use coding::Coding;
pub use constant::Unreadable;
pub use damage::{Damage, DamageSite};
pub use editing::ModelChange;
pub use model::{Metadata, Model};
pub use node::{Activation, Node, NodeId};
pub use patch::{Change, Patch, PatchError};
pub use quirk::Quirk;
pub use reference::{Reference, Referent, qualified};
pub use scaled::Scaled;
pub use signature::{Port, Signature, Signatures};
pub use subgraph::Graph;
pub use tensor::{Encoding, MAX_RANK, Quantization, Tensor, TensorId};
