//! What may trap and what must.

use super::ir::{Builder, Opcode, Unit, Value};

/// Makes integer division total. OpenCL leaves the result of dividing by zero, or of an overflowing
/// division, unspecified, but does not let it trap as the processor would. Both divide by 1 here.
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
        let safe = if signed {
            let dividend = builder.freeze(division.operand(0));
            division.set_operand(0, dividend);
            let lowest = builder.shl(ty.int(1), ty.int(i64::from(ty.scalar().bits()) - 1));
            let overflows =
                builder.and(builder.equal(dividend, lowest), builder.equal(divisor, ty.int(-1)));
            builder.select(
                builder.or(builder.equal(divisor, ty.zero()), overflows),
                ty.int(1),
                divisor,
            )
        } else {
            builder.intrinsic("umax", &[ty], &[divisor, ty.int(1)])
        };
        division.set_operand(1, safe);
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
