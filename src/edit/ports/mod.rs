//! Edits of the inputs and outputs.

use super::{Channels, Editor, Outcome, PortType, Scaling, Side};

pub(super) fn rename(_: &mut Editor, _port: &str, _to: &str) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn order(_: &mut Editor, _: Side, _ports: &[String]) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn remove_input(_: &mut Editor, _port: &str, _values: Option<&str>) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn remove_output(_: &mut Editor, _port: &str) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn add_output(_: &mut Editor, _tensor: &str) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn retype(_: &mut Editor, _port: &str, _: PortType, _: Option<(f32, i32)>) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn move_channels(_: &mut Editor, _port: &str, _: Channels) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn fold_normalization(_: &mut Editor, _port: &str, _: &Scaling) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn ensure_distinct_names(_source: &crate::graph::Model, _edited: &crate::graph::Model) -> Outcome {
    Ok(())
}
