//! Runs the command on files.

use std::fs;
use std::process::{Command, Output};

/// Runs `fabricl` with these arguments and then the name of a file that holds `content`.
pub fn on_file(args: &[&str], content: impl AsRef<[u8]>) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("the file");
    fs::write(&path, content).unwrap();
    Command::new(env!("CARGO_BIN_EXE_fabricl")).args(args).arg(path).output().unwrap()
}

/// What a run that must succeed printed.
pub fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The reason that a run which must exit with 1 gave.
pub fn refusal(output: Output) -> String {
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}
