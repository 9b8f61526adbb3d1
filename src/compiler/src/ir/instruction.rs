//! What instructions have besides their operands.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{
    LLVMAtomicOrdering, LLVMFastMathAllowReassoc, LLVMFastMathNoInfs, LLVMFastMathNoNaNs,
};

use super::ffi::{self, count};
use super::handles::{Block, Function, Type, Value};
use super::opcode::{AtomicOp, Opcode, Predicate};

/// The instructions that reach memory through one pointer.
const ACCESSES: &[Opcode] =
    &[Opcode::Load, Opcode::Store, Opcode::AtomicRmw, Opcode::AtomicCmpXchg];

/// Any instruction.
impl<'m> Value<'m> {
    #[track_caller]
    pub(super) fn instruction(self) -> LLVMValueRef {
        self.of_class(LLVMIsAInstruction)
    }

    /// The block that holds it.
    #[track_caller]
    pub fn block(self) -> Block<'m> {
        // SAFETY: it is an instruction.
        unsafe { Block::new(self.module, LLVMGetInstructionParent(self.instruction())) }
    }

    /// The function that holds it, if it is an instruction or a parameter.
    pub fn parent(self) -> Option<Function<'m>> {
        if self.is_a(LLVMIsAArgument) {
            // SAFETY: it is a parameter.
            return unsafe { Self::new(self.module, LLVMGetParamParent(self.raw)) }.as_function();
        }
        self.is_instruction().then(|| self.block().function())
    }

    /// The instruction after it.
    pub fn next(self) -> Option<Self> {
        // SAFETY: it is an instruction in a block.
        unsafe { Self::maybe(self.module, LLVMGetNextInstruction(self.instruction())) }
    }

    /// The instruction before it.
    pub fn previous(self) -> Option<Self> {
        // SAFETY: it is an instruction in a block.
        unsafe { Self::maybe(self.module, LLVMGetPreviousInstruction(self.instruction())) }
    }

    /// Changes one operand to another of its type or, if it is a pointer, of any address space.
    pub fn set_operand(self, index: usize, value: Value<'_>) {
        let (old, new) = (self.operand(index).ty(), value.ty());
        assert!(old == new || old.is_pointer() && new.is_pointer(), "an operand changes type");
        // SAFETY: it is an instruction with such an operand.
        unsafe { LLVMSetOperand(self.instruction(), count(index), value.live_in(self.module)) }
    }

    /// Removes it from its function. It must have no users.
    #[track_caller]
    pub fn erase(self) {
        assert!(!self.is_used(), "an instruction is erased while in use");
        self.unlink();
    }

    /// Takes an instruction out of its block and out of its operands' lists of uses.
    pub(super) fn unlink(self) {
        let raw = self.instruction();
        // SAFETY: an operand may be null as long as nothing reads it, which `is_erased` sees to.
        unsafe {
            LLVMInstructionRemoveFromParent(raw);
            for index in 0..LLVMGetNumOperands(raw).unsigned_abs() {
                LLVMSetOperand(raw, index, std::ptr::null_mut());
            }
        }
        self.module.erased.borrow_mut().instructions.push(raw);
    }

    /// Gives its users to `other`, and erases it.
    pub fn replace_with(self, other: Value<'_>) {
        self.replace_uses(other);
        self.erase();
    }
}

/// Memory.
impl<'m> Value<'m> {
    /// The type of an `alloca`'s object.
    pub fn allocated_type(self) -> Type<'m> {
        // SAFETY: it is an `alloca`.
        unsafe { Type::new(self.module, LLVMGetAllocatedType(self.of_opcode(&[Opcode::Alloca]))) }
    }

    /// The size of an `alloca`'s object, unless only the running program knows it.
    pub fn allocated_size(self) -> Option<u64> {
        Some(self.allocated_type().size().saturating_mul(self.operand(0).as_uint()?))
    }

    /// The index of the operand that holds the address, if this is a load, a store or an atomic.
    pub fn address_index(self) -> Option<usize> {
        let opcode = self.opcode().filter(|opcode| ACCESSES.contains(opcode))?;
        Some(usize::from(opcode == Opcode::Store))
    }

    /// The address, if this is a load, a store or an atomic.
    pub fn address(self) -> Option<Self> {
        self.address_index().map(|index| self.operand(index))
    }

    /// The type of what a load, a store or an atomic reads or writes.
    pub fn accessed_type(self) -> Type<'m> {
        match self.address_index().expect("it is an access") {
            0 if self.is(Opcode::Load) => self.ty(),
            address => self.operand(1 - address).ty(),
        }
    }

    /// Whether it is a volatile access.
    pub fn is_volatile(self) -> bool {
        // SAFETY: it is an access.
        self.address_index().is_some() && unsafe { LLVMGetVolatile(self.raw) != 0 }
    }

    /// Makes an access volatile.
    pub fn volatile(self) -> Self {
        self.set_volatile(true);
        self
    }

    /// Says whether an access is volatile.
    pub fn set_volatile(self, is_volatile: bool) {
        // SAFETY: it is an access.
        unsafe { LLVMSetVolatile(self.of_opcode(ACCESSES), is_volatile.into()) };
    }

    /// Whether it is an atomic access.
    pub fn is_atomic(self) -> bool {
        match self.opcode() {
            Some(Opcode::AtomicRmw | Opcode::AtomicCmpXchg) => true,
            // SAFETY: loads and stores have an ordering.
            Some(Opcode::Load | Opcode::Store) => unsafe {
                LLVMGetOrdering(self.raw) != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
            },
            _ => false,
        }
    }

    /// Whether it is an atomic access that is marked as seen by one thread only.
    pub fn is_single_thread(self) -> bool {
        // SAFETY: it is an atomic access.
        self.is_atomic() && unsafe { LLVMIsAtomicSingleThread(self.raw) != 0 }
    }

    /// Marks an atomic access as seen by one thread only.
    pub fn set_single_thread(self) {
        assert!(self.is_atomic(), "the access is not atomic");
        // SAFETY: it is an atomic access.
        unsafe { LLVMSetAtomicSingleThread(self.raw, 1) }
    }

    /// The operation, if this is an `atomicrmw` and that is one for integers.
    pub fn atomic_op(self) -> Option<AtomicOp> {
        let raw = self.is(Opcode::AtomicRmw).then_some(self.raw)?;
        // SAFETY: it is an `atomicrmw`.
        AtomicOp::from_raw(unsafe { LLVMGetAtomicRMWBinOp(raw) })
    }
}

/// Arithmetic.
impl Value<'_> {
    /// The predicate, if this is an `icmp`.
    pub fn predicate(self) -> Option<Predicate> {
        let raw = self.is(Opcode::ICmp).then_some(self.raw)?;
        // SAFETY: it is an `icmp`.
        Predicate::from_raw(unsafe { LLVMGetICmpPredicate(raw) })
    }

    fn has_flag(self, opcodes: &[Opcode], get: unsafe extern "C" fn(LLVMValueRef) -> i32) -> bool {
        // SAFETY: it is an instruction with one of the operations that have the flag.
        self.is_instruction()
            && opcodes.iter().any(|&it| self.is(it))
            && unsafe { get(self.raw) != 0 }
    }

    /// Whether it is an `add`, `sub`, `mul` or `shl` that promises not to wrap, as signed or unsigned.
    pub fn never_wraps(self, signed: bool) -> bool {
        let opcodes = [Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Shl];
        self.has_flag(&opcodes, if signed { LLVMGetNSW } else { LLVMGetNUW })
    }

    /// Whether it is an `or` whose operands have no bit in common.
    pub fn is_disjoint(self) -> bool {
        self.has_flag(&[Opcode::Or], LLVMGetIsDisjoint)
    }

    /// Whether it is a `zext` or a `uitofp` whose operand is not negative.
    pub fn is_non_negative(self) -> bool {
        self.has_flag(&[Opcode::ZExt, Opcode::UIToFP], LLVMGetNNeg)
    }

    /// Whether it is a floating-point operation that may be reordered.
    pub fn may_reassociate(self) -> bool {
        // SAFETY: any value may be asked whether it has such flags, and then this one does.
        unsafe {
            self.is_instruction()
                && LLVMCanValueUseFastMathFlags(self.raw) != 0
                && LLVMGetFastMathFlags(self.raw) & LLVMFastMathAllowReassoc != 0
        }
    }

    /// Copies the fast-math flags of `other` that cannot make a value poison, where both have any.
    pub fn with_math_flags_of(self, other: Value<'_>) -> Self {
        // SAFETY: any value may be asked whether it has such flags, and both instructions do.
        unsafe {
            let has_flags =
                |it: Value<'_>| it.is_instruction() && LLVMCanValueUseFastMathFlags(it.raw) != 0;
            if has_flags(self) && has_flags(other) {
                let poisoning = LLVMFastMathNoInfs | LLVMFastMathNoNaNs;
                LLVMSetFastMathFlags(self.raw, LLVMGetFastMathFlags(other.raw) & !poisoning);
            }
        }
        self
    }

    /// The selection of a `shufflevector`. An element that is `None` is poison.
    pub fn shuffle_mask(self) -> Vec<Option<u32>> {
        let raw = self.of_class(LLVMIsAShuffleVectorInst);
        // SAFETY: it is a `shufflevector`, and each index is in range.
        unsafe {
            let element = |index| u32::try_from(LLVMGetMaskValue(raw, index)).ok();
            (0..LLVMGetNumMaskElements(raw)).map(element).collect()
        }
    }

    /// The path of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        let raw = self.of_opcode(&[Opcode::ExtractValue, Opcode::InsertValue]);
        // SAFETY: such an instruction owns that many indices, and at least one.
        unsafe { std::slice::from_raw_parts(LLVMGetIndices(raw), LLVMGetNumIndices(raw) as usize) }
            .to_vec()
    }
}

/// Control.
impl<'m> Value<'m> {
    /// The values of a `phi`, each with the block that it comes from.
    pub fn incoming(self) -> Vec<(Self, Block<'m>)> {
        let raw = self.of_opcode(&[Opcode::Phi]);
        // SAFETY: it is a `phi`, which has a block for each operand.
        let block = |index| unsafe { Block::new(self.module, LLVMGetIncomingBlock(raw, index)) };
        self.operands().into_iter().zip((0..).map(block)).collect()
    }

    /// Adds a value to a `phi`.
    pub fn add_incoming(self, value: Value<'_>, from: Block<'_>) {
        assert!(value.ty() == self.ty(), "a phi has values of one type");
        let (mut value, mut from) = (value.live_in(self.module), from.raw_in(self.module));
        // SAFETY: it is a `phi`, and each list has one member.
        unsafe { LLVMAddIncoming(self.of_opcode(&[Opcode::Phi]), &mut value, &mut from, 1) }
    }

    /// The condition, if this is a switch or a branch that has one.
    pub fn condition(self) -> Option<Self> {
        // A conditional branch has two blocks besides.
        let conditional =
            self.is(Opcode::Switch) || self.is(Opcode::Br) && self.operands().len() > 1;
        conditional.then(|| self.operand(0))
    }

    /// The function that this calls directly, if it is such a call.
    pub fn callee(self) -> Option<Function<'m>> {
        let raw = self.is(Opcode::Call).then(|| self.instruction())?;
        // SAFETY: it is a call.
        unsafe { Self::new(self.module, LLVMGetCalledValue(raw)) }.as_function()
    }

    /// The arguments of a call.
    pub fn arguments(self) -> Vec<Self> {
        // SAFETY: it is a call.
        let len = unsafe { LLVMGetNumArgOperands(self.of_opcode(&[Opcode::Call])) };
        let mut operands = self.operands();
        operands.truncate(len as usize);
        operands
    }

    /// The name of the intrinsic that this calls, without the `llvm.` and the types.
    pub fn intrinsic(self) -> Option<String> {
        let (callee, mut len) = (self.callee()?, 0);
        // SAFETY: any function may be asked for its id, and any id but 0 has a name.
        let name = unsafe {
            let id = Some(LLVMGetIntrinsicID(callee.raw)).filter(|&id| id != 0)?;
            ffi::text(LLVMIntrinsicGetName(id, &mut len), len)
        };
        name.strip_prefix("llvm.").map(str::to_owned)
    }

    /// Whether this calls the named intrinsic.
    pub fn calls(self, intrinsic: &str) -> bool {
        self.intrinsic().is_some_and(|name| name == intrinsic)
    }
}
