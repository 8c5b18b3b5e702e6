//! The flags of `fuselens edit`, and how their values are read.

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::{Edit, EditFile, Outcome, Scaling};
use crate::feed::Normalization;

pub struct Flag {
    pub name: &'static str,
    /// How its value is written. Empty if it takes none.
    pub form: &'static str,
    #[cfg_attr(target_arch = "wasm32", expect(dead_code))]
    pub help: &'static str,
    /// `None` if the value does not have that form.
    read: fn(&str) -> Option<Edit>,
}

const fn flag(
    name: &'static str,
    form: &'static str,
    help: &'static str,
    read: fn(&str) -> Option<Edit>,
) -> Flag {
    Flag { name, form, help, read }
}

/// A value that may hold `=` itself, such as a path, is split at the first. Any other is split at the last.
pub const FLAGS: [Flag; 17] = [
    flag("rename", "NAME=NEW", "Rename an input or output, in the signatures too", |text| {
        first(text).map(|(port, to)| Edit::Rename { port, to })
    }),
    flag("order-inputs", "LIST", "Put the inputs in this order, as names joined by commas", |text| {
        Some(Edit::OrderInputs { ports: list(text) })
    }),
    flag("order-outputs", "LIST", "Put the outputs in this order", |text| {
        Some(Edit::OrderOutputs { ports: list(text) })
    }),
    flag(
        "remove-input",
        "NAME[=VALUES]",
        "Remove an input. One that is still read needs fixed values",
        |text| {
            let (port, values) =
                last(text).map_or((text.into(), None), |(port, values)| (port, Some(values)));
            Some(Edit::RemoveInput { port, values })
        },
    ),
    flag("remove-output", "NAME", "Remove an output, and what only it needs", |text| {
        Some(Edit::RemoveOutput { port: text.into() })
    }),
    flag("add-output", "TENSOR", "Make a tensor an extra output", |text| {
        Some(Edit::AddOutput { tensor: text.into() })
    }),
    flag(
        "port-type",
        "NAME=float32|int8|uint8[@SCALE,ZERO_POINT]",
        "Change the type of an input or output",
        |text| {
            let (port, value) = last(text)?;
            let (dtype, numbers) = value.split_once('@').map_or((&*value, None), |(a, b)| (a, Some(b)));
            let pair = |numbers: &str| {
                let (scale, zero_point) = numbers.split_once(',')?;
                Some((scale.trim().parse().ok()?, zero_point.trim().parse().ok()?))
            };
            let quantization = numbers.map_or(Some(None), |numbers| pair(numbers).map(Some))?;
            Some(Edit::PortType { port, dtype: member(dtype)?, quantization })
        },
    ),
    flag("channels", "NAME=first|last", "Make an image input take its channels first or last", |text| {
        last(text).and_then(|(port, at)| Some(Edit::Channels { port, at: member(&at)? }))
    }),
    flag(
        "fold-normalization",
        "NAME=MEAN/DEVIATION",
        "Make the graph normalize an input, as in image=127.5/127.5. For pixels, 0..1, -1..1 and imagenet will do too",
        |text| scaled(text).map(|(port, scaling)| Edit::FoldNormalization { port, scaling }),
    ),
    flag(
        "resize",
        "NAME=SHAPE",
        "Give an input another shape, and rewrite the constants that pin the old one",
        |text| last(text).map(|shape| Edit::Resize { shapes: vec![shape] }),
    ),
    flag("set", "TENSOR=VALUES", "Set a constant's values, as in shape=1,-1,16", |text| {
        last(text).map(|(tensor, values)| Edit::Set { tensor, values })
    }),
    flag("replace", "TENSOR=FILE", "Replace a constant's values by those of a .npy file", |text| {
        with_file(text).map(|(tensor, file)| Edit::Replace { tensor, file })
    }),
    flag("option", "OPERATOR.OPTION=VALUE", "Set an operator's option, as in op3.padding=VALID", |text| {
        let (target, value) = last(text)?;
        let (operator, option) = target.rsplit_once('.')?;
        Some(Edit::Option { operator: operator.into(), option: option.into(), value })
    }),
    flag(
        "metadata",
        "name|description|version|author|license=TEXT",
        "Write a field of the metadata",
        |text| {
            let (field, text) = first(text)?;
            Some(Edit::Metadata { field: member(&field.to_lowercase().replace("licence", "license"))?, text })
        },
    ),
    flag(
        "normalization",
        "NAME=MEAN/DEVIATION",
        "Say in the metadata how a caller must normalize an input",
        |text| scaled(text).map(|(port, scaling)| Edit::Normalization { port, scaling }),
    ),
    flag(
        "labels",
        "NAME=FILE",
        "Attach an output's labels, from a text file with one on each line",
        |text| with_file(text).map(|(port, file)| Edit::Labels { port, file }),
    ),
    flag("strip", "", "Remove the names and debug data that no caller needs", |_| Some(Edit::Strip)),
];

impl Flag {
    pub fn read(&self, text: &str) -> Outcome<Edit> {
        (self.read)(text).ok_or_else(|| format!("expected {}", self.form))
    }
}

impl Edit {
    /// Flags for sizes that follow each other make one edit, until they name an input again.
    pub fn joined(edits: impl Iterator<Item = Edit>) -> Vec<Edit> {
        let mut joined = Vec::new();
        for edit in edits {
            match (joined.last_mut(), edit) {
                (Some(Edit::Resize { shapes }), Edit::Resize { shapes: more })
                    if shapes.iter().chain(&more).map(|shape| &shape.0).all_unique() =>
                {
                    shapes.extend(more)
                }
                (_, edit) => joined.push(edit),
            }
        }
        joined
    }

    /// For tests and fuzzing: a flag's name, a blank and its value. A file that it names gets `content`.
    pub fn from_line(line: &str, content: &[u8]) -> Option<Edit> {
        let (name, value) = line.split_once(' ').unwrap_or((line, ""));
        let mut edit = FLAGS.iter().find(|flag| flag.name == name)?.read(value).ok()?;
        edit.file_mut().into_iter().for_each(|file| file.data = Some(content.to_vec().into()));
        Some(edit)
    }
}

fn first(text: &str) -> Option<(String, String)> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into()))
}

fn last(text: &str) -> Option<(String, String)> {
    text.rsplit_once('=').map(|(name, value)| (name.into(), value.into()))
}

fn list(text: &str) -> Vec<String> {
    text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect()
}

fn with_file(text: &str) -> Option<(String, EditFile)> {
    first(text).map(|(target, name)| (target, EditFile { name, data: None }))
}

fn scaled(text: &str) -> Option<(String, Scaling)> {
    let (port, value) = last(text)?;
    let normalization = Normalization::parse(&value).ok()?;
    let (mean, deviation) = normalization.terms();
    Some((port, Scaling { mean: mean.into(), deviation: deviation.into() }))
}

/// An enum's member by its name, in any case.
fn member<Member: DeserializeOwned>(name: &str) -> Option<Member> {
    Member::deserialize(StrDeserializer::<Error>::new(&name.trim().to_lowercase())).ok()
}
