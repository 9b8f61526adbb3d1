//! The trigonometric functions.

use std::f64::consts::{FRAC_2_PI, PI};

use super::constant::{by_precision, pi_parts};
use crate::builtins::sleef;
use crate::builtins::types::INT;
use crate::builtins::value::{Operand, Val, power_of_two};

pub fn define<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    Some(match (name, args) {
        ("sin" | "cos" | "tan", &[x]) => {
            // Beyond this, three parts of pi do not reduce an angle accurately.
            let is_far = x.abs().gt(power_of_two(by_precision(x.ty, 16, 30)));
            let near = native(&format!("native_{name}"), args)?;
            near.except_rarely(is_far, || sleef::call(&format!("{name}_u35"), args))
        }
        ("sinpi", &[x]) => sinpi(x),
        ("cospi", &[x]) => cospi(x),
        ("tanpi", &[x]) => sinpi(x) / cospi(x),
        _ => return None,
    })
}

/// The `native_` functions that have a quicker form. They lose accuracy for large angles.
pub fn native<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    let &[x] = args else { return None };
    // Working on the magnitude keeps the sign of a zero.
    let sin = || flipped(Angle::of_radians(x.abs()).sin(0), x);
    let cos = || Angle::of_radians(x.abs()).sin(1);
    Some(match name {
        "native_sin" => sin(),
        "native_cos" => cos(),
        "native_tan" => sin() / cos(),
        _ => return None,
    })
}

/// `value`, negated where `by` has its sign bit set.
fn flipped<'b>(value: Val<'b>, by: Val<'b>) -> Val<'b> {
    (value.bits() ^ by.bits() ^ by.abs().bits()).reinterpret(value.ty.kind)
}

/// An angle as its nearest quarter turn, and the radians from there.
struct Angle<'b> {
    quarters: Val<'b>,
    rest: Val<'b>,
}

impl<'b> Angle<'b> {
    fn of_radians(x: Val<'b>) -> Self {
        let quarters = (x * FRAC_2_PI).rint();
        let rest = pi_parts(x.ty).iter().fold(x, |rest, part| quarters.fma(part / -2.0, rest));
        Self { quarters, rest }
    }

    fn of_half_turns(x: Val<'b>) -> Self {
        // Both subtractions are exact.
        let within_one_turn = (x * 0.5).rint().mad(-2.0, x);
        let quarters = (within_one_turn * 2.0).rint();
        Self { quarters, rest: quarters.mad(-0.5, within_one_turn) * PI }
    }

    /// The sine of this angle and some more quarter turns, from the Taylor series.
    fn sin(&self, more_quarters: i128) -> Val<'b> {
        let (r, ty) = (self.rest, self.rest.ty);
        let square = r * r;
        // The terms of every other power, from the one after `first`.
        let series = |first: u32, terms: u32| {
            let coefficients = (0..terms).scan(1.0, |term, k| {
                *term /= -f64::from((first + 2 * k + 1) * (first + 2 * k + 2));
                Some(*term)
            });
            square.polynomial(&coefficients.collect::<Vec<_>>())
        };
        let sin = series(1, by_precision(ty, 4, 7)).mad(square * r, r);
        let cos = series(0, by_precision(ty, 4, 8)).mad(square, 1.0);
        let quadrant = self.quarters.to(INT).to(r.bits().ty.kind) + more_quarters;
        let sign = (quadrant & 2) << i128::from(ty.bits() - 2);
        (sin.except((quadrant & 1).ne(0), cos).bits() ^ sign).reinterpret(ty.kind)
    }
}

fn sinpi(x: Val) -> Val {
    let sin = Angle::of_half_turns(x).sin(0);
    sin.except(sin.eq(0.0), 0.0.like(x).with_sign(x))
}

fn cospi(x: Val) -> Val {
    // Adding zero makes any zero positive.
    Angle::of_half_turns(x).sin(1) + 0.0
}
