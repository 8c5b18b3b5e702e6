//! What a model looks like: groups, layout, the scene, SVG, and details.

pub mod details;
pub mod groups;
pub mod layout;
pub mod scene;
pub mod svg;
