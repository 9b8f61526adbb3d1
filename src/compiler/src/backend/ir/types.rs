//! Types, and constants of them.

use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMTypeRef};

use super::{Kind, Value, count};

/// An LLVM type.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

impl Type {
    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetTypeContext(self.0))
    }

    /// What sort of type this is.
    pub fn kind(self) -> Kind {
        llvm!(LLVMGetTypeKind(self.0))
    }

    /// Whether it is a scalar integer.
    pub fn is_int(self) -> bool {
        self.kind() == Kind::LLVMIntegerTypeKind
    }

    /// Whether it is a scalar pointer.
    pub fn is_pointer(self) -> bool {
        self.kind() == Kind::LLVMPointerTypeKind
    }

    /// Whether it is a vector.
    pub fn is_vector(self) -> bool {
        self.kind() == Kind::LLVMVectorTypeKind
    }

    /// Whether it is `void`.
    pub fn is_void(self) -> bool {
        self.kind() == Kind::LLVMVoidTypeKind
    }

    /// The width of an integer, a pointer or a floating-point number; 0 for other types.
    pub fn bits(self) -> u32 {
        match self.kind() {
            Kind::LLVMIntegerTypeKind => llvm!(LLVMGetIntTypeWidth(self.0)),
            Kind::LLVMHalfTypeKind => 16,
            Kind::LLVMFloatTypeKind => 32,
            Kind::LLVMDoubleTypeKind | Kind::LLVMPointerTypeKind => 64,
            _ => 0,
        }
    }

    /// Whether it is a scalar of a width that the processor has, so that a vector of it lies in memory
    /// as an array does. Other integers are packed bit by bit.
    pub fn is_native(self) -> bool {
        matches!(self.bits(), 8 | 16 | 32 | 64)
    }

    /// The address space of a pointer.
    pub fn space(self) -> u32 {
        llvm!(LLVMGetPointerAddressSpace(self.0))
    }

    /// The length of a vector or an array, or the number of a structure's fields; 1 for a scalar.
    pub fn len(self) -> u32 {
        match self.kind() {
            Kind::LLVMVectorTypeKind => llvm!(LLVMGetVectorSize(self.0)),
            Kind::LLVMArrayTypeKind => {
                u32::try_from(llvm!(LLVMGetArrayLength2(self.0))).unwrap_or(u32::MAX)
            }
            Kind::LLVMStructTypeKind => llvm!(LLVMCountStructElementTypes(self.0)),
            _ => 1,
        }
    }

    /// The type of a member of a vector, an array or a structure. A scalar is its own only member.
    pub fn member(self, index: u32) -> Self {
        match self.kind() {
            Kind::LLVMVectorTypeKind | Kind::LLVMArrayTypeKind => {
                Self(llvm!(LLVMGetElementType(self.0)))
            }
            Kind::LLVMStructTypeKind => Self(llvm!(LLVMStructGetTypeAtIndex(self.0, index))),
            _ => self,
        }
    }

    /// The element of a vector, or the type itself.
    pub fn scalar(self) -> Self {
        if self.is_vector() { self.member(0) } else { self }
    }

    /// A vector of this type.
    pub fn vector(self, len: u32) -> Self {
        Self(llvm!(LLVMVectorType(self.0, len)))
    }

    /// This scalar type, as a vector if `other` is one.
    pub fn shaped_like(self, other: Self) -> Self {
        if other.is_vector() { self.vector(other.len()) } else { self }
    }

    /// An array of this type.
    pub fn array(self, len: u64) -> Self {
        Self(llvm!(LLVMArrayType2(self.0, len)))
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Self]) -> Self {
        Self(llvm!(LLVMFunctionType(
            self.0,
            parameters.as_ptr().cast_mut().cast(),
            count(parameters.len()),
            0
        )))
    }

    /// An integer constant, repeated if this is a vector.
    pub fn int(self, value: i64) -> Value {
        if self.is_vector() {
            return Value::vector(&vec![self.scalar().int(value); self.len() as usize]);
        }
        Value(llvm!(LLVMConstInt(self.0, value.cast_unsigned(), 1)))
    }

    /// The constant whose bits are all zero.
    pub fn zero(self) -> Value {
        Value(llvm!(LLVMConstNull(self.0)))
    }

    /// The poison value.
    pub fn poison(self) -> Value {
        Value(llvm!(LLVMGetPoison(self.0)))
    }
}
