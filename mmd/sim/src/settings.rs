//! The environment variables that change how kernels run.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use fabricl_format::abi::DepthModel;
use serde::{Deserialize, Serialize};

use crate::{Result, bail};

/// The settings of one open board. They are read when it is opened.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    /// `FABRICL_CHECK`: check every access and barrier, and poison fresh memory.
    pub check: bool,
    /// `FABRICL_SEED`: run work-groups in an order that this number decides.
    pub seed: Option<u64>,
    /// `FABRICL_DEADLOCK_LIMIT`: fail the launches of a board that is blocked for this long.
    pub deadlock_limit: Option<Duration>,
    /// `FABRICL_TIME_LIMIT`: fail the launches of a board once one has run for this long.
    pub time_limit: Option<Duration>,
    /// `FABRICL_SIM_THREADS`: how many threads share a launch's work-groups.
    pub threads: Option<usize>,
    /// `FABRICL_SIM_DEBUG`: wait for a debugger before the first kernel runs.
    pub debug: bool,
    /// `CL_CONFIG_CHANNEL_DEPTH_EMULATION_MODE`: replaces the image's own model.
    pub depth_model: Option<DepthModel>,
}

impl Settings {
    /// Reads the environment. A value that makes no sense is an error.
    pub fn from_env() -> Result<Self> {
        let seconds = |text: &str| {
            Duration::try_from_secs_f64(text.parse().ok()?).ok().filter(|time| !time.is_zero())
        };
        let threads = |text: &str| text.parse().ok().filter(|count| (1..=1024).contains(count));
        Ok(Self {
            check: flag("FABRICL_CHECK"),
            seed: parsed("FABRICL_SEED", "a whole number", |text| text.parse().ok())?,
            deadlock_limit: parsed("FABRICL_DEADLOCK_LIMIT", "seconds above 0", seconds)?,
            time_limit: parsed("FABRICL_TIME_LIMIT", "seconds above 0", seconds)?,
            threads: parsed("FABRICL_SIM_THREADS", "1 to 1024", threads)?,
            debug: flag("FABRICL_SIM_DEBUG"),
            depth_model: parsed(
                "CL_CONFIG_CHANNEL_DEPTH_EMULATION_MODE",
                "default, strict or ignore-depth",
                DepthModel::named,
            )?,
        })
    }
}

/// Whether a variable is set to anything but `0`.
pub(crate) fn flag(name: &str) -> bool {
    text(name).is_some_and(|text| text != "0")
}

/// The path in a variable, unless it is unset or empty.
pub(crate) fn path(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// The value of a variable, unless it is unset or empty.
pub(crate) fn parsed<T>(
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>> {
    let Some(text) = text(name) else { return Ok(None) };
    match parse(&text) {
        None => bail!("{name} is {text:?}, expected {expected}"),
        value => Ok(value),
    }
}

fn text(name: &str) -> Option<String> {
    let text = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!text.is_empty()).then_some(text)
}
