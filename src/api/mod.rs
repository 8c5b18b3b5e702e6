//! The facade, which is all that the page (`web`) and the command (`cli`) import.
//!
//! An [`Inspector`] holds an open model and its steps. A `Snapshot` answers questions about one step. Both only
//! pass the model to the modules that do the work.

mod bundles;
#[cfg(not(target_arch = "wasm32"))]
pub mod command;
mod comparison;
mod device;
mod edited;
mod edits;
mod example;
mod harms;
mod inspector;
mod layers;
#[cfg(target_arch = "wasm32")]
pub mod library;
mod metadata;
mod ports;
mod recording;
mod run;
mod snapshot;
mod steps;
mod timeline;
pub mod verification;

pub use comparison::Comparison;
pub use device::DeviceInfo;
pub use example::example_scene;
pub use inspector::Inspector;
pub use layers::LayerComparison;
pub use run::{Runner, Running};
pub use snapshot::Snapshot;
pub use steps::{Blocked, Check, Optimization, PassInfo, Settings, Step};

pub use crate::analysis::cost::sizing::GivenSizes;
pub use crate::analysis::cost::summary::{Cost, Savings};
pub use crate::analysis::dimension::Dimension;
pub use crate::analysis::fit::{Action, Advice, Cause, Deciding, Fit, Oldest, Refused};
pub use crate::analysis::layers::LayerErrors;
pub use crate::analysis::overview::Overview;
pub use crate::analysis::problems::Severity;
pub use crate::analysis::report::{Diagnostic, OperatorReport, Report, SubgraphReport, TensorReport};
pub use crate::analysis::search::Match;
pub use crate::analysis::weights::constants::{Constant, OpenWeights, WeightsSummary};
pub use crate::analysis::weights::statistics::Statistics;
pub use crate::data::Source;
pub(crate) use crate::data::{Data, changed_on_disk};
pub use crate::devices::Effect;
pub use crate::devices::micro::{Arena, ArenaBuffer};
pub use crate::edit::Edit;
pub use crate::edit::cut::{Cut, Part};
pub use crate::error::{Error, ErrorKind};
pub use crate::feed::{Fed, Feed, FeedSource, Pixels, Preprocessing};
pub use crate::format::Written;
pub use crate::format::file::{cached, model_names};
pub use crate::graph::side_file::Content as SideFileContent;
pub use crate::graph::{NodeId, TensorId};
pub use crate::schema::Format;
pub use crate::tensor::Array;
pub use crate::view::details::Subject;
pub use crate::view::scene::{Folding, SceneMode};
pub use crate::view::svg::SvgOptions;

/// The types that only the page names.
#[cfg(target_arch = "wasm32")]
pub mod page {
    pub use super::comparison::ComparisonView;
    pub use super::edits::Editable;
    pub use super::recording::{FedInput, Recording, RunReport, RunStart};
    pub use crate::analysis::cost::sheet::{CostSheet, LiveTensor};
    pub use crate::analysis::diff::bundle::BundleDiff;
    pub use crate::analysis::fit::Placed;
    pub use crate::analysis::overview::changes::OverviewChange;
    pub use crate::analysis::overview::entries::Content;
    pub use crate::analysis::search::Hit;
    pub use crate::analysis::weights::constants::{ConstantOperand, ValueWindow};
    pub use crate::analysis::weights::statistics::Scan;
    pub use crate::analysis::weights::{Npy, ScalePlot};
    pub use crate::edit::metadata::MetadataForEdit;
    pub use crate::edit::ports::EntryPorts;
    pub use crate::edit::resize::ModelInput;
    pub use crate::format::file::{Origin, Shortfall};
    pub use crate::view::details::Details;
    pub use crate::view::problems::Problems;
    pub use crate::view::scene::Scene;
    pub use crate::view::scene::compared::ComparedScene;
    pub use crate::view::summary::{ModelStructure, ModelSummary};
}
