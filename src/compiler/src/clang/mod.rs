//! OpenCL C to bitcode, with stock clang.
//!
//! A source that includes nothing and has no word of Intel's dialect takes one run of clang. Any
//! other is preprocessed first, which shows the files that it reads and lets [`crate::dialect`]
//! put standard constructs in place of Intel's.

mod arguments;
mod includes;
mod process;

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fabricl_format::build::SourceFile;
use fabricl_format::options::{Macro, Options};
use serde_json::json;

use self::process::{MemoryFile, Output, Waiting};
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

/// The front end. It keeps a clang ready when another run is likely.
#[derive(Default)]
pub struct Clang {
    spare: Option<Waiting>,
    /// Whether it has compiled before. A program that builds twice tends to go on.
    used: bool,
}

impl Clang {
    /// Compiles a unit to unoptimised bitcode for `spir64`.
    pub fn compile(&mut self, unit: &Unit, log: &mut Log) -> Result<Vec<u8>> {
        let Unit { options, directory, .. } = *unit;
        let (main, earlier) =
            unit.sources.split_last().ok_or_else(|| Error::new("there is no source"))?;
        let keep_spare = std::mem::replace(&mut self.used, true);
        let definitions = options
            .macros
            .iter()
            .map(|(Macro::Define(text) | Macro::Undefine(text))| text.as_bytes());
        let files = unit.sources.iter().chain(unit.headers).map(|file| &file.text[..]);
        let texts: Vec<_> = files.chain(definitions).collect();
        if texts.iter().copied().any(includes::is_volatile) {
            log.forbid_caching();
        }

        let mut overlay = Overlay::default();
        for source in unit.sources {
            overlay.add(directory.join(&source.name), &source.text)?;
        }
        for header in unit.headers {
            overlay.add(Path::new(HEADER_FOLDER).join(&header.name), &header.text)?;
        }
        let mut reading = arguments::preprocessor(options, unit.board)?;
        reading.extend(earlier.iter().map(|source| format!("-include{}", source.name)));

        let mut rewritten = None;
        let includes_files = |text: &&[u8]| text.windows(7).any(|window| window == b"include");
        if texts.iter().any(includes_files) || dialect::may_appear_in(&texts) {
            overlay.add(
                Path::new(SDK_FOLDER).join("ihc_apint.h"),
                dialect::apint_header().as_bytes(),
            )?;
            let start = SystemTime::now();
            let arguments = [reading.clone(), arguments::text_output()].concat();
            let Output { product, diagnostics } =
                self.run(unit, main, &overlay, arguments, true)?;
            rewritten = product.as_deref().and_then(dialect::rewrite);
            if rewritten.is_some() || product.is_none() {
                log.append(&diagnostics);
            }
            let text = product.ok_or_else(|| Error::new("the source does not compile"))?;
            includes::record(&text, directory, &options.include_paths, start, log);
        }
        if let Some(text) = rewritten {
            overlay = Overlay::default();
            overlay.add(directory.join(&main.name), &text)?;
            reading.clear();
        }

        let arguments = [reading, arguments::bitcode_output(options)].concat();
        let output = self.run(unit, main, &overlay, arguments, keep_spare)?;
        log.append(&output.diagnostics);
        if options.standard.is_none()
            && output.diagnostics.contains("must reside in constant address space")
        {
            log.note("variables at program scope need the option -cl-std=CL3.0");
        }
        output.product.ok_or_else(|| Error::new("the source does not compile"))
    }

    fn run(
        &mut self,
        unit: &Unit,
        main: &SourceFile,
        overlay: &Overlay,
        particular: Vec<String>,
        keep_spare: bool,
    ) -> Result<Output> {
        let spare = self.spare.take().and_then(|mut clang| clang.is_alive().then_some(clang));
        let clang = spare.map_or_else(Waiting::start, Ok)?;
        if keep_spare {
            self.spare = Waiting::start().ok();
        }
        let description = overlay.describe()?;
        let directory = unit.directory.to_string_lossy();
        let mut arguments = arguments::language(unit.options);
        arguments.extend(particular);
        arguments.extend([
            format!("-ivfsoverlay{}", description.path()),
            format!("-working-directory={directory}"),
            format!("-fdebug-compilation-dir={directory}"),
            "-main-file-name".to_owned(),
            as_operand(&main.name),
            as_operand(&main.name),
        ]);
        clang.run(&arguments)
    }
}

/// A file name in a form that clang cannot take for an option or a response file.
fn as_operand(name: &str) -> String {
    if name.starts_with(['-', '@']) { format!("./{name}") } else { name.to_owned() }
}

/// Texts that clang sees as files.
#[derive(Default)]
struct Overlay(Vec<(PathBuf, MemoryFile)>);

impl Overlay {
    /// Adds a file, unless the path is taken: of two embedded headers, the first counts.
    fn add(&mut self, path: PathBuf, text: &[u8]) -> Result<()> {
        if self.0.iter().all(|(taken, _)| *taken != path) {
            self.0.push((path, MemoryFile::new(text).map_err(cannot_hold)?));
        }
        Ok(())
    }

    /// The description that `-ivfsoverlay` reads.
    fn describe(&self) -> Result<MemoryFile> {
        let entry = |(path, file): &(PathBuf, MemoryFile)| json!({ "type": "file", "name": path.to_string_lossy(), "external-contents": file.path() });
        let roots: Vec<_> = self.0.iter().map(entry).collect();
        let description = json!({ "version": 0, "use-external-names": false, "roots": roots });
        MemoryFile::new(description.to_string().as_bytes()).map_err(cannot_hold)
    }
}

fn cannot_hold(error: io::Error) -> Error {
    Error::internal(format!("cannot keep the source in a memory file: {error}"))
}
