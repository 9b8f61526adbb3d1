//! What went wrong, for the program and for the person.

use std::fmt::Display;
use std::sync::Arc;

/// The result of an operation on a board.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a sentence that names the board or library and the values involved.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Arc<str>,
}

/// The sorts of failure that a caller may treat differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The library does not load, or the board does not open.
    Unavailable,
    /// The library has no room for an allocation.
    OutOfMemory,
    /// The library cannot give an alignment.
    Alignment,
    /// The library refuses a buffer location.
    Property,
    /// The board or its library cannot do this at all.
    Unsupported,
    /// An image could not be loaded.
    Programming,
    /// Data did not reach its destination.
    Transfer,
    /// The board misbehaved, or a launch failed.
    Fault,
    /// The request makes no sense for this board.
    Invalid,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string().into() }
    }

    /// The sort of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}
