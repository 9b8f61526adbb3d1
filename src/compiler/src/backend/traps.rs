//! What may trap and what must.

use super::ir::{Builder, Opcode, Unit, Value};

/// Makes integer division total. OpenCL leaves the result of dividing by zero, or of an overflowing
/// division, unspecified, but does not let it trap as the processor would. So 0 and -1 become 1 here,
/// whatever the dividend: a divisor that all work-items share then stays so.
pub fn guard_division(unit: Unit, function: Value) {
    for division in function.instructions() {
        let signed = match division.opcode() {
            Some(Opcode::LLVMSDiv | Opcode::LLVMSRem) => true,
            Some(Opcode::LLVMUDiv | Opcode::LLVMURem) => false,
            _ => continue,
        };
        if division.operand(1).as_int().is_some_and(|divisor| divisor != 0 && divisor != -1) {
            continue;
        }
        let (builder, ty) = (Builder::before(unit, division), division.ty());
        let divisor = builder.freeze(division.operand(1));
        if !signed {
            division.set_operand(1, builder.intrinsic("umax", &[ty], &[divisor, ty.int(1)]));
            continue;
        }
        let is_risky = builder.below(builder.add(divisor, ty.int(1)), ty.int(2));
        let mut result = builder
            .copy(division, &[division.operand(0), builder.select(is_risky, ty.int(1), divisor)]);
        if division.is(Opcode::LLVMSDiv) {
            let negated = builder.sub(ty.zero(), result);
            result = builder.select(builder.equal(divisor, ty.int(-1)), negated, result);
        }
        division.replace_with(result);
    }
}

/// Makes a kernel fault where it reaches what cannot be reached, and not run on into other code.
pub fn trap_unreachable(unit: Unit, function: Value) {
    for end in function
        .blocks()
        .into_iter()
        .map(|block| block.terminator())
        .filter(|end| end.is(Opcode::LLVMUnreachable))
    {
        Builder::before(unit, end).intrinsic("trap", &[], &[]);
    }
}
