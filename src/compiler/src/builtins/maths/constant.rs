//! Constants to more digits than a `double` has.

use std::f64::consts;

use crate::builtins::types::{DOUBLE, Type};
use crate::builtins::value::{Val, power_of_two};

/// A number as the nearest `double`, and what that leaves.
#[derive(Clone, Copy)]
pub struct Precise(f64, f64);

pub const LN_2: Precise = Precise(consts::LN_2, 2.319_046_813_846_299_6e-17);
pub const LOG2_E: Precise = Precise(consts::LOG2_E, 2.035_527_374_093_103_3e-17);
pub const LOG10_2: Precise = Precise(consts::LOG10_2, -2.803_728_127_785_170_4e-18);

impl Precise {
    /// Its first bits, so few that a product with an exponent of `ty` is exact, and the rest, which is
    /// positive.
    pub fn split(self, ty: Type) -> (f64, f64) {
        let scale = power_of_two(by_precision(ty, 12, 32));
        let leading = (self.0 * scale).floor() / scale;
        (leading, self.0 - leading + self.1)
    }

    /// `x` less `n` times this, where `n` is an exponent and the two nearly cancel.
    pub fn take_from<'b>(self, x: Val<'b>, n: Val<'b>) -> Val<'b> {
        let (leading, rest) = self.split(x.ty);
        n.mad(-rest, n.mad(-leading, x))
    }
}

/// Pi in three parts. Each is the nearest number of `ty` to what the earlier ones leave.
pub fn pi_parts(ty: Type) -> [f64; 3] {
    let float = [std::f32::consts::PI, -8.742_278e-8, -3.430_249e-15].map(f64::from);
    by_precision(ty, float, [consts::PI, 1.224_646_799_147_353_2e-16, -2.994_769_809_718_339_7e-33])
}

/// The choice for `float`s, or that for `double`s.
pub fn by_precision<T>(ty: Type, float: T, double: T) -> T {
    if ty.kind == DOUBLE { double } else { float }
}
