//! Intel's FPGA dialect of OpenCL C, rewritten into what stock clang accepts.
//!
//! The rewrite works on preprocessed tokens and goes by their position. Macros could not do it:
//! they would also capture a variable called `channel` or a function called `depth`.

mod attributes;
mod declarations;
mod directives;
mod integers;
mod tokens;
mod variables;

use std::collections::HashSet;

pub use self::attributes::PREFIX;
pub use self::integers::apint_header;
pub use self::variables::LOCAL_STORAGE;

const PRELUDE: &str = include_str!("prelude.h");

/// The prelude's macros that a program may call, each with its name.
fn builtins() -> impl Iterator<Item = (&'static str, &'static str)> {
    let paragraphs = PRELUDE.split("\n\n");
    paragraphs.filter_map(|text| Some((text.strip_prefix("#define ")?.split_once('(')?.0, text)))
}

/// Whether the dialect may appear once these texts are preprocessed. Quick, and errs towards yes.
pub fn may_appear_in(texts: &[&[u8]]) -> bool {
    let words = texts.iter().flat_map(|text| text.split(|&byte| !tokens::in_word(byte)));
    let words: HashSet<_> = words.filter_map(|word| str::from_utf8(word).ok()).collect();
    let has_attributes = words.contains("__attribute__") || words.contains("__attribute");
    builtins().any(|(name, _)| words.contains(name))
        || words.iter().any(|&word| {
            matches!(word, "channel" | "pipe")
                || integers::is_telltale(word)
                || directives::is_telltale(word)
                || has_attributes && attributes::is_known(word)
        })
}

/// Rewrites the output of `clang -E -dD -dI`. Gives `None` if it is all standard OpenCL C.
pub fn rewrite(preprocessed: &[u8]) -> Option<Vec<u8>> {
    let mut tokens = tokens::split(preprocessed);
    integers::rewrite(&mut tokens);
    let scope = declarations::rewrite(&mut tokens);
    let has_pragmas = directives::rewrite(&mut tokens);

    let calls = tokens.windows(2).filter(|pair| pair[1].text == "(").map(|pair| pair[0].text);
    let mut calls: HashSet<_> = calls.collect();
    for function in &scope.functions {
        calls.remove(function.as_str());
    }
    let mut macros = String::new();
    for (name, definition) in builtins() {
        let old_name = name.replace("_intel", "_altera");
        for spelling in
            HashSet::from([name, &old_name]).into_iter().filter(|name| calls.contains(name))
        {
            macros += &definition.replacen(name, spelling, 1);
            macros.push('\n');
        }
    }
    if macros.is_empty() && !has_pragmas && !tokens::changed(&tokens) {
        return None;
    }
    // The flag 3 makes it a system header, of which clang gives no warnings.
    let shared = PRELUDE.split("\n\n").nth(1).unwrap_or_default();
    let prelude = format!("# 1 \"<fabricl>\" 3\n{shared}\n{macros}");
    Some([prelude.into_bytes(), tokens::join(&tokens)].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rewritten text without the prelude, and with single spaces.
    fn rewritten(text: &str) -> String {
        let output = rewrite(format!("start;\n{text}").as_bytes()).unwrap();
        let output = String::from_utf8(output).unwrap();
        let body = output.split_once("start;\n").unwrap().1;
        assert_eq!(body.matches('\n').count(), text.matches('\n').count(), "lines moved");
        body.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ordinary_names_are_left_alone() {
        for text in [
            "int depth(int channel, int pipe) { int io = channel; return depth(io, pipe); }",
            "typedef struct { int depth; } channel; channel next(channel last); constant channel first = {1};",
            "struct channel { int a; }; constant struct channel all[2] = {};",
            "int get_compute_id(int a) { return a; } int f() { return get_compute_id(1); }",
            "constant char text[] = \"channel int c; __attribute__((autorun))\";",
        ] {
            assert!(rewrite(text.as_bytes()).is_none(), "{text}");
        }
    }

    #[test]
    fn each_channel_of_a_declaration_keeps_its_own_attributes() {
        let text = rewritten("channel unsigned\nint a[N+1] __attribute((depth(4))), b;");
        assert_eq!(
            text,
            "typedef unsigned int __fabricl_item_5; __constant __fabricl_item_5 \
             a[N+1] [1] __attribute(( annotate(\"fabricl.depth\",4) )) \
             __attribute__((weak, annotate(\"fabricl.channel\",sizeof(__fabricl_item_5),N+1))) = {}, \
             b [1] __attribute__((weak, annotate(\"fabricl.channel\",sizeof(__fabricl_item_5)))) = {};"
        );
    }

    #[test]
    fn only_the_macros_of_pragmas_survive() {
        let text = rewritten(
            "#define A 2\n#define B (A*2)\n#define C 3\n#pragma ivdep\n#pragma unroll B\nfor",
        );
        assert_eq!(
            text,
            "#define __fabricl_A 2 #define __fabricl_B (__fabricl_A*2) #pragma unroll __fabricl_B for"
        );
    }

    #[test]
    fn text_cut_anywhere_does_no_harm() {
        let text = "typedef int __attribute__((__ap_int(3))) t; channel ap_uint<(1>0)> c[2] \
                    __attribute__((io(\"\\\"\"))); kernel void k(__attribute__((blocking)) pipe t p) {}";
        for (start, end) in (0..text.len()).flat_map(|at| [(0, at), (at, text.len())]) {
            let output = rewrite(&text.as_bytes()[start..end]);
            assert!(output.is_none_or(|output| output.starts_with(b"# 1")));
        }
    }
}
