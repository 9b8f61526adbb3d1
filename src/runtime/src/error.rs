//! The runtime's one error type: a code for the program and a sentence for the person.

use std::any::Any;
use std::fmt;

use opencl_sys::{CL_OUT_OF_RESOURCES, cl_int};

/// The result of anything that can fail with an OpenCL error code.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An OpenCL error code, and a sentence that names the offending values.
///
/// It is one pointer wide, so that results stay in registers on the paths that do not fail.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<(cl_int, String)>);

impl Error {
    /// An error with this code, which must be negative. See also [`error!`](crate::error!).
    #[cold]
    pub fn new(code: cl_int, message: impl Into<String>) -> Self {
        Self(Box::new((code, message.into())))
    }

    /// What a caught panic becomes.
    #[cold]
    pub fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload
            .downcast_ref::<&str>()
            .copied()
            .or_else(|| payload.downcast_ref::<String>().map(|s| &**s));
        Self::new(
            CL_OUT_OF_RESOURCES,
            format!("internal error in fabricl: {}", text.unwrap_or("no reason given")),
        )
    }

    /// The specification's code.
    pub fn code(&self) -> cl_int {
        self.0.0
    }

    /// The sentence.
    pub fn message(&self) -> &str {
        &self.0.1
    }

    /// The same sentence under another code.
    #[must_use]
    pub fn with_code(mut self, code: cl_int) -> Self {
        self.0.0 = code;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

impl From<fabricl_hal::Error> for Error {
    fn from(error: fabricl_hal::Error) -> Self {
        Self::new(CL_OUT_OF_RESOURCES, error.to_string())
    }
}

/// Makes an [`Error`] from a code and `format!` arguments.
#[macro_export]
macro_rules! error {
    ($code:expr, $($message:tt)+) => {
        $crate::Error::new($code, ::std::format!($($message)+))
    };
}

/// Returns an [`Error`] made from a code and `format!` arguments.
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => {
        return ::std::result::Result::Err($crate::error!($($error)+))
    };
}

/// Returns an [`Error`] unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            $crate::bail!($($error)+);
        }
    };
}
