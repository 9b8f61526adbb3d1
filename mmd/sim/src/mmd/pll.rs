//! A PLL that takes any settings and is always locked. The simulation has no clock for it to change.

use fabricl_format::board::Pll;
use fabricl_format::registers::pll::*;

/// The one entry of a 28 nm PLL's ROM: 250 MHz from a 100 MHz reference, as `kHz m n k c0 c1 r cp div`.
const SETTINGS: [u32; 9] = [250_000, 10, 1, 0, 4, 2, 2000, 20, 2];

/// The register at this offset.
pub fn register(pll: Pll, offset: u64) -> u32 {
    const APPLIED: u64 = RECONFIG_28NM + nm28::STATUS;
    match (pll, offset) {
        (Pll::Nm28, VERSION) => VERSION_28NM,
        (Pll::Nm20, VERSION) => VERSION_20NM,
        (_, RESET | LOCK) | (Pll::Nm28, APPLIED) => 1,
        (Pll::Nm28, _) => (SETTINGS_ROM..)
            .step_by(4)
            .zip(SETTINGS)
            .find_map(|(at, word)| (at == offset).then_some(word))
            .unwrap_or(0),
        _ => 0,
    }
}
