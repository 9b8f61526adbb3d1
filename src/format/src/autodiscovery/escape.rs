//! How a printf string becomes one token.

/// The ASCII bytes that are written as a backslash and two hexadecimal digits.
const ESCAPED: &[u8] = b" \t\n\x0b\x0c\r\0";

/// The token for `text`.
///
/// Bytes that are not UTF-8 are escaped too, which is our own addition. A token cannot be empty, so
/// the empty string is written as a NUL.
pub(super) fn encode(text: &[u8]) -> String {
    let escape = |byte: u8| format!("\\{byte:02x}");
    if text.is_empty() {
        return escape(0);
    }
    let mut token = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match u8::try_from(character) {
                Ok(b'\\') => token.push_str("\\\\"),
                Ok(byte) if ESCAPED.contains(&byte) => token.push_str(&escape(byte)),
                _ => token.push(character),
            }
        }
        token.extend(chunk.invalid().iter().copied().map(escape));
    }
    token
}

/// The bytes that `token` stands for, up to the first NUL. An unknown escape stays as written.
pub(super) fn decode(mut token: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(token.len());
    loop {
        let (byte, rest) = match token {
            [] => return text,
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] if let Some(byte) = escaped_byte(*high, *low) => {
                (byte, rest)
            }
            [byte, rest @ ..] => (*byte, rest),
        };
        if byte == 0 {
            return text;
        }
        text.push(byte);
        token = rest;
    }
}

fn escaped_byte(high: u8, low: u8) -> Option<u8> {
    let digit = |digit: u8| b"0123456789abcdef".iter().position(|&known| known == digit);
    let byte = u8::try_from(digit(high)? * 16 + digit(low)?).ok()?;
    (ESCAPED.contains(&byte) || !byte.is_ascii()).then_some(byte)
}
