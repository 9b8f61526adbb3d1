//! `convert_TYPE[_sat][_MODE]`, and rounding in a given direction.

use super::Call;
use super::types::{DOUBLE, FLOAT, HALF, Kind};
use super::value::{Val, power_of_two};

/// Where a value goes that the result cannot hold exactly.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Zero,
    Up,
    Down,
}

impl Rounding {
    /// Splits a suffix such as `_rte` off a name.
    pub fn split(name: &str) -> (&str, Option<Self>) {
        match name.rsplit_once('_') {
            Some((rest, "rte")) => (rest, Some(Self::Nearest)),
            Some((rest, "rtz")) => (rest, Some(Self::Zero)),
            Some((rest, "rtp")) => (rest, Some(Self::Up)),
            Some((rest, "rtn")) => (rest, Some(Self::Down)),
            _ => (name, None),
        }
    }

    /// Turns the nearest value into the directed one, given whether its magnitude is too small or
    /// too large. Neighbouring magnitudes have neighbouring bit patterns, infinity included.
    fn correct<'b>(self, nearest: Val<'b>, too_small: Val<'b>, too_large: Val<'b>) -> Val<'b> {
        let (bits, negative) = (nearest.bits(), nearest.sign_bit());
        let outward = bits.except(too_small, bits + 1);
        let inward = bits.except(too_large, bits - 1);
        let bits = match self {
            Self::Nearest => bits,
            Self::Zero => inward,
            Self::Up => outward.except(negative, inward),
            Self::Down => inward.except(negative, outward),
        };
        bits.reinterpret(nearest.ty.kind)
    }
}

pub fn define<'b>(call: &Call<'b>) -> Option<Val<'b>> {
    let (target, rounding) = Rounding::split(call.name.strip_prefix("convert_")?);
    let saturate = target.ends_with("_sat");
    let target = target.trim_end_matches("_sat").trim_end_matches(|c: char| c.is_ascii_digit());
    let kind = match target {
        "char" | "short" | "int" | "long" | "half" | "float" | "double" => call.returns.kind,
        "uchar" | "ushort" | "uint" | "ulong" => call.returns.unsigned().kind,
        _ => return None,
    };
    let &[x] = call.args else { return None };
    if !x.ty.is_number() || !call.returns.is_number() {
        return None;
    }
    Some(match (x.ty.is_float(), call.returns.is_float()) {
        (false, false) if saturate => saturate_integer(x, kind),
        (false, false) => x.to(kind),
        (false, true) => integer_to_float(x, kind, rounding.unwrap_or(Rounding::Nearest)),
        (true, false) => float_to_integer(x, kind, rounding.unwrap_or(Rounding::Zero), saturate),
        (true, true) => float_to_float(x, kind, rounding.unwrap_or(Rounding::Nearest)),
    })
}

/// `half` as `float`, in which its functions are computed. Other types stay as they are.
pub fn widen(x: Val) -> Val {
    if x.ty.kind == HALF { x.to(FLOAT) } else { x }
}

/// Converts between floating-point types.
pub fn float_to_float(x: Val, kind: Kind, rounding: Rounding) -> Val {
    if (x.ty.kind, kind) == (DOUBLE, HALF) {
        // Truncating, and marking a loss in the last bit, makes the second rounding the only one.
        let truncated = float_to_float(x, FLOAT, Rounding::Zero);
        let marked = truncated.bits().except(truncated.to(DOUBLE).ne(x), truncated.bits() | 1);
        return float_to_float(marked.reinterpret(FLOAT), HALF, rounding);
    }
    let nearest = x.to(kind);
    if rounding == Rounding::Nearest || nearest.ty.bits() >= x.ty.bits() {
        return nearest;
    }
    let back = nearest.to(x.ty.kind).abs();
    rounding.correct(nearest, back.lt(x.abs()), back.gt(x.abs()))
}

/// The nearest value of another integer type of up to 64 bits.
pub fn saturate_integer(x: Val, kind: Kind) -> Val {
    let (least, greatest) = kind.scalar().range();
    let narrows = kind.scalar().bits() < x.ty.bits();
    let x = if x.ty.is_signed() && (narrows || least == 0) { x.max(least) } else { x };
    let x = if narrows || greatest < x.ty.range().1 { x.min(greatest) } else { x };
    x.to(kind)
}

fn integer_to_float(x: Val, kind: Kind, rounding: Rounding) -> Val {
    if kind == HALF {
        // Whatever `float` rounds is far beyond the range of `half`.
        return float_to_float(x.to(FLOAT), HALF, rounding);
    }
    let (nearest, bits) = (x.to(kind), x.ty.bits().cast_signed());
    if rounding == Rounding::Nearest || bits <= nearest.ty.fraction_bits() {
        return nearest;
    }
    let magnitude = x.abs();
    let beyond = nearest.ge(power_of_two(bits));
    let back = nearest.abs().to(magnitude.ty.kind);
    rounding.correct(nearest, back.lt(magnitude) & !beyond, back.gt(magnitude) | beyond)
}

fn float_to_integer(x: Val, kind: Kind, rounding: Rounding, saturate: bool) -> Val {
    let x = widen(x);
    let x = match rounding {
        Rounding::Zero => x,
        Rounding::Nearest => x.rint(),
        Rounding::Up => x.intrinsic("ceil", &[]),
        Rounding::Down => x.floor(),
    };
    let result = x.to(kind);
    if !saturate {
        return result;
    }
    // Both bounds are zero or a power of two, so they are exact.
    let (least, greatest) = result.ty.range();
    let result = result.except(x.le(least as f64), least);
    result.except(x.ge((greatest + 1) as f64), greatest).except(x.is_nan(), 0)
}
