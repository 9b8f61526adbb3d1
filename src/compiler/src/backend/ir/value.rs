//! Values: constants, parameters and instructions.

use inkwell::llvm_sys::prelude::{LLVMMetadataRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMValueKind};

use super::{AtomicOp, Block, Opcode, Predicate, Type, count, list, text};

/// An LLVM value. Each method says which kinds it applies to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

/// A place in the source, or none.
#[derive(Clone, Copy)]
pub struct Location(pub(super) LLVMMetadataRef);

impl Location {
    /// No place.
    pub const NONE: Self = Self(std::ptr::null_mut());
}

/// Any value.
impl Value {
    /// Its type.
    pub fn ty(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.0)))
    }

    /// Its name.
    pub fn name(self) -> String {
        let mut len = 0;
        let pointer = llvm!(LLVMGetValueName2(self.0, &mut len));
        text(pointer, len)
    }

    /// Renames it.
    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub(super) fn kind(self) -> LLVMValueKind {
        llvm!(LLVMGetValueKind(self.0))
    }

    /// Whether it is an instruction.
    pub fn is_instruction(self) -> bool {
        self.kind() == LLVMValueKind::LLVMInstructionValueKind
    }

    /// Whether it is a constant, which includes functions and the addresses of variables.
    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.0)) != 0
    }

    /// Whether it is a function or a program-scope variable.
    pub fn is_global(self) -> bool {
        !llvm!(LLVMIsAGlobalValue(self.0)).is_null()
    }

    /// Whether it is `undef` or poison.
    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.0)) != 0
    }

    /// Whether it is a constant whose bits are all zero.
    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.0)) != 0
    }

    /// Its value with the sign extended, if it is an integer constant of at most 64 bits.
    pub fn as_int(self) -> Option<i64> {
        (self.kind() == LLVMValueKind::LLVMConstantIntValueKind
            && self.ty().is_int()
            && self.ty().bits() <= 64)
            .then(|| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// A constant vector.
    pub fn vector(elements: &[Self]) -> Self {
        Self(llvm!(LLVMConstVector(elements.as_ptr().cast_mut().cast(), count(elements.len()))))
    }

    /// The operation of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            LLVMValueKind::LLVMInstructionValueKind => {
                Some(llvm!(LLVMGetInstructionOpcode(self.0)))
            }
            LLVMValueKind::LLVMConstantExprValueKind => Some(llvm!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    /// Whether it is an instruction or a constant expression with this operation.
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// What uses it, once for each use.
    pub fn users(self) -> Vec<Self> {
        list(llvm!(LLVMGetFirstUse(self.0)), |u| llvm!(LLVMGetNextUse(u)))
            .map(|u| Self(llvm!(LLVMGetUser(u))))
            .collect()
    }

    /// Whether anything uses it.
    pub fn is_used(self) -> bool {
        !llvm!(LLVMGetFirstUse(self.0)).is_null()
    }

    /// Makes all its users use `other`.
    pub fn replace_uses(self, other: Self) {
        llvm!(LLVMReplaceAllUsesWith(self.0, other.0));
    }

    /// The alignment of a memory access, an `alloca` or a variable; 0 if it states none.
    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.0))
    }

    /// Sets that alignment.
    pub fn aligned(self, bytes: u32) -> Self {
        llvm!(LLVMSetAlignment(self.0, bytes));
        self
    }
}

/// Instructions and constant expressions.
impl Value {
    /// One operand.
    pub fn operand(self, index: usize) -> Self {
        Self(llvm!(LLVMGetOperand(self.0, count(index))))
    }

    /// All operands.
    pub fn operands(self) -> Vec<Self> {
        (0..llvm!(LLVMGetNumOperands(self.0)).unsigned_abs() as usize)
            .map(|index| self.operand(index))
            .collect()
    }

    /// The indices of the operands that are `value`.
    pub fn places_of(self, value: Self) -> Vec<usize> {
        (0..)
            .zip(self.operands())
            .filter(|&(_, operand)| operand == value)
            .map(|(index, _)| index)
            .collect()
    }

    /// Changes one operand of an instruction.
    pub fn set_operand(self, index: usize, value: Self) {
        llvm!(LLVMSetOperand(self.0, count(index), value.0));
    }

    /// The type that a `getelementptr` steps through.
    pub fn source_type(self) -> Type {
        Type(llvm!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// Whether a `getelementptr` stays inside its object.
    pub fn is_in_bounds(self) -> bool {
        llvm!(LLVMIsInBounds(self.0)) != 0
    }
}

/// Instructions.
impl Value {
    /// The block that holds it.
    pub fn block(self) -> Block {
        Block(llvm!(LLVMGetInstructionParent(self.0)))
    }

    /// The instruction after it.
    pub fn next(self) -> Option<Self> {
        let next = llvm!(LLVMGetNextInstruction(self.0));
        (!next.is_null()).then_some(Self(next))
    }

    /// Deletes it. It must have no users.
    pub fn erase(self) {
        llvm!(LLVMInstructionEraseFromParent(self.0));
    }

    /// Gives its users to `other`, and deletes it.
    pub fn replace_with(self, other: Self) {
        self.replace_uses(other);
        self.erase();
    }

    /// Its place in the source.
    pub fn location(self) -> Location {
        Location(llvm!(LLVMInstructionGetDebugLoc(self.0)))
    }

    /// Its place in the source as `file:line`, if known.
    pub fn site(self) -> Option<String> {
        let line = llvm!(LLVMGetDebugLocLine(self.0));
        let mut len = 0;
        let file = llvm!(LLVMGetDebugLocFilename(self.0, &mut len));
        (line != 0).then(|| format!("{}:{line}", text(file, len as usize)))
    }

    /// The type of an `alloca`'s object.
    pub fn allocated_type(self) -> Type {
        Type(llvm!(LLVMGetAllocatedType(self.0)))
    }

    /// The index of the operand that holds the address, if this is a load, a store or an atomic.
    pub fn address_index(self) -> Option<usize> {
        match self.opcode()? {
            Opcode::LLVMLoad | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => Some(0),
            Opcode::LLVMStore => Some(1),
            _ => None,
        }
    }

    /// A pointer, and each that it comes from by a `getelementptr`. The last is not one.
    pub fn with_bases(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |p| p.is(Opcode::LLVMGetElementPtr).then(|| p.operand(0)))
    }

    /// Whether a memory access is volatile.
    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.0)) != 0
    }

    /// Makes it so.
    pub fn volatile(self) -> Self {
        llvm!(LLVMSetVolatile(self.0, 1));
        self
    }

    /// Whether a memory access is atomic.
    pub fn is_atomic(self) -> bool {
        !(self.is(Opcode::LLVMLoad) || self.is(Opcode::LLVMStore))
            || llvm!(LLVMGetOrdering(self.0)) != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
    }

    /// Whether an atomic operation is marked as seen by one thread only.
    pub fn is_single_thread(self) -> bool {
        llvm!(LLVMIsAtomicSingleThread(self.0)) != 0
    }

    /// Marks an atomic operation as seen by one thread only.
    pub fn set_single_thread(self) {
        llvm!(LLVMSetAtomicSingleThread(self.0, 1));
    }

    /// The operation of an `atomicrmw`.
    pub fn atomic_op(self) -> AtomicOp {
        llvm!(LLVMGetAtomicRMWBinOp(self.0))
    }

    /// The predicate of an `icmp`.
    pub fn predicate(self) -> Predicate {
        llvm!(LLVMGetICmpPredicate(self.0))
    }

    /// Whether an `add`, `sub`, `mul` or `shl` promises not to wrap, as signed or as unsigned.
    pub fn never_wraps(self, signed: bool) -> bool {
        (if signed { llvm!(LLVMGetNSW(self.0)) } else { llvm!(LLVMGetNUW(self.0)) }) != 0
    }

    /// Whether the operands of an `or` have no bit in common.
    pub fn is_disjoint(self) -> bool {
        llvm!(LLVMGetIsDisjoint(self.0)) != 0
    }

    /// Whether the operand of a `zext` is not negative.
    pub fn is_non_negative(self) -> bool {
        llvm!(LLVMGetNNeg(self.0)) != 0
    }

    /// Copies the fast-math flags of `other` that cannot make a value poison, where both have any.
    pub fn with_math_flags_of(self, other: Self) -> Self {
        use inkwell::llvm_sys::{LLVMFastMathNoInfs, LLVMFastMathNoNaNs};
        let has_flags = |value: Self| {
            value.is_instruction() && llvm!(LLVMCanValueUseFastMathFlags(value.0)) != 0
        };
        if has_flags(self) && has_flags(other) {
            let flags =
                llvm!(LLVMGetFastMathFlags(other.0)) & !(LLVMFastMathNoInfs | LLVMFastMathNoNaNs);
            llvm!(LLVMSetFastMathFlags(self.0, flags));
        }
        self
    }

    /// The selection of a `shufflevector`. An element that is `None` is poison.
    pub fn shuffle_mask(self) -> Vec<Option<usize>> {
        (0..llvm!(LLVMGetNumMaskElements(self.0)))
            .map(|index| usize::try_from(llvm!(LLVMGetMaskValue(self.0, index))).ok())
            .collect()
    }

    /// The path of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        let (pointer, len) = (llvm!(LLVMGetIndices(self.0)), llvm!(LLVMGetNumIndices(self.0)));
        // SAFETY: the instruction owns that many indices, and at least one.
        unsafe { std::slice::from_raw_parts(pointer, len as usize) }.to_vec()
    }

    /// The values of a `phi`, each with the block that it comes from.
    pub fn incoming(self) -> Vec<(Self, Block)> {
        (0..llvm!(LLVMCountIncoming(self.0)))
            .map(|i| {
                (
                    Self(llvm!(LLVMGetIncomingValue(self.0, i))),
                    Block(llvm!(LLVMGetIncomingBlock(self.0, i))),
                )
            })
            .collect()
    }

    /// Adds a value to a `phi`.
    pub fn add_incoming(self, mut value: Self, mut from: Block) {
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    /// The function that this calls directly, if it is such a call.
    pub fn callee(self) -> Option<Self> {
        let callee = self.is(Opcode::LLVMCall).then(|| Self(llvm!(LLVMGetCalledValue(self.0))))?;
        (callee.kind() == LLVMValueKind::LLVMFunctionValueKind).then_some(callee)
    }

    /// The name of the intrinsic that this calls, without the `llvm.` and the types.
    pub fn intrinsic(self) -> Option<String> {
        let id = llvm!(LLVMGetIntrinsicID(self.callee()?.0));
        if id == 0 {
            return None;
        }
        let mut len = 0;
        let pointer = llvm!(LLVMIntrinsicGetName(id, &mut len));
        text(pointer, len).strip_prefix("llvm.").map(str::to_owned)
    }

    /// Whether this calls the named intrinsic.
    pub fn calls(self, intrinsic: &str) -> bool {
        self.intrinsic().is_some_and(|name| name == intrinsic)
    }

    /// The arguments of a call.
    pub fn arguments(self) -> Vec<Self> {
        (0..llvm!(LLVMGetNumArgOperands(self.0)) as usize)
            .map(|index| self.operand(index))
            .collect()
    }

    /// The condition of a branch or a switch that has one.
    pub fn condition(self) -> Option<Self> {
        let conditional = match self.opcode()? {
            Opcode::LLVMBr => llvm!(LLVMIsConditional(self.0)) != 0,
            opcode => opcode == Opcode::LLVMSwitch,
        };
        conditional.then(|| self.operand(0))
    }
}
