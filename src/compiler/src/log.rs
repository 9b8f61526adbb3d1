//! The build log, and what else a job reports beside its result.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;

use fabricl_format::build::{FileRead, Reply};

use crate::error::Result;

/// All that goes into a reply, apart from the result.
#[derive(Default)]
pub struct Log {
    text: String,
    files: BTreeMap<PathBuf, Option<[u8; 32]>>,
    uncacheable: bool,
    /// Whether our own warnings are left out, as `-w` asks.
    pub quiet: bool,
}

impl Log {
    /// Adds a tool's output as it is.
    pub fn append(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Adds a line about something that may be a mistake.
    pub fn warn(&mut self, message: impl Display) {
        if !self.quiet {
            self.append(&format!("warning: {message}\n"));
        }
    }

    /// Adds a line of information.
    pub fn note(&mut self, message: impl Display) {
        self.append(&format!("note: {message}\n"));
    }

    /// Records that the result depends on a file having this content, or on its absence.
    pub fn depend_on(&mut self, path: PathBuf, content: Option<&[u8]>) {
        self.files.insert(path, content.map(|content| blake3::hash(content).into()));
    }

    /// Records that the result depends on more than the request and the files.
    pub fn forbid_caching(&mut self) {
        self.uncacheable = true;
    }

    /// Ends the log with the error, if there is one, and makes the reply.
    pub fn reply(mut self, result: Result<Vec<u8>>) -> Reply {
        if let Err(error) = &result {
            self.append(&format!("error: {error}\n"));
        }
        let files =
            self.files.into_iter().map(|(path, digest)| FileRead { path: path.into(), digest });
        Reply {
            log: self.text,
            cacheable: result.is_ok() && !self.uncacheable,
            result: result.map(Into::into).map_err(|error| error.failure),
            files: files.collect(),
        }
    }
}
