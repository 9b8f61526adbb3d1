//! The token cursor, and nom parsers for single fields and counted records.

use nom::bytes::complete::{tag_no_case, take_till1, take_while};
use nom::character::complete as digits;
use nom::combinator::{all_consuming, map_opt, opt};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::{ParseError, Problem};

/// How much of a bad token an error quotes.
const QUOTED_BYTES: usize = 48;

/// A position in the string.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tokens<'a> {
    text: &'a [u8],
    offset: usize,
    /// The number of tokens read so far.
    taken: usize,
    /// The value of `taken` at which the innermost record ends.
    record_end: usize,
}

pub(super) type Parsed<'a, T> = IResult<Tokens<'a>, T, ParseError>;

/// A parser of some of the string's fields.
pub(super) trait Field<'a, T>: Parser<Tokens<'a>, Output = T, Error = ParseError> {}
impl<'a, T, P: Parser<Tokens<'a>, Output = T, Error = ParseError>> Field<'a, T> for P {}

/// Line ends are no part of the format, but a string that was saved as text has one.
pub(super) fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\r' | b'\n')
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, offset: 0, taken: 0, record_end: usize::MAX }
    }

    /// An error about the next token.
    pub(super) fn error(self, field: &'static str, problem: Problem) -> ParseError {
        let padding =
            self.text[self.offset..].iter().take_while(|&&byte| is_separator(byte)).count();
        ParseError { field, token: self.taken + 1, offset: self.offset + padding, problem }
    }

    /// Stops the parse with an error about the next token.
    pub(super) fn fail<T>(self, field: &'static str, problem: Problem) -> Parsed<'a, T> {
        Err(nom::Err::Failure(self.error(field, problem)))
    }

    /// An upper bound on the number of tokens that are left.
    fn capacity(self) -> usize {
        (self.text.len() - self.offset) / 2
    }
}

// The grammar never backtracks: every error is a `Failure` that the field's own parser made.
impl<'a> nom::error::ParseError<Tokens<'a>> for ParseError {
    fn from_error_kind(input: Tokens<'a>, _: nom::error::ErrorKind) -> Self {
        input.error("field", Problem::Missing)
    }

    fn append(_: Tokens<'a>, _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }
}

/// One token, as it stands.
pub(super) fn raw<'a>(field: &'static str) -> impl Field<'a, &'a [u8]> {
    move |input: Tokens<'a>| {
        let lexed: IResult<_, _, ()> = preceded(take_while(is_separator), take_till1(is_separator))
            .parse(&input.text[input.offset..]);
        match lexed {
            Ok((rest, token)) => Ok((
                Tokens { offset: input.text.len() - rest.len(), taken: input.taken + 1, ..input },
                token,
            )),
            Err(_) => input.fail(field, Problem::Missing),
        }
    }
}

/// One token, which `convert` must accept.
pub(super) fn token<'a, T>(
    field: &'static str,
    expected: &'static str,
    convert: impl Fn(&'a [u8]) -> Option<T>,
) -> impl Field<'a, T> {
    move |input: Tokens<'a>| {
        let (rest, token) = raw(field).parse(input)?;
        match convert(token) {
            Some(value) => Ok((rest, value)),
            None => {
                let found =
                    String::from_utf8_lossy(&token[..token.len().min(QUOTED_BYTES)]).into_owned();
                input.fail(field, Problem::Unexpected { found, expected })
            }
        }
    }
}

/// The value of a token that `parser` matches from end to end.
fn whole<'a, T>(
    token: &'a [u8],
    parser: impl Parser<&'a [u8], Output = T, Error = ()>,
) -> Option<T> {
    all_consuming(parser).parse(token).ok().map(|(_, value)| value)
}

pub(super) fn decimal(token: &[u8]) -> Option<u64> {
    whole(token, digits::u64)
}

pub(super) fn hexadecimal(token: &[u8]) -> Option<u64> {
    let value = map_opt(digits::hex_digit1, |text| {
        u64::from_str_radix(str::from_utf8(text).ok()?, 16).ok()
    });
    whole(token, preceded(opt(tag_no_case("0x")), value))
}

pub(super) fn name<'a>(field: &'static str) -> impl Field<'a, String> {
    token(field, "UTF-8 text", |token| str::from_utf8(token).ok().map(str::to_owned))
}

/// A name, or the token `none` that stands for its absence.
pub(super) fn name_or<'a>(
    none: &'static str,
    field: &'static str,
) -> impl Field<'a, Option<String>> {
    name(field).map(move |name| (name != none).then_some(name))
}

pub(super) fn number<'a>(field: &'static str) -> impl Field<'a, u32> {
    token(field, "a decimal number from 0 to 2147483647", |token| {
        whole(token, digits::i32)?.try_into().ok()
    })
}

pub(super) fn signed<'a>(field: &'static str) -> impl Field<'a, i32> {
    token(field, "a signed 32-bit decimal number", |token| whole(token, digits::i32))
}

pub(super) fn address<'a>(field: &'static str) -> impl Field<'a, u64> {
    token(field, "a 64-bit decimal number", decimal)
}

pub(super) fn flag<'a>(field: &'static str) -> impl Field<'a, bool> {
    signed(field).map(|value| value != 0)
}

/// A number that is an index into `values`.
pub(super) fn choice<'a, T: Copy>(
    field: &'static str,
    expected: &'static str,
    values: &[T],
) -> impl Field<'a, T> {
    token(field, expected, |token| values.get(usize::try_from(decimal(token)?).ok()?).copied())
}

/// A count of things that follow, which may exceed neither `limit` nor what the string could hold.
pub(super) fn count_up_to<'a>(limit: usize, field: &'static str) -> impl Field<'a, usize> {
    move |input: Tokens<'a>| {
        let (rest, count) = number(field).map(|count| count as usize).parse(input)?;
        let most = limit.min(rest.capacity());
        if count > most {
            input.fail(field, Problem::Count { count, most })
        } else {
            Ok((rest, count))
        }
    }
}

pub(super) fn count<'a>(field: &'static str) -> impl Field<'a, usize> {
    count_up_to(usize::MAX, field)
}

/// A count of single tokens, cut to what is left of the innermost record.
pub(super) fn count_in_record<'a>(field: &'static str) -> impl Field<'a, usize> {
    move |input| {
        let (rest, count) = number(field).parse(input)?;
        Ok((rest, rest.record_end.saturating_sub(rest.taken).min(count as usize)))
    }
}

/// A field that is present only while the innermost record has tokens left.
pub(super) fn optional<'a, T>(mut field: impl Field<'a, T>) -> impl Field<'a, Option<T>> {
    move |input: Tokens<'a>| {
        if input.taken < input.record_end {
            field.parse(input).map(|(rest, value)| (rest, Some(value)))
        } else {
            Ok((input, None))
        }
    }
}

/// Reads `fields` as a record of `len` tokens, and skips those that it leaves.
///
/// Mandatory fields are read even past `len`, since strings in use have counts that are too small.
pub(super) fn within<'a, T>(
    len: usize,
    fields: &mut impl Field<'a, T>,
    input: Tokens<'a>,
) -> Parsed<'a, T> {
    let (mut rest, value) = fields.parse(Tokens { record_end: input.taken + len, ..input })?;
    while rest.taken < rest.record_end {
        (rest, _) = raw("field that the record's count announces").parse(rest)?;
    }
    Ok((Tokens { record_end: input.record_end, ..rest }, value))
}

/// A record that begins with its own token count.
pub(super) fn record<'a, T>(
    len_field: &'static str,
    mut fields: impl Field<'a, T>,
) -> impl Field<'a, T> {
    move |input| {
        let (input, len) = number(len_field).parse(input)?;
        within(len as usize, &mut fields, input)
    }
}

/// `items` records after one token count that they share, which `item` is told.
pub(super) fn uniform<'a, T, P: Field<'a, T>>(
    items: usize,
    len_field: &'static str,
    mut item: impl FnMut(usize) -> P,
) -> impl Field<'a, Vec<T>> {
    move |input| {
        let (input, len) = number(len_field).map(|len| len as usize).parse(input)?;
        let mut item = item(len);
        nom::multi::count(|input| within(len, &mut item, input), items).parse(input)
    }
}

/// An item count, the token count of an item, and the items.
pub(super) fn list<'a, T, P: Field<'a, T>>(
    count_field: &'static str,
    len_field: &'static str,
    mut item: impl FnMut(usize) -> P,
) -> impl Field<'a, Vec<T>> {
    move |input| {
        let (input, items) = count(count_field).parse(input)?;
        uniform(items, len_field, &mut item).parse(input)
    }
}
