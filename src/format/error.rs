//! Why a file cannot be read, or a model cannot be written.

use std::collections::BTreeSet;
use std::{fmt, io};

use crate::schema::Format;

/// A cause, and the path of the field at fault. Boxed, since every read of a number returns a `Result`.
#[derive(Debug)]
pub struct ReadError(Box<Located>);

#[derive(Debug)]
struct Located {
    cause: Cause,
    path: String,
}

#[derive(Debug)]
pub enum Cause {
    Empty,
    NotAModel,
    /// What the file is instead, as the rest of a sentence that begins "The file is".
    Foreign(&'static str),
    /// The limit, and what it counts.
    PastLimit(usize, &'static str),
    /// A table or vector reaches this many bytes past the end of the file.
    CutShort(u64),
    Damaged(&'static str),
    OutOfRange {
        kind: &'static str,
        index: i64,
        count: usize,
    },
    /// Decoding would take more than this many bytes of memory.
    TooLarge(u64),
    /// What is wrong with a container, as the rest of a sentence that begins "The file".
    Container(&'static str),
    UnpacksTooLarge,
    StrayInArray {
        line: u64,
    },
    Io(io::Error),
}

impl ReadError {
    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }

    pub(super) fn with_cause(mut self, cause: Cause) -> ReadError {
        self.0.cause = cause;
        self
    }

    /// Adds an outer step to the path of the faulty field, such as `subgraphs[0].tensors[3].name`.
    #[cold]
    pub(super) fn within(mut self, step: impl fmt::Display) -> ReadError {
        let path = &mut self.0.path;
        let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
        *path = format!("{step}{dot}{path}");
        self
    }

    pub(super) fn in_item(self, list: &str, index: usize) -> ReadError {
        self.within(format_args!("{list}[{index}]"))
    }
}

impl From<Cause> for ReadError {
    #[cold]
    fn from(cause: Cause) -> ReadError {
        ReadError(Box::new(Located { cause, path: String::new() }))
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> ReadError {
        Cause::Io(error).into()
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = if self.0.path.is_empty() { "the model's main table" } else { &self.0.path };
        match self.cause() {
            Cause::Empty => write!(f, "The file is empty."),
            Cause::NotAModel => {
                write!(f, "The file is not a TFLite or Circle model: bytes 4 to 7 are neither TFL3 nor CIR0.")
            }
            Cause::Foreign(kind) => write!(f, "The file is {kind}."),
            Cause::PastLimit(most, what) => {
                write!(f, "The model has more than {most} {what}, which is the limit.")
            }
            Cause::CutShort(bytes) => {
                let unit = if *bytes == 1 { "byte" } else { "bytes" };
                write!(
                    f,
                    "The file is cut short by at least {bytes} {unit}, or damaged: {place} reaches past its end."
                )
            }
            Cause::Damaged(fault) => write!(f, "The file is damaged: {place} {fault}."),
            Cause::OutOfRange { kind, index, count } => write!(
                f,
                "The file is damaged: {place} refers to {kind} {index}, which is out of range (there are {count})."
            ),
            Cause::TooLarge(limit) => write!(
                f,
                "The file is damaged, or too large: holding its tables would pass their limit of {} MB, at {place}.",
                limit >> 20
            ),
            Cause::Container(fault) => write!(f, "The file {fault}."),
            Cause::UnpacksTooLarge => {
                write!(f, "The file unpacks to more than the limit of 1 GB. Unpack it first.")
            }
            Cause::StrayInArray { line } => write!(
                f,
                "The C array cannot be read: line {line} holds something other than bytes with commas between them."
            ),
            // Our own errors are sentences.
            Cause::Io(error) if error.to_string().ends_with('.') => write!(f, "{error}"),
            Cause::Io(error) => write!(f, "The file could not be read: {error}."),
        }
    }
}

impl std::error::Error for ReadError {}

/// `index` as a position in a list of `count` things of a `kind`.
pub(super) fn in_range(kind: &'static str, index: i64, count: usize) -> Result<usize, ReadError> {
    let position = usize::try_from(index).ok().filter(|&position| position < count);
    position.ok_or_else(|| Cause::OutOfRange { kind, index, count }.into())
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("Saving would lose what is newer than this version of Fuselens: {}.", list(.0))]
    Unknown(BTreeSet<String>),
    #[error("{} cannot hold {}.", .0, list(.1))]
    TargetLacks(Format, BTreeSet<String>),
    #[error("The model cannot be saved: {0}.")]
    Refused(String),
}

impl From<io::Error> for WriteError {
    fn from(error: io::Error) -> WriteError {
        WriteError::Read(error.into())
    }
}

fn list(items: &BTreeSet<String>) -> String {
    const MAX_SHOWN: usize = 8;
    let shown: Vec<&str> = items.iter().take(MAX_SHOWN).map(String::as_str).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
