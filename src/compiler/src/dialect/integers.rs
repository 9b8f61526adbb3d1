//! Integers of any width, which become C's `_BitInt`. Like Intel's, those are not promoted.

use super::attributes::end_of_list;
use super::tokens::{self, Token};

/// The content of `ihc_apint.h`.
pub fn apint_header() -> String {
    let types = (1..=64).map(|bits| {
        format!("typedef ap_int<{bits}> int{bits}_t;\ntypedef ap_uint<{bits}> uint{bits}_t;\n")
    });
    format!("#ifndef IHC_APINT_H\n#define IHC_APINT_H\n{}#endif\n", types.collect::<String>())
}

/// Whether a word can start one of these types.
pub fn is_telltale(word: &str) -> bool {
    matches!(word, "ap_int" | "ap_uint" | "__ap_int")
}

/// A signed `_BitInt` needs a bit beside its sign, so the narrowest has two.
fn bit_int(bits: &str, signed: bool) -> String {
    if signed {
        format!("_BitInt(({bits}) == 1 ? 2 : ({bits}))")
    } else {
        format!("unsigned _BitInt({bits})")
    }
}

/// Rewrites `ap_int<N>`, `ap_uint<N>` and `int __attribute__((__ap_int(N)))`.
pub fn rewrite(tokens: &mut [Token]) {
    for at in 0..tokens.len() {
        let text = |index: usize| tokens.get(index).map_or("", |token| token.text);
        if matches!(text(at), "ap_int" | "ap_uint") && text(at + 1) == "<" {
            let signed = text(at) == "ap_int";
            let statement = (at + 2..tokens.len()).find(|&end| text(end) == ";").unwrap_or(at + 2);
            let items = tokens::items(tokens, at + 2..statement);
            let Some(close) = items.iter().map(|item| item.start).find(|&end| text(end) == ">")
            else {
                continue;
            };
            let bits = tokens::copy(&tokens[at + 2..close]);
            tokens::cut(&mut tokens[at..=close]);
            tokens[at].replace(&bit_int(&bits, signed));
        } else if matches!(text(at), "int" | "unsigned" | "uint")
            && text(at + 4) == "__ap_int"
            && tokens::is_attribute(&tokens[at + 1])
        {
            let after_unsigned = at > 0 && text(at - 1) == "unsigned";
            let signed = text(at) == "int" && !after_unsigned;
            let end = end_of_list(tokens, at + 1, tokens.len());
            let bits = tokens::copy(tokens.get(at + 5..end - 2).unwrap_or_default());
            tokens::cut(&mut tokens[at - usize::from(after_unsigned)..end]);
            tokens[at].replace(&bit_int(&bits, signed));
        }
    }
}
