//! Arithmetic, comparisons and conversions, on scalars and on vectors alike.

use llvm_sys::core::*;

use super::position::Builder;
use crate::ir::ffi::UNNAMED;
use crate::ir::handles::{Type, Value};
use crate::ir::opcode::{Opcode, Predicate};

macro_rules! binary_operations {
    ($($method:ident $opcode:ident),*) => {$(
        #[doc = concat!("An `", stringify!($method), "` that promises nothing about overflow.")]
        #[track_caller]
        pub fn $method(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
            self.binary(Opcode::$opcode, left, right)
        }
    )*};
}

impl<'m> Builder<'m> {
    binary_operations!(add Add, sub Sub, mul Mul, and And, or Or, xor Xor, shl Shl, lshr LShr);

    /// Any binary operation.
    #[track_caller]
    pub fn binary(&self, opcode: Opcode, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        let scalar = left.ty().scalar();
        let fits = opcode.is_integer_arithmetic() && scalar.is_int()
            || opcode.is_float_arithmetic() && scalar.is_float();
        assert!(fits && left.ty() == right.ty(), "{opcode:?} does not take these types");
        let [left, right] = self.operands([left, right]);
        // SAFETY: the operands are of one type, which the operation takes.
        unsafe {
            Value::new(self.module, LLVMBuildBinOp(self.raw(), opcode.into(), left, right, UNNAMED))
        }
    }

    /// The complement.
    pub fn not(&self, value: Value<'m>) -> Value<'m> {
        self.xor(value, value.ty().int(-1))
    }

    /// The floating-point negative.
    pub fn negate(&self, value: Value<'m>) -> Value<'m> {
        assert!(value.ty().scalar().is_float(), "the value is not floating-point");
        let [value] = self.operands([value]);
        // SAFETY: the operand is floating-point.
        unsafe { Value::new(self.module, LLVMBuildFNeg(self.raw(), value, UNNAMED)) }
    }

    /// A comparison of integers or pointers.
    #[track_caller]
    pub fn compare(&self, test: Predicate, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        let scalar = left.ty().scalar();
        assert!((scalar.is_int() || scalar.is_pointer()) && left.ty() == right.ty());
        let [left, right] = self.operands([left, right]);
        // SAFETY: the operands are of one type, which the operation takes.
        unsafe {
            Value::new(self.module, LLVMBuildICmp(self.raw(), test.into(), left, right, UNNAMED))
        }
    }

    /// The comparison that `model` makes, of other operands.
    pub fn compare_like(&self, model: Value<'m>, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        if let Some(predicate) = model.predicate() {
            return self.compare(predicate, left, right);
        }
        assert!(left.ty().scalar().is_float() && left.ty() == right.ty());
        let (model, [left, right]) =
            (model.of_opcode(&[Opcode::FCmp]), self.operands([left, right]));
        // SAFETY: the model is an `fcmp`, and the operands are of one floating-point type.
        unsafe {
            let test = LLVMGetFCmpPredicate(model);
            Value::new(self.module, LLVMBuildFCmp(self.raw(), test, left, right, UNNAMED))
        }
    }

    /// Whether two integers are equal.
    pub fn equal(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        self.compare(Predicate::Eq, left, right)
    }

    /// Whether an unsigned integer is below another.
    pub fn below(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        self.compare(Predicate::Ult, left, right)
    }

    /// Whether an integer is not zero.
    pub fn non_zero(&self, value: Value<'m>) -> Value<'m> {
        self.compare(Predicate::Ne, value, value.ty().zero())
    }

    /// The smaller of two unsigned integers.
    pub fn min(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        self.intrinsic("umin", &[left.ty()], &[left, right])
    }

    /// The lower of two signed numbers.
    pub fn signed_min(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        self.intrinsic("smin", &[left.ty()], &[left, right])
    }

    /// The higher of two signed numbers.
    pub fn signed_max(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        self.intrinsic("smax", &[left.ty()], &[left, right])
    }

    /// A choice between two values.
    #[track_caller]
    pub fn select(&self, condition: Value<'m>, yes: Value<'m>, no: Value<'m>) -> Value<'m> {
        let boolean = self.module.int(1);
        assert!([boolean, boolean.shaped_like(yes.ty())].contains(&condition.ty()));
        assert!(yes.ty() == no.ty(), "the choices differ in type");
        let [condition, yes, no] = self.operands([condition, yes, no]);
        // SAFETY: the choices are of one type, and the condition fits that.
        unsafe { Value::new(self.module, LLVMBuildSelect(self.raw(), condition, yes, no, UNNAMED)) }
    }

    /// The value, or an arbitrary one in place of poison.
    pub fn freeze(&self, value: Value<'m>) -> Value<'m> {
        let [value] = self.operands([value]);
        // SAFETY: the instruction takes its type from any operand.
        unsafe { Value::new(self.module, LLVMBuildFreeze(self.raw(), value, UNNAMED)) }
    }

    /// Any conversion. Nothing, if the value has the type already.
    #[track_caller]
    pub fn cast(&self, opcode: Opcode, value: Value<'m>, to: Type<'m>) -> Value<'m> {
        if value.ty() == to {
            return value;
        }
        assert!(converts(opcode, value.ty(), to), "{opcode:?} does not convert these types");
        let ([value], to) = (self.operands([value]), to.raw_in(self.module));
        // SAFETY: the operation converts between these types.
        unsafe {
            Value::new(self.module, LLVMBuildCast(self.raw(), opcode.into(), value, to, UNNAMED))
        }
    }

    /// The same bits as another type.
    #[track_caller]
    pub fn bitcast(&self, value: Value<'m>, to: Type<'m>) -> Value<'m> {
        self.cast(Opcode::BitCast, value, to)
    }

    /// An integer cut or extended to another width.
    #[track_caller]
    pub fn resize(&self, value: Value<'m>, to: Type<'m>, signed: bool) -> Value<'m> {
        let opcode = match to.scalar().bits() < value.ty().scalar().bits() {
            true => Opcode::Trunc,
            false if signed => Opcode::SExt,
            false => Opcode::ZExt,
        };
        self.cast(opcode, value, to)
    }

    /// A pointer as a 64-bit integer.
    pub fn address(&self, pointer: Value<'m>) -> Value<'m> {
        self.cast(Opcode::PtrToInt, pointer, self.module.int(64).shaped_like(pointer.ty()))
    }
}

/// Whether an operation converts one type to another.
fn converts(opcode: Opcode, from: Type<'_>, to: Type<'_>) -> bool {
    let (a, b) = (from.scalar(), to.scalar());
    if opcode == Opcode::BitCast {
        let is_number = |ty: Type<'_>| ty.is_int() || ty.is_float();
        return is_number(a) && is_number(b) && a.bits() * from.len() == b.bits() * to.len();
    }
    let same_shape = from.is_vector() == to.is_vector() && from.len() == to.len();
    same_shape
        && match opcode {
            Opcode::Trunc => a.is_int() && b.is_int() && a.bits() > b.bits(),
            Opcode::ZExt | Opcode::SExt => a.is_int() && b.is_int() && a.bits() < b.bits(),
            Opcode::FPTrunc => a.is_float() && b.is_float() && a.bits() > b.bits(),
            Opcode::FPExt => a.is_float() && b.is_float() && a.bits() < b.bits(),
            Opcode::FPToUI | Opcode::FPToSI => a.is_float() && b.is_int(),
            Opcode::UIToFP | Opcode::SIToFP => a.is_int() && b.is_float(),
            Opcode::PtrToInt => a.is_pointer() && b.is_int(),
            Opcode::IntToPtr => a.is_int() && b.is_pointer(),
            Opcode::AddrSpaceCast => a.is_pointer() && b.is_pointer(),
            _ => false,
        }
}
