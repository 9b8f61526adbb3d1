//! Values as C's `printf` writes them, whatever the application's locale.

use std::iter::repeat_n;

use super::spec::{Class, Spec};

/// Appends one element, given as its bits, to `out`.
pub(super) fn write(spec: &Spec, bits: u64, out: &mut Vec<u8>) {
    match spec.class() {
        Class::Signed | Class::Unsigned => integer(spec, bits, out),
        Class::Float => float(spec, widen(bits, spec.element_bytes()), out),
        Class::Pointer => pad_text(spec, format!("{bits:#x}").as_bytes(), out),
        Class::Char | Class::String => pad_text(spec, &bits.to_le_bytes()[..1], out),
    }
}

/// Appends `text`, with spaces up to the width.
pub(super) fn pad_text(spec: &Spec, text: &[u8], out: &mut Vec<u8>) {
    pad(spec, b"", text, false, out);
}

/// Appends a field. Zeros go between the sign or radix in `prefix` and the `digits`.
fn pad(spec: &Spec, prefix: &[u8], digits: &[u8], may_use_zeros: bool, out: &mut Vec<u8>) {
    let fill = spec.width.saturating_sub(prefix.len() + digits.len());
    let (before, zeros, after) = match spec.flags {
        flags if flags.left => (0, 0, fill),
        flags if flags.zero && may_use_zeros => (0, fill, 0),
        _ => (fill, 0, 0),
    };
    out.extend(repeat_n(b' ', before));
    out.extend_from_slice(prefix);
    out.extend(repeat_n(b'0', zeros));
    out.extend_from_slice(digits);
    out.extend(repeat_n(b' ', after));
}

fn sign(spec: &Spec, negative: bool) -> &'static str {
    match spec.flags {
        _ if negative => "-",
        flags if flags.plus => "+",
        flags if flags.space => " ",
        _ => "",
    }
}

fn integer(spec: &Spec, bits: u64, out: &mut Vec<u8>) {
    let unused = 64 - 8 * spec.value_bytes;
    let signed = (bits << unused).cast_signed() >> unused;
    let value = if spec.class() == Class::Signed {
        signed.unsigned_abs()
    } else {
        bits << unused >> unused
    };
    let width = spec.precision.unwrap_or(1);
    let digits = match spec.letter {
        _ if value == 0 && width == 0 => String::new(),
        b'o' => format!("{value:0width$o}"),
        b'x' => format!("{value:0width$x}"),
        b'X' => format!("{value:0width$X}"),
        _ => format!("{value:0width$}"),
    };
    let prefix = match spec.letter {
        b'd' | b'i' => sign(spec, signed < 0),
        b'o' if spec.flags.alternate && !digits.starts_with('0') => "0",
        b'x' if spec.flags.alternate && value != 0 => "0x",
        b'X' if spec.flags.alternate && value != 0 => "0X",
        _ => "",
    };
    pad(spec, prefix.as_bytes(), digits.as_bytes(), spec.precision.is_none(), out);
}

/// The value of a half, a float or a double.
fn widen(bits: u64, size: usize) -> f64 {
    let [a, b, c, d, ..] = bits.to_le_bytes();
    match size {
        2 => half(u16::from_le_bytes([a, b])),
        4 => f32::from_le_bytes([a, b, c, d]).into(),
        _ => f64::from_bits(bits),
    }
}

fn half(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3ff);
    let magnitude = match (bits >> 10) & 0x1f {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1024.0 + fraction) * 2f64.powi(i32::from(exponent) - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

fn float(spec: &Spec, value: f64, out: &mut Vec<u8>) {
    let (magnitude, precision, keep_point) =
        (value.abs(), spec.precision.unwrap_or(6), spec.flags.alternate);
    let mut prefix = sign(spec, value.is_sign_negative()).to_owned();
    let mut digits = match spec.letter.to_ascii_lowercase() {
        _ if value.is_nan() => "nan".to_owned(),
        _ if value.is_infinite() => "inf".to_owned(),
        b'f' => with_point(format!("{magnitude:.precision$}"), keep_point),
        b'e' => {
            let (mantissa, exponent) = scientific(magnitude, precision);
            format!("{}e{exponent:+03}", with_point(mantissa, keep_point))
        }
        b'g' => general(magnitude, precision.max(1), keep_point),
        _ => {
            prefix.push_str("0x");
            hexadecimal(magnitude, spec.precision, keep_point)
        }
    };
    if spec.letter.is_ascii_uppercase() {
        prefix.make_ascii_uppercase();
        digits.make_ascii_uppercase();
    }
    pad(spec, prefix.as_bytes(), digits.as_bytes(), value.is_finite(), out);
}

fn with_point(mut digits: String, keep_point: bool) -> String {
    if keep_point && !digits.contains('.') {
        digits.push('.');
    }
    digits
}

/// The rounded mantissa and its decimal exponent.
fn scientific(magnitude: f64, precision: usize) -> (String, isize) {
    let text = format!("{magnitude:.precision$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.to_owned(), exponent.parse().unwrap_or(0))
}

/// `%g`: the fixed form where the exponent is small, and no trailing zeros without `#`.
fn general(magnitude: f64, significant: usize, keep_zeros: bool) -> String {
    let (mantissa, exponent) = scientific(magnitude, significant - 1);
    let (digits, suffix) = match (significant - 1).checked_add_signed(-exponent) {
        Some(decimals) if exponent >= -4 => (format!("{magnitude:.decimals$}"), String::new()),
        _ => (mantissa, format!("e{exponent:+03}")),
    };
    if keep_zeros || !digits.contains('.') {
        with_point(digits, keep_zeros) + &suffix
    } else {
        digits.trim_end_matches('0').trim_end_matches('.').to_owned() + &suffix
    }
}

/// `%a`, without its `0x`. A tie rounds to even.
fn hexadecimal(magnitude: f64, precision: Option<usize>, keep_point: bool) -> String {
    const DIGITS: usize = 13;
    const ONE: u64 = 1 << 52;
    let bits = magnitude.to_bits();
    let (mut significand, exponent) = match (bits / ONE).cast_signed() {
        0 => (bits, if bits == 0 { 0 } else { -1022 }),
        biased => (bits % ONE + ONE, biased - 1023),
    };
    if let Some(kept) = precision.filter(|&kept| kept < DIGITS) {
        let unit = 1 << (4 * (DIGITS - kept));
        significand = (significand + unit / 2 - 1 + (significand / unit) % 2) / unit * unit;
    }
    let fraction = format!("{:013x}", significand % ONE);
    let width = precision.unwrap_or(0);
    let fraction = format!("{:0<width$}", fraction.trim_end_matches('0'));
    let point = if keep_point || !fraction.is_empty() { "." } else { "" };
    format!("{}{point}{fraction}p{exponent:+}", significand / ONE)
}
