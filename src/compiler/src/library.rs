//! Libraries of Intel's SDK. Their hardware cannot be simulated, so a function that is written in
//! Verilog or VHDL runs as the C model that its manifest names.

use std::path::{Path, PathBuf};

use fabricl_format::build::{DecodeError, Object, SourceFile};
use fabricl_format::options::Options;

use crate::error::{Error, Result};
use crate::log::Log;

/// What a file named by `-l` holds.
pub enum Library {
    /// Compiled code.
    Object(Object),
    /// The C models of an RTL manifest.
    Models(Vec<SourceFile>),
}

/// Finds and reads the library that `-l name` means.
pub fn find(name: &str, options: &Options, directory: &Path, log: &mut Log) -> Result<Library> {
    let folders = options.library_paths.iter().map(String::as_str).chain([""]);
    let files = [name.to_owned(), format!("{name}.aoclib")];
    for path in
        folders.flat_map(|folder| files.iter().map(move |file| directory.join(folder).join(file)))
    {
        let content = std::fs::read(&path).ok();
        log.depend_on(path.clone(), content.as_deref());
        let Some(content) = content else { continue };
        if let Some(models) = models(&path, &content, log)? {
            return Ok(Library::Models(models));
        }
        return Object::decode(&content).map(Library::Object).map_err(|error| match error {
            DecodeError::Foreign { .. } => Error::new(format!(
                "the library '{name}' was made by another compiler and cannot be simulated; \
                 build it again from its sources or C models"
            )),
            other => Error::new(format!("cannot use the library '{name}': {other}")),
        });
    }
    Err(Error::new(format!("the library '{name}' is in none of the -L folders")))
}

/// The C models of the manifest at `path`, or `None` if `content` is no RTL manifest.
pub fn models(path: &Path, content: &[u8], log: &mut Log) -> Result<Option<Vec<SourceFile>>> {
    let text = String::from_utf8_lossy(content);
    let text = text.trim_start_matches('\u{feff}').trim_start();
    if !text.starts_with('<') || !text.contains("<RTL_SPEC") {
        return Ok(None);
    }
    let shown = path.display();
    let manifest = roxmltree::Document::parse(text)
        .map_err(|error| Error::new(format!("cannot read {shown}: {error}")))?;
    let mut files: Vec<PathBuf> = Vec::new();
    for function in manifest.descendants().filter(|node| node.has_tag_name("FUNCTION")) {
        let models = function.children().filter(|node| node.has_tag_name("C_MODEL"));
        let names: Vec<_> = models
            .flat_map(|model| model.children())
            .filter_map(|file| file.attribute("name"))
            .collect();
        if names.is_empty() {
            let name = function.attribute("name").unwrap_or_default();
            return Err(Error::new(format!(
                "the RTL function '{name}' in {shown} has no C model, so it cannot be simulated"
            )));
        }
        files.extend(names.into_iter().map(|name| path.with_file_name(name)));
    }
    files.sort();
    files.dedup();
    let read = |file: PathBuf| {
        let text = std::fs::read(&file).map_err(|error| {
            Error::new(format!("cannot read the C model {}: {error}", file.display()))
        })?;
        log.depend_on(file.clone(), Some(&text));
        Ok(SourceFile::new(file.to_string_lossy(), text))
    };
    files.into_iter().map(read).collect::<Result<_>>().map(Some)
}
