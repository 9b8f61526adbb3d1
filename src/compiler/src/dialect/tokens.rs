//! Preprocessed text as tokens that can be changed in place. Line breaks lie between tokens, so
//! no change moves anything to another line.

use std::borrow::Cow;
use std::ops::Range;

/// One token, or one whole directive.
pub struct Token<'a> {
    /// What it was in the text. Bytes that are not UTF-8 can only be in a literal; that is `"`.
    pub text: &'a str,
    /// What it will be in the output.
    output: Cow<'a, [u8]>,
    /// The white space and directives before it.
    pub gap: Cow<'a, [u8]>,
}

impl Token<'_> {
    /// Whether it is an identifier or keyword.
    pub fn is_word(&self) -> bool {
        self.text.bytes().next().is_some_and(|first| in_word(first) && !first.is_ascii_digit())
    }

    /// Puts `text` in its place.
    pub fn replace(&mut self, text: &str) {
        self.output = format!(" {text} ").into_bytes().into();
    }

    /// Puts `text` before it.
    pub fn prepend(&mut self, text: &str) {
        self.output = [text.as_bytes(), b" ", &self.output].concat().into();
    }

    /// Puts `text` after it.
    pub fn append(&mut self, text: &str) {
        self.output = [&self.output, &b" "[..], text.as_bytes()].concat().into();
    }
}

/// Whether a byte can be part of an identifier or a number.
pub fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// Splits a text. The last token is empty, and holds the gap at the end. Operators come apart into
/// single characters, which is harmless since nothing is put between them.
pub fn split(text: &[u8]) -> Vec<Token<'_>> {
    let span = |from: usize, test: fn(u8) -> bool| {
        from + text[from..].iter().take_while(|&&byte| test(byte)).count()
    };
    let mut tokens = Vec::new();
    let (mut gap, mut at) = (0, 0);
    loop {
        at = span(at, |byte| byte.is_ascii_whitespace());
        let end = match text.get(at) {
            None => at,
            Some(b'#') if at == 0 || text[at - 1] == b'\n' => {
                at = span(at, |byte| byte != b'\n');
                continue;
            }
            Some(b'"' | b'\'') => end_of_literal(text, at),
            Some(&first) if in_word(first) => span(at, in_word),
            Some(_) => at + 1,
        };
        let bytes = &text[at..end];
        let text_of_token = str::from_utf8(bytes).unwrap_or("\"");
        tokens.push(Token { text: text_of_token, output: bytes.into(), gap: text[gap..at].into() });
        if bytes.is_empty() {
            return tokens;
        }
        (gap, at) = (end, end);
    }
}

fn end_of_literal(text: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(&byte) = text.get(at).filter(|&&byte| byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == text[start] {
            break;
        }
    }
    at.min(text.len())
}

/// The text again, with all changes.
pub fn join(tokens: &[Token]) -> Vec<u8> {
    tokens.iter().flat_map(|token| [&token.gap[..], &token.output[..]]).collect::<Vec<_>>().concat()
}

/// The output of some tokens, on one line.
pub fn copy(tokens: &[Token]) -> String {
    let parts =
        tokens.iter().flat_map(|token| [&b" "[..token.gap.len().min(1)], &token.output[..]]);
    String::from_utf8_lossy(&parts.collect::<Vec<_>>().concat()).into_owned()
}

/// Takes the output of some tokens away, and returns it.
pub fn cut(tokens: &mut [Token]) -> String {
    let text = copy(tokens);
    tokens.iter_mut().for_each(|token| token.replace(""));
    text
}

/// Whether any token was changed.
pub fn changed(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| matches!(token.output, Cow::Owned(_)))
}

/// Whether a token starts an attribute list.
pub fn is_attribute(token: &Token) -> bool {
    matches!(token.text, "__attribute__" | "__attribute")
}

/// The items in a range: each a single token, a bracketed group, or a whole attribute list. A
/// group that is never closed runs to the end.
pub fn items(tokens: &[Token], range: Range<usize>) -> Vec<Range<usize>> {
    let mut items = Vec::new();
    let (mut start, mut depth) = (range.start, 0_usize);
    for at in range.clone() {
        match tokens[at].text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if at + 1 == range.end || depth == 0 && !is_attribute(&tokens[at]) {
            items.push(start..at + 1);
            start = at + 1;
        }
    }
    items
}

/// What a group holds between its brackets.
pub fn inside(group: &Range<usize>) -> Range<usize> {
    group.start + 1..(group.end - 1).max(group.start + 1)
}

/// The parts of a range between its outermost commas. Empty parts are left out.
pub fn between_commas(tokens: &[Token], range: Range<usize>) -> Vec<Range<usize>> {
    let items = items(tokens, range);
    let parts = items.split(|item| tokens[item.start].text == ",");
    parts.filter_map(|part| Some(part.first()?.start..part.last()?.end)).collect()
}
