/// What went wrong, in a sentence for the user.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file is no model, or is damaged.
    Unreadable,
    /// The result cannot be written.
    Unsavable,
    /// A name, a shape or a choice of passes makes no sense.
    WrongCall,
}

impl Error {
    pub(crate) fn unreadable(message: impl ToString) -> Error {
        Error { kind: ErrorKind::Unreadable, message: message.to_string() }
    }

    pub(crate) fn unsavable(message: impl ToString) -> Error {
        Error { kind: ErrorKind::Unsavable, message: message.to_string() }
    }

    pub(crate) fn wrong_call(message: impl ToString) -> Error {
        Error { kind: ErrorKind::WrongCall, message: message.to_string() }
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}
