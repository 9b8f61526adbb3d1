//! The program library of compiler modes 1 and 2, laid out as Intel's runtime has it.

use std::fs;
use std::path::{Path, PathBuf};

use fabricl_format::aocx::{Container, section};
use fabricl_format::options;
use opencl_sys::CL_BUILD_PROGRAM_FAILURE;

use super::cache::write_whole;
use crate::{Result, ensure, error};

const SOURCE: &str = "kernels.cl";
const IMAGE: &str = "kernels.aocx";
const SCRIPT: &str = "build.cmd";

/// The library's folder for one source, with one set of options, for one board.
pub(super) struct Shelf<'a> {
    folder: PathBuf,
    hash: String,
    board: String,
    options: &'a str,
    source: &'a [u8],
}

impl<'a> Shelf<'a> {
    pub fn new(root: &Path, board: &str, options: &'a str, source: &'a [u8]) -> Self {
        let mut hasher = sha1_smol::Sha1::new();
        [board.as_bytes(), options.as_bytes(), source, &[0]]
            .into_iter()
            .for_each(|part| hasher.update(part));
        let hash = hasher.digest().to_string();
        let folder = root.join(&hash[..2]).join(&hash[2..4]).join(&hash[4..]);
        Self { folder, hash, board: board.to_owned(), options, source }
    }

    /// Stores the source, and a script with which the user can compile it. We never run that.
    pub fn store_source(&self, compile_command: Option<&str>) -> Result<()> {
        self.write(SOURCE, self.source)?;
        let mut words = vec![
            format!("-board={}", self.board),
            SOURCE.to_owned(),
            "-o".to_owned(),
            IMAGE.to_owned(),
        ];
        words.extend(options::split(self.options).unwrap_or_default());
        let words = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        self.write(SCRIPT, format!("{} {words}\n", compile_command.unwrap_or("aoc")).as_bytes())
    }

    pub fn store_image(&self, image: &[u8]) -> Result<()> {
        self.write(IMAGE, image)
    }

    /// The finished image. Where it says what it was built from, that must be this source.
    pub fn image(&self) -> Result<Vec<u8>> {
        let path = self.folder.join(IMAGE);
        let image = fs::read(&path).map_err(|reason| {
            error!(
                CL_BUILD_PROGRAM_FAILURE,
                "compiler mode 2 needs the image {}, which mode 1 prepares: {reason}",
                path.display()
            )
        })?;
        if let Some(found) =
            Container::parse(&image).ok().and_then(|container| container.text(section::HASH))
        {
            let (path, expected) = (path.display(), &self.hash);
            ensure!(
                found == *expected,
                CL_BUILD_PROGRAM_FAILURE,
                "{path} has the source hash {found}, expected {expected}"
            );
        }
        Ok(image)
    }

    fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let path = self.folder.join(name);
        fs::create_dir_all(&self.folder).and_then(|()| write_whole(&path, content, 0o666)).map_err(
            |reason| {
                error!(CL_BUILD_PROGRAM_FAILURE, "{} cannot be written: {reason}", path.display())
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_is_named_after_the_sha1_of_all_parts() {
        let shelf = Shelf::new(Path::new("root"), "a10gx", "-DN=1", b"kernel void k() {}");
        assert_eq!(shelf.folder, Path::new("root/97/b2/d2ea0caf80afbca6f106e5900e08bb326241"));
    }
}
