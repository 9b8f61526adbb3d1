//! `aoc`: the questions that it answers, besides compiling.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, Command};

use crate::{compile, input, output};

/// What `aoc -help` and the manual page say. Its options have one dash, so clap does not read them.
pub fn aoc_manual() -> Command {
    let questions = "\
Questions:
  -list-boards            Name the board that images are built for, and its memories
  -version                Print the version";
    Command::new("aoc")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Compile kernels for fabricl's simulated board, with the options of Intel's offline compiler")
        .arg(Arg::new("FILE|OPTION").required(true).num_args(1..).help("Sources, objects and options, in any order"))
        .after_help(format!("{}\n\n{questions}", compile::OPTIONS_HELP))
}

pub fn aoc(words: Vec<OsString>) -> Result<ExitCode> {
    let asks = |names: &[&str]| {
        let mut options = words.iter().filter_map(|word| word.to_str()?.strip_prefix('-'));
        options.any(|option| names.contains(&option.trim_start_matches('-')))
    };
    if asks(&["version", "V"]) {
        output::print(format!("fabricl offline compiler\n{}\n", super::version_line()))?;
    } else if asks(&["help", "h"]) {
        aoc_manual().print_help()?;
    } else if asks(&["list-boards"]) {
        let board = input::simulated_board()?;
        let memories: Vec<_> = board.memories.iter().map(|memory| memory.name.as_str()).collect();
        output::print(format!(
            "Board list:\n  {} (default)\n     Memories: {}\n",
            board.name,
            memories.join(", ")
        ))?;
    } else {
        compile::run(words)?;
    }
    Ok(ExitCode::SUCCESS)
}
