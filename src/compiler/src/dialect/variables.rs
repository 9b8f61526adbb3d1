//! `local` and `constant` variables in helper functions and inner blocks. The standard allows them
//! only in a kernel's outermost block, but Intel's compiler takes them anywhere.
//!
//! A constant becomes `const`. A local variable becomes a pointer to storage that
//! [`crate::lower`] allocates, and each use of its name goes through that pointer.

use std::ops::Range;

use super::tokens::{self, Token};

/// The function that stands for a local variable of the size that it is given.
pub const LOCAL_STORAGE: &str = "__fabricl_source_local";

/// Rewrites a function's body.
pub fn rewrite(tokens: &mut [Token], body: &Range<usize>, is_kernel: bool) {
    let mut blocks = vec![(tokens::inside(body), is_kernel)];
    while let Some((block, is_allowed)) = blocks.pop() {
        let items = tokens::items(tokens, block.clone());
        let ends_statement = |item: &Range<usize>| matches!(tokens[item.start].text, ";" | "{");
        let statements: Vec<_> = items.split_inclusive(ends_statement).collect();
        for statement in statements {
            let last = &statement[statement.len() - 1];
            if tokens[last.start].text == "{" {
                blocks.push((tokens::inside(last), false));
            }
            if !is_allowed {
                declaration(tokens, statement, block.end);
            }
        }
    }
}

fn declaration(tokens: &mut [Token], statement: &[Range<usize>], end_of_block: usize) {
    let plain =
        statement.iter().map(|item| item.start).filter(|&at| !tokens::is_attribute(&tokens[at]));
    let plain: Vec<_> = plain.take_while(|&at| tokens[at].text != "=").collect();
    let find = |word: &str| {
        plain.iter().copied().find(|&at| tokens[at].text.trim_start_matches("__") == word)
    };
    // With a star, the address space is that of what a private pointer points to.
    if ["*", "(", "static", "extern", "typedef"].into_iter().any(|word| find(word).is_some()) {
        return;
    }
    if let Some(at) = find("constant") {
        let is_const = find("const").is_some();
        tokens[at].replace(if is_const { "" } else { "const" });
    } else if find("local").is_some() {
        let is_end = |item: &Range<usize>| matches!(tokens[item.start].text, "," | ";");
        let declarators: Vec<_> = statement.split(is_end).collect();
        for declarator in declarators {
            local_variable(tokens, declarator, end_of_block);
        }
    }
}

fn local_variable(
    tokens: &mut [Token],
    declarator: &[Range<usize>],
    end_of_block: usize,
) -> Option<()> {
    let is_name = |&at: &usize| tokens[at].is_word() && !tokens::is_attribute(&tokens[at]);
    let declared = declarator.iter().map(|item| item.start).rfind(is_name)?;
    let name = tokens[declared].text;
    let is_member = |at: usize| {
        tokens[at - 1].text == "." || tokens[at - 1].text == ">" && tokens[at - 2].text == "-"
    };
    let uses: Vec<_> = (declared + 1..end_of_block)
        .filter(|&at| tokens[at].text == name && !is_member(at))
        .collect();
    // A name that is declared again is left for clang to refuse.
    let follows_type = |&at: &usize| {
        tokens[at - 1].is_word()
            && !matches!(tokens[at - 1].text, "return" | "else" | "do" | "sizeof")
    };
    if uses.iter().any(follows_type) {
        return None;
    }
    for at in uses.into_iter().chain([declared]) {
        tokens[at].replace(&format!("(*{name})"));
    }
    tokens[declarator.last()?.end - 1].append(&format!("= {LOCAL_STORAGE}(sizeof *{name})"));
    Some(())
}
