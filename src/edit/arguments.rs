//! An edit as the arguments of `fuselens edit`, which `flags.rs` reads back.

use itertools::Itertools;
use serde::Serialize;

use super::{Edit, EditFile};

impl Edit {
    /// The name of its flag.
    pub fn kind(&self) -> &'static str {
        match self {
            Edit::Rename { .. } => "rename",
            Edit::OrderInputs { .. } => "order-inputs",
            Edit::OrderOutputs { .. } => "order-outputs",
            Edit::RemoveInput { .. } => "remove-input",
            Edit::RemoveOutput { .. } => "remove-output",
            Edit::AddOutput { .. } => "add-output",
            Edit::PortType { .. } => "port-type",
            Edit::Channels { .. } => "channels",
            Edit::FoldNormalization { .. } => "fold-normalization",
            Edit::Resize { .. } => "resize",
            Edit::Set { .. } => "set",
            Edit::Replace { .. } => "replace",
            Edit::Option { .. } => "option",
            Edit::Metadata { .. } => "metadata",
            Edit::Normalization { .. } => "normalization",
            Edit::Labels { .. } => "labels",
            Edit::Strip => "strip",
        }
    }

    /// The command's arguments for it, not yet quoted for a shell.
    pub fn arguments(&self) -> Vec<String> {
        let values = match self {
            Edit::Rename { port: name, to: value }
            | Edit::RemoveInput { port: name, values: Some(value) }
            | Edit::Set { tensor: name, values: value }
            | Edit::Replace { tensor: name, file: EditFile { name: value, .. } }
            | Edit::Labels { port: name, file: EditFile { name: value, .. } } => {
                vec![format!("{name}={value}")]
            }
            Edit::OrderInputs { ports } | Edit::OrderOutputs { ports } => vec![ports.join(",")],
            Edit::RemoveInput { port: name, values: None }
            | Edit::RemoveOutput { port: name }
            | Edit::AddOutput { tensor: name } => vec![name.clone()],
            Edit::PortType { port, dtype, quantization } => {
                let numbers = quantization.map(|(scale, zero_point)| format!("@{scale},{zero_point}"));
                vec![format!("{port}={}{}", word(dtype), numbers.unwrap_or_default())]
            }
            Edit::Channels { port, at } => vec![format!("{port}={}", word(at))],
            Edit::FoldNormalization { port, scaling } | Edit::Normalization { port, scaling } => {
                vec![format!(
                    "{port}={}/{}",
                    scaling.mean.iter().join(","),
                    scaling.deviation.iter().join(",")
                )]
            }
            Edit::Resize { shapes } => shapes.iter().map(|(name, shape)| format!("{name}={shape}")).collect(),
            Edit::Option { operator, option, value } => vec![format!("{operator}.{option}={value}")],
            Edit::Metadata { field, text } => vec![format!("{}={text}", word(field))],
            Edit::Strip => return vec!["--strip".into()],
        };
        values.into_iter().flat_map(|value| [format!("--{}", self.kind()), value]).collect()
    }
}

fn word(member: impl Serialize) -> String {
    serde_json::to_value(member).ok().and_then(|name| name.as_str().map(Into::into)).unwrap_or_default()
}
