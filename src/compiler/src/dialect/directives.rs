//! The directives in preprocessed text, made fit for a second run of clang.
//!
//! The text shows every `#define` and `#include`, which must not take effect twice. But the
//! preprocessor leaves macros in `#pragma unroll N` alone, so the definitions that such lines need
//! stay, under other names.

use std::collections::{HashMap, HashSet};

use super::tokens::{Token, in_word};

/// Intel's extensions, of whose pragmas clang would warn.
const EXTENSIONS: [&str; 5] = [
    "cl_intel_channels",
    "cl_altera_channels",
    "cl_intel_arbitrary_precision_integers",
    "cl_altera_arbitrary_precision_integers",
    "cl_intel_fpga_host_pipe",
];

/// Intel's pragmas, which only steer synthesis.
const HINTS: [&str; 13] = [
    "disable_loop_pipelining",
    "ii",
    "II",
    "ivdep",
    "loop_coalesce",
    "loop_fuse",
    "max_concurrency",
    "max_interleaving",
    "max_reinvocation_delay",
    "min_ii_at_target_fmax",
    "nofusion",
    "reassoc",
    "speculated_iterations",
];

/// Whether a word can only come from one of Intel's pragmas.
pub fn is_telltale(word: &str) -> bool {
    EXTENSIONS.contains(&word) || word == "reassoc"
}

/// The runs of a line that are words, and those between them.
fn runs(line: &str) -> impl Iterator<Item = &str> {
    let chunks = line.as_bytes().chunk_by(|a, b| in_word(*a) == in_word(*b));
    chunks.map(|chunk| str::from_utf8(chunk).unwrap_or_default())
}

fn words(line: &str) -> Vec<&str> {
    runs(line).filter(|run| run.bytes().all(in_word)).collect()
}

/// Whether a pragma's words may be macros that clang expands when it parses the pragma.
fn expands(words: &[&str]) -> bool {
    matches!(words, ["pragma", "unroll", ..] | ["pragma", "clang", "loop", ..])
}

/// Rewrites the directives before each token. Returns whether any was Intel's.
pub fn rewrite(tokens: &mut [Token]) -> bool {
    let has_directive = |token: &&mut Token| token.gap.contains(&b'#');
    let mut tokens: Vec<_> = tokens.iter_mut().filter(has_directive).collect();
    let gaps: Vec<_> =
        tokens.iter().map(|token| String::from_utf8_lossy(&token.gap).into_owned()).collect();
    let kept = macros_in_pragmas(gaps.iter().flat_map(|gap| gap.lines()));
    let rename = |line: &str| -> String {
        let renamed =
            |run| if kept.contains(run) { format!("__fabricl_{run}") } else { String::from(run) };
        runs(line).map(renamed).collect()
    };

    let mut found = false;
    for (token, gap) in tokens.iter_mut().zip(&gaps) {
        let is_loop = matches!(token.text, "for" | "while" | "do");
        let lines = gap.split('\n').map(|line| match &words(line)[..] {
            // clang looks at these to tell which built-in functions there are.
            ["define" | "undef", name, ..] if name.starts_with("__opencl_c_") => line.to_owned(),
            ["define" | "undef", name, ..] if kept.contains(name) => rename(line),
            ["define" | "undef" | "include" | "include_next" | "import", ..] => String::new(),
            words if expands(words) && is_loop => rename(line),
            // Intel's compiler lets such a pragma stand before any statement.
            words if expands(words) => {
                found = true;
                String::new()
            }
            ["pragma", "OPENCL", "EXTENSION", name, ..]
            | ["pragma", "clang", "fp", name, ..]
            | ["pragma", name, ..]
                if EXTENSIONS.contains(name) || HINTS.contains(name) =>
            {
                found = true;
                String::new()
            }
            _ => line.to_owned(),
        });
        token.gap = lines.collect::<Vec<_>>().join("\n").into_bytes().into();
    }
    found
}

/// The macros that pragmas use, directly or through others.
fn macros_in_pragmas<'a>(lines: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
    let mut bodies: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut wanted = Vec::new();
    for line in lines {
        match &words(line)[..] {
            ["define", name, body @ ..] => bodies.entry(name).or_default().extend(body),
            words if expands(words) => wanted.extend(&words[2..]),
            _ => {}
        }
    }
    let mut kept = HashSet::new();
    while let Some(name) = wanted.pop() {
        if let Some(body) = bodies.remove(name) {
            kept.insert(name);
            wanted.extend(body);
        }
    }
    kept
}
