//! Intel's attributes. Those with a meaning become annotations, which clang evaluates and
//! [`crate::lower`] reads. Those that only steer synthesis are dropped.

use std::ops::Range;

use super::tokens::{self, Token};

/// How every annotation of ours starts.
pub const PREFIX: &str = "fabricl.";

/// The attributes that change what a design does.
const MEANINGFUL: &[&str] = &[
    "autorun",
    "blocking",
    "buffer_location",
    "depth",
    "host_access",
    "host_pipe",
    "in_registers",
    "intel_host_accessible",
    "io",
    "max_global_work_dim",
    "max_work_group_size",
    "num_compute_units",
    "task",
    "uses_global_work_offset",
];

/// The attributes that only steer synthesis.
const HINTS: &[&str] = &[
    "bank_bits",
    "bankwidth",
    "cluster",
    "disable_loop_pipelining",
    "doublepump",
    "force_pow2_depth",
    "internal_max_block_ram_depth",
    "local_mem_size",
    "max_concurrency",
    "max_interleaving",
    "max_replicates",
    "max_share_resources",
    "max_unroll_loops",
    "memory",
    "memory_layout",
    "merge",
    "no_global_work_offset",
    "num_share_resources",
    "num_simd_work_items",
    "num_vector_lanes",
    "numbanks",
    "numports_readonly_writeonly",
    "numreadports",
    "numwriteports",
    "optimize_fmax",
    "optimize_ram_usage",
    "private_copies",
    "register",
    "scheduler_pipelining_effort_pct",
    "scheduler_target_fmax_mhz",
    "simple_dual_port",
    "singlepump",
    "stall_enable",
    "stall_free",
    "stall_latency",
    "static_array_reset",
    "use_stall_enable_clusters",
];

/// Whether a word names one of Intel's attributes, with or without underscores around it.
pub fn is_known(word: &str) -> bool {
    let name = word.trim_matches('_');
    MEANINGFUL.contains(&name) || HINTS.contains(&name)
}

/// An annotation with a name and a list of constant expressions, which may be empty.
pub fn annotation(name: &str, arguments: &str) -> String {
    let comma = if arguments.trim().is_empty() { "" } else { "," };
    format!("annotate(\"{PREFIX}{name}\"{comma}{arguments})")
}

/// The attributes in one `__attribute__((...))`.
fn entries(tokens: &[Token], list: &Range<usize>) -> Vec<Range<usize>> {
    if !tokens::is_attribute(&tokens[list.start]) || list.len() < 5 {
        return Vec::new();
    }
    tokens::between_commas(tokens, list.start + 3..list.end - 2)
}

/// One of Intel's attributes that has a meaning.
pub struct Found {
    /// Its first token.
    pub at: usize,
    /// Its name.
    pub name: &'static str,
    /// The text of its arguments.
    pub arguments: String,
}

/// Removes Intel's attributes from a range, at any depth, and returns those with a meaning.
pub fn take(tokens: &mut [Token], range: Range<usize>) -> Vec<Found> {
    let mut found = Vec::new();
    for start in range.clone() {
        if !tokens::is_attribute(&tokens[start]) {
            continue;
        }
        let list = start..end_of_list(tokens, start, range.end);
        for entry in entries(tokens, &list) {
            let word = tokens[entry.start].text;
            if let Some(&name) = MEANINGFUL.iter().find(|&&name| name == word.trim_matches('_')) {
                let inner = tokens.get(entry.start + 2..entry.end - 1).unwrap_or_default();
                found.push(Found { at: entry.start, name, arguments: tokens::copy(inner) });
            }
            if is_known(word) {
                tokens::cut(&mut tokens[entry]);
            }
        }
    }
    found
}

/// Where the attribute list that starts at `start` ends.
pub fn end_of_list(tokens: &[Token], start: usize, limit: usize) -> usize {
    let mut depth = 0;
    let closes = |&at: &usize| {
        depth += i32::from(tokens[at].text == "(") - i32::from(tokens[at].text == ")");
        depth <= 0
    };
    (start + 1..limit).find(closes).map_or(limit, |last| last + 1)
}
