//! Source excerpts for messages about rewritten text. clang's own would show the rewrite.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Puts the line that the user wrote under each message that starts with `file:line: `.
/// Notes about macros go: the user's were expanded before, so these are the dialect's own.
pub fn add(diagnostics: &str, files: &[(PathBuf, &[u8])], directory: &Path) -> String {
    let mut contents: HashMap<PathBuf, Option<Vec<u8>>> = HashMap::new();
    let mut excerpt = |message: &str| {
        let (name, number) = message.split_once(": ")?.0.rsplit_once(':')?;
        let number: usize = number.parse().ok()?;
        let content = contents.entry(directory.join(name)).or_insert_with_key(|path| {
            let given =
                files.iter().find(|(given, _)| given == path).map(|(_, text)| text.to_vec());
            given.or_else(|| path.is_file().then(|| std::fs::read(path).ok())?)
        });
        let line = content.as_ref()?.split(|&byte| byte == b'\n').nth(number.checked_sub(1)?)?;
        Some(format!("{number:5} | {}\n", String::from_utf8_lossy(line).trim_end()))
    };
    diagnostics
        .lines()
        .filter(|message| !message.contains("note: expanded from"))
        .map(|message| format!("{message}\n{}", excerpt(message).unwrap_or_default()))
        .collect()
}
