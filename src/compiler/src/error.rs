//! Why a job failed.

use fabricl_format::build::Failure;

/// A failure, with the sentence that ends the build log.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Who is to blame.
    pub failure: Failure,
    message: String,
}

/// The result of any step of a job.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The program is wrong, or uses what the board lacks.
    pub fn new(message: impl ToString) -> Self {
        Self { failure: Failure::Program, message: message.to_string() }
    }

    /// The options are wrong.
    pub fn options(message: impl ToString) -> Self {
        Self { failure: Failure::Options, message: message.to_string() }
    }

    /// The compiler could not do its work, through no fault of the program.
    pub fn internal(message: impl ToString) -> Self {
        Self { failure: Failure::Compiler, message: message.to_string() }
    }
}

impl From<inkwell::builder::BuilderError> for Error {
    fn from(error: inkwell::builder::BuilderError) -> Self {
        Self::internal(format!("cannot build an instruction: {error}"))
    }
}
