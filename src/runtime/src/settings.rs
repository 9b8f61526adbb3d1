//! The environment variables that shape the platform and the scheduler, read once.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use opencl_sys::{
    CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, cl_device_type,
};

/// Existing programs look for the part in brackets.
const PLATFORM_NAME: &str = "fabricl (compatible with Intel(R) FPGA SDK for OpenCL(TM))";

/// The process's settings.
#[derive(Debug)]
pub struct Settings {
    /// `FABRICL_CHECK`: look for the application's mistakes.
    pub check: bool,
    /// `FABRICL_SEED`: shuffle the order of independent commands.
    pub seed: Option<u64>,
    /// `FABRICL_PLATFORM_NAME`, or the default.
    pub platform_name: String,
    /// `FABRICL_DEVICE_TYPE`: what the devices pose as.
    pub device_type: cl_device_type,
    /// `FABRICL_FINDINGS`: the file to which each finding is appended.
    pub findings: Option<PathBuf>,
    /// A sentence for each variable whose value made no sense. While there is one, no context can
    /// be made.
    pub mistakes: Vec<String>,
}

/// The settings, as the environment had them when they were first asked for.
pub fn settings() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings::read(variable));
    &SETTINGS
}

/// A variable's value without the spaces around it. An empty one counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// Whether a variable is set to anything but 0.
pub(crate) fn is_set(name: &str) -> bool {
    variable(name).is_some_and(|value| value != "0")
}

/// One of the Intel SDK's variables, named without its suffix, in today's spelling or the older
/// one.
pub(crate) fn intel_variable(stem: &str) -> Option<String> {
    variable(&format!("{stem}_INTELFPGA")).or_else(|| variable(&format!("{stem}_ALTERA")))
}

impl Settings {
    fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let mut mistakes = Vec::new();
        let mut parse = |name: &str, expected: &str, parser: fn(&str) -> Option<u64>| {
            let text = variable(name)?;
            let value = parser(&text.to_ascii_lowercase());
            if value.is_none() {
                mistakes.push(format!("{name} is \"{text}\", but must be {expected}"));
            }
            value
        };
        let seed = parse("FABRICL_SEED", "a whole number below 2^64", |text| text.parse().ok());
        let device_type =
            parse("FABRICL_DEVICE_TYPE", "accelerator, cpu or gpu", |text| match text {
                "accelerator" => Some(CL_DEVICE_TYPE_ACCELERATOR),
                "cpu" => Some(CL_DEVICE_TYPE_CPU),
                "gpu" => Some(CL_DEVICE_TYPE_GPU),
                _ => None,
            });
        Self {
            check: variable("FABRICL_CHECK").is_some_and(|value| value != "0"),
            seed,
            platform_name: variable("FABRICL_PLATFORM_NAME")
                .unwrap_or_else(|| PLATFORM_NAME.to_owned()),
            device_type: device_type.unwrap_or(CL_DEVICE_TYPE_ACCELERATOR),
            findings: variable("FABRICL_FINDINGS").map(PathBuf::from),
            mistakes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pairs: &[(&str, &str)]) -> Settings {
        Settings::read(|name| {
            pairs.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
        })
    }

    #[test]
    fn values_are_read_in_any_case() {
        let settings =
            read(&[("FABRICL_DEVICE_TYPE", "GPU"), ("FABRICL_SEED", "7"), ("FABRICL_CHECK", "0")]);
        assert_eq!(
            (settings.device_type, settings.seed, settings.check),
            (CL_DEVICE_TYPE_GPU, Some(7), false)
        );
        assert!(settings.mistakes.is_empty());
    }

    #[test]
    fn a_mistake_names_the_variable_and_its_value() {
        let settings = read(&[("FABRICL_DEVICE_TYPE", "fpga")]);
        assert_eq!(settings.device_type, CL_DEVICE_TYPE_ACCELERATOR);
        assert_eq!(
            settings.mistakes,
            ["FABRICL_DEVICE_TYPE is \"fpga\", but must be accelerator, cpu or gpu"]
        );
    }
}
