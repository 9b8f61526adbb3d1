//! Running clang.
//!
//! Loading its libraries takes clang longer than compiling a small kernel does. So it is started
//! before its work is known, and waits for its arguments on its standard input. Texts reach it as
//! memory files, so nothing is left on disk however a build ends.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::fs::{MemfdFlags, memfd_create};

use crate::error::{Error, Result};

/// Where clang is looked for, in order.
const PROGRAMS: [&str; 2] = ["/usr/lib/llvm-19/bin/clang", "clang-19"];

/// A text that other processes can open for as long as this value lives.
pub struct MemoryFile(File);

impl MemoryFile {
    /// A file with this content.
    pub fn new(content: &[u8]) -> io::Result<Self> {
        let mut file = File::from(memfd_create("fabricl-cc", MemfdFlags::CLOEXEC)?);
        file.write_all(content)?;
        Ok(Self(file))
    }

    /// The path by which to open it.
    pub fn path(&self) -> String {
        format!("/proc/{}/fd/{}", std::process::id(), self.0.as_raw_fd())
    }
}

/// What one run of clang gave.
pub struct Output {
    /// Its product, unless it found errors.
    pub product: Option<Vec<u8>>,
    /// Its warnings and errors.
    pub diagnostics: String,
}

/// A clang that waits for its arguments.
pub struct Waiting {
    child: Child,
    diagnostics: MemoryFile,
}

impl Waiting {
    /// Starts clang, without waiting for it to load.
    pub fn start() -> Result<Self> {
        let start = || {
            let diagnostics = MemoryFile::new(b"")?;
            let child = Command::new(program()?)
                .args(["-cc1", "@/dev/stdin"])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(diagnostics.0.try_clone()?)
                .spawn()?;
            io::Result::Ok(Self { child, diagnostics })
        };
        start().map_err(|error| Error::internal(format!("cannot start clang 19: {error}")))
    }

    /// Whether it is still there to be used.
    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Gives it its arguments and waits for the result.
    pub fn run(mut self, arguments: &[String]) -> Result<Output> {
        let mut converse = || {
            let mut input = self.child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
            // If clang has died, its status and last words say more than this error would.
            let _ = input.write_all(response_file(arguments).as_bytes());
            drop(input);
            let (mut product, mut diagnostics) = (Vec::new(), Vec::new());
            self.child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?.read_to_end(&mut product)?;
            let status = self.child.wait()?;
            self.diagnostics.0.rewind()?;
            self.diagnostics.0.read_to_end(&mut diagnostics)?;
            io::Result::Ok((status, product, String::from_utf8_lossy(&diagnostics).into_owned()))
        };
        let (status, product, diagnostics) =
            converse().map_err(|error| Error::internal(format!("cannot run clang: {error}")))?;
        match status.code() {
            Some(0) => Ok(Output { product: Some(product), diagnostics }),
            Some(1) => Ok(Output { product: None, diagnostics }),
            _ => Err(Error::internal(format!("clang failed ({status})\n{diagnostics}"))),
        }
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        // Both fail only if it has already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Quotes arguments as LLVM's reader of `@file` expects.
fn response_file(arguments: &[String]) -> String {
    let quote =
        |word: &String| format!("\"{}\"\n", word.replace('\\', "\\\\").replace('"', "\\\""));
    arguments.iter().map(quote).collect()
}

/// The real path of clang 19.
fn program() -> io::Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders: Vec<_> = std::iter::once("/".into()).chain(std::env::split_paths(&path)).collect();
    let mut candidates =
        PROGRAMS.iter().flat_map(|name| folders.iter().map(move |at| at.join(name)));
    let missing = || io::Error::other("it is not installed (Debian's package is clang-19)");
    candidates.find_map(|candidate| candidate.canonicalize().ok()).ok_or_else(missing)
}

/// The folder of clang's own headers.
pub fn header_folder() -> Result<PathBuf> {
    let program =
        program().map_err(|error| Error::internal(format!("cannot find clang 19: {error}")))?;
    Ok(program.ancestors().nth(2).unwrap_or(Path::new("/")).join("lib/clang/19/include"))
}
