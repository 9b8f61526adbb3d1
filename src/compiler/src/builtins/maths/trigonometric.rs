//! The trigonometric functions and their inverses.

use std::f64::consts::{FRAC_1_PI, PI};

use super::exponential::is_negligible;
use crate::builtins::sleef;
use crate::builtins::types::{FLOAT, INT};
use crate::builtins::value::{Operand, Val};

pub fn define<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    Some(match (name, args) {
        ("sin" | "cos" | "tan" | "asin" | "acos" | "atan", [_]) | ("atan2", [_, _]) => {
            sleef::call(&format!("{name}_u35"), args)
        }
        ("asinpi" | "acospi" | "atanpi", [_]) | ("atan2pi", [_, _]) => {
            sleef::call(&name.replace("pi", "_u10"), args) / PI
        }
        ("sinpi", &[x]) => sinpi(x),
        ("cospi", &[x]) => cospi(x),
        ("tanpi", &[x]) => sinpi(x) / cospi(x),
        _ => return None,
    })
}

/// The `native_` functions that have a quicker form. They lose accuracy beyond `|x|` = 10,000.
pub fn native<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    Some(match (name, args) {
        (_, [x]) if x.ty.kind != FLOAT => return None,
        ("native_sin", &[x]) => quick_sin(x, 0.0),
        ("native_cos", &[x]) => quick_sin(x, 0.5),
        ("native_tan", &[x]) => quick_sin(x, 0.0) / quick_sin(x, 0.5),
        _ => return None,
    })
}

/// `sin(x + phase * pi)`.
fn quick_sin(x: Val, phase: f64) -> Val {
    // Pi in parts, of which the first two have so few bits that their multiples are exact.
    const PARTS: [f64; 3] =
        [201.0 / 64.0, 507.0 / 524_288.0, PI - 201.0 / 64.0 - 507.0 / 524_288.0];
    let half_turns = x.mad(FRAC_1_PI, phase).rint();
    let multiple = half_turns - phase;
    let r = PARTS.iter().fold(x, |r, part| multiple.mad(-part, r));
    let coefficients = (1..=5).scan(1.0, |term, k| {
        *term /= -f64::from(2 * k * (2 * k + 1));
        Some(*term)
    });
    let square = r * r;
    let sin = (square.polynomial(&coefficients.collect::<Vec<_>>()) * square).mad(r, r);
    (sin.bits() ^ (half_turns.to(INT) << 31)).reinterpret(FLOAT)
}

/// `x` less the nearest even integer. That is exact, and within the range that SLEEF serves.
fn within_one_turn(x: Val) -> Val {
    (x * 0.5).rint().mad(-2.0, x)
}

fn sinpi(x: Val) -> Val {
    let sin = sleef::call("sinpi_u05", &[within_one_turn(x)]).except(is_negligible(x), x * PI);
    sin.except(sin.eq(0.0), 0.0.like(x).with_sign(x))
}

fn cospi(x: Val) -> Val {
    // Adding zero makes any zero positive.
    sleef::call("cospi_u05", &[within_one_turn(x)]) + 0.0
}
