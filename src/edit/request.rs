//! What a user can ask to change.
//!
//! Ports, tensors and operators go by their names in the opened file, whatever earlier edits did. So an edit means
//! the same after one before it is removed, and reads the same as a flag of the command. See `target.rs`.

use serde::{Deserialize, Serialize};

use crate::data::Data;

/// `kind` is also the name of the command's flag.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Edit {
    Rename {
        port: String,
        to: String,
    },
    OrderInputs {
        ports: Vec<String>,
    },
    OrderOutputs {
        ports: Vec<String>,
    },
    /// An input that is still read becomes a constant with these `values`.
    RemoveInput {
        port: String,
        values: Option<String>,
    },
    RemoveOutput {
        port: String,
    },
    AddOutput {
        tensor: String,
    },
    /// `quantization` is a scale and a zero point, for a port that has none to go by or is to get others.
    PortType {
        port: String,
        dtype: PortType,
        quantization: Option<(f32, i32)>,
    },
    Channels {
        port: String,
        at: Channels,
    },
    /// Makes the graph itself normalize an input.
    FoldNormalization {
        port: String,
        scaling: Scaling,
    },
    /// Each input with its shape. They change together, since the graph may tie their sizes.
    Resize {
        shapes: Vec<(String, String)>,
    },
    Set {
        tensor: String,
        values: String,
    },
    Replace {
        tensor: String,
        file: EditFile,
    },
    Option {
        operator: String,
        option: String,
        value: String,
    },
    Metadata {
        field: MetadataField,
        text: String,
    },
    /// Says in the metadata how the caller must normalize an input.
    Normalization {
        port: String,
        scaling: Scaling,
    },
    Labels {
        port: String,
        file: EditFile,
    },
    Strip,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum PortType {
    Float32,
    Int8,
    Uint8,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Channels {
    First,
    Last,
}

/// `(x - mean) / deviation`. Each list has one number, or one for each channel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Scaling {
    pub mean: Vec<f32>,
    pub deviation: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum MetadataField {
    Name,
    Description,
    Version,
    Author,
    License,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct EditFile {
    /// As the user gave it, which in the command is a path.
    pub name: String,
    /// The page and the command each fill this in, through `Edit::file_mut`.
    #[serde(skip)]
    pub(crate) data: Option<Data>,
}

impl EditFile {
    pub(super) fn data(&self) -> super::Outcome<&Data> {
        self.data.as_ref().ok_or_else(|| format!("The file {:?} was not handed over.", self.name))
    }
}

impl Edit {
    pub fn file_mut(&mut self) -> Option<&mut EditFile> {
        match self {
            Edit::Replace { file, .. } | Edit::Labels { file, .. } => Some(file),
            _ => None,
        }
    }
}
