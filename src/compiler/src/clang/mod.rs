//! OpenCL C to bitcode, with stock clang.
//!
//! A source that includes nothing and has no word of Intel's dialect takes one run of clang. Any
//! other is preprocessed first, which shows the files that it reads and lets [`crate::dialect`]
//! put standard constructs in place of Intel's.

mod arguments;
mod bridge;
mod excerpts;
mod includes;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fabricl_format::build::SourceFile;
use fabricl_format::options::{Macro, Options};

use self::bridge::Output;
use crate::dialect;
use crate::error::{Error, Result};
use crate::log::Log;

/// The folder in which a request's embedded headers seem to be.
const HEADER_FOLDER: &str = "/<headers>";

/// The folder in which the headers of Intel's SDK seem to be.
const SDK_FOLDER: &str = "/<fabricl>";

/// What to compile.
pub struct Unit<'a> {
    /// The files, in order.
    pub sources: &'a [SourceFile],
    /// The embedded headers.
    pub headers: &'a [SourceFile],
    /// The build options.
    pub options: &'a Options,
    /// The folder from which relative paths start.
    pub directory: &'a Path,
    /// The board's name.
    pub board: &'a str,
}

/// Compiles a unit to unoptimised bitcode for `spir64`.
pub fn compile(unit: &Unit, log: &mut Log) -> Result<Vec<u8>> {
    let Unit { sources, headers, options, directory, board } = *unit;
    let (main, earlier) = sources.split_last().ok_or_else(|| Error::new("there is no source"))?;
    let sources = sources.iter().map(|file| (directory.join(&file.name), &file.text[..]));
    let headers =
        headers.iter().map(|file| (Path::new(HEADER_FOLDER).join(&file.name), &file.text[..]));
    let mut files: Vec<_> = sources.chain(headers).collect();
    let definitions =
        options.macros.iter().map(|(Macro::Define(text) | Macro::Undefine(text))| text.as_bytes());
    let texts: Vec<_> = files.iter().map(|&(_, text)| text).chain(definitions).collect();
    if texts.iter().copied().any(includes::is_volatile) {
        log.forbid_caching();
    }
    let run = |particular: &[Vec<String>], files: &[(PathBuf, &[u8])]| {
        let arguments = [
            arguments::language(options),
            particular.concat(),
            arguments::input(&main.name, directory),
        ];
        bridge::run(arguments.concat(), files, directory)
    };
    let failed = || Error::new("the source does not compile");

    let mut reading = arguments::preprocessor(options, board);
    reading.extend(earlier.iter().map(|source| format!("-include{}", source.name)));
    let plain = [reading.clone(), arguments::bitcode_output(options)];
    let includes_files = |text: &&[u8]| text.windows(7).any(|window| window == b"include");
    // A failure here may yet be something that Intel's compiler allows.
    if !texts.iter().any(includes_files)
        && !dialect::may_appear_in(&texts)
        && let Output { product: Some(bitcode), diagnostics } = run(&plain, &files)?
    {
        log.append(&diagnostics);
        return Ok(bitcode);
    }

    let apint_header = dialect::apint_header();
    files.push((Path::new(SDK_FOLDER).join("ihc_apint.h"), apint_header.as_bytes()));
    let start = SystemTime::now();
    let preprocessed = run(&[reading, arguments::text_output()], &files)?;
    let Some(text) = preprocessed.product else {
        log.append(&preprocessed.diagnostics);
        return Err(failed());
    };
    includes::record(&text, directory, &options.include_paths, start, log);
    let Output { product, diagnostics } = match dialect::rewrite(&text) {
        None => run(&plain, &files)?,
        Some(text) => {
            log.append(&preprocessed.diagnostics);
            let arguments = [arguments::rewritten_input(), arguments::bitcode_output(options)];
            let output = run(&arguments, &[(directory.join(&main.name), &text)])?;
            Output { diagnostics: excerpts::add(&output.diagnostics, &files, directory), ..output }
        }
    };
    log.append(&diagnostics);
    if options.standard.is_none() && diagnostics.contains("must reside in constant address space") {
        log.note("variables at program scope need the option -cl-std=CL3.0");
    }
    product.ok_or_else(failed)
}
