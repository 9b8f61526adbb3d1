//! The trigonometric functions and their inverses.

use std::f64::consts::{FRAC_2_PI, PI};

use super::exponential::is_negligible;
use crate::builtins::sleef;
use crate::builtins::types::{FLOAT, INT};
use crate::builtins::value::{Operand, Val};

/// The magnitude up to which three `float`s of pi reduce an angle accurately.
const NEAR: f64 = 65_536.0;

/// Each is the nearest `float` to what the earlier ones leave of pi.
const PI_PARTS: [f32; 3] = [std::f32::consts::PI, -8.742_278e-8, -3.430_249e-15];

pub fn define<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    Some(match (name, args) {
        ("sin" | "cos" | "tan", &[x]) if x.ty.kind == FLOAT => {
            let near = native(&format!("native_{name}"), args)?;
            near.except_rarely(x.abs().gt(NEAR), || sleef::call(&format!("{name}_u35"), args))
        }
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

/// The `native_` functions that have a quicker form. They lose accuracy beyond [`NEAR`].
pub fn native<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    Some(match (name, args) {
        (_, [x]) if x.ty.kind != FLOAT => return None,
        ("native_sin", &[x]) => near_sin(x),
        ("native_cos", &[x]) => near_cos(x),
        ("native_tan", &[x]) => near_sin(x) / near_cos(x),
        _ => return None,
    })
}

fn near_sin(x: Val) -> Val {
    // Working on the magnitude keeps the sign of a zero.
    let magnitude = x.abs();
    (shifted_sin(magnitude, 0).bits() ^ x.bits() ^ magnitude.bits()).reinterpret(FLOAT)
}

fn near_cos(x: Val) -> Val {
    shifted_sin(x.abs(), 1)
}

/// The sine of `x` and some quarter turns, from the Taylor series at the nearest quarter turn.
fn shifted_sin(x: Val, quarter_turns: i128) -> Val {
    let nearest = (x * FRAC_2_PI).rint();
    let r = PI_PARTS.iter().fold(x, |r, part| nearest.fma(f64::from(*part) / -2.0, r));
    let square = r * r;
    let sin = square
        .polynomial(&[-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0])
        .mad(square * r, r);
    let cos = square.polynomial(&[1.0, -1.0 / 2.0, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0]);
    let quadrant = nearest.to(INT) + quarter_turns;
    (sin.except((quadrant & 1).ne(0), cos).bits() ^ ((quadrant & 2) << 30)).reinterpret(FLOAT)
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
