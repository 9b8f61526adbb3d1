//! One handle for every kind of LLVM value.
//!
//! inkwell has a type for each kind, panics on those that it does not know, and cannot look inside
//! constants or metadata attachments. Here a question that does not apply to a value has the
//! answer `None`, or an empty list. As with inkwell's, a handle must not be used after its value
//! is erased.

use std::marker::PhantomData;

pub use inkwell::llvm_sys::LLVMOpcode as Opcode;
use inkwell::llvm_sys::LLVMTypeKind;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::types::{AnyTypeEnum, BasicTypeEnum};
use inkwell::values::{AsValueRef, BasicValueEnum, FunctionValue, GlobalValue, InstructionValue};

/// Any value: an instruction, argument, constant, global, function or metadata node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value<'ctx>(LLVMValueRef, PhantomData<&'ctx ()>);

/// One of LLVM's `LLVMIsA...` functions.
type Test = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

/// Copies text that LLVM owns.
///
/// # Safety
/// `start` is null, or points to `length` bytes.
unsafe fn copy(start: *const std::ffi::c_char, length: usize) -> Vec<u8> {
    if start.is_null() {
        return Vec::new();
    }
    // SAFETY: the caller vouches for the range.
    unsafe { std::slice::from_raw_parts(start.cast(), length).to_vec() }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl<'ctx> Value<'ctx> {
    /// The handle of one of inkwell's values.
    pub fn of(value: impl AsValueRef + 'ctx) -> Self {
        Self(value.as_value_ref(), PhantomData)
    }

    fn wrap(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }

    /// The handle for LLVM's C API.
    pub fn raw(self) -> LLVMValueRef {
        self.0
    }

    /// Whether it is of a class, as in `value.is(LLVMIsAConstant)`.
    fn is(self, test: Test) -> bool {
        // SAFETY: the class tests accept any value.
        !unsafe { test(self.0) }.is_null()
    }

    /// Whether it is a constant. The address of a global is one.
    pub fn is_constant(self) -> bool {
        self.is(LLVMIsAConstant)
    }

    /// Whether it is a constant that is all zeros, undefined or poison.
    pub fn is_blank(self) -> bool {
        // SAFETY: both tests accept any value.
        unsafe { LLVMIsNull(self.0) != 0 || LLVMIsUndef(self.0) != 0 }
    }

    /// inkwell's handle, if it is a function.
    pub fn function(self) -> Option<FunctionValue<'ctx>> {
        // SAFETY: it is a function.
        self.is(LLVMIsAFunction).then(|| unsafe { FunctionValue::new(self.0) })?
    }

    /// inkwell's handle, if it is a global variable.
    pub fn global(self) -> Option<GlobalValue<'ctx>> {
        // SAFETY: it is a global variable.
        self.is(LLVMIsAGlobalVariable).then(|| unsafe { GlobalValue::new(self.0) })
    }

    /// inkwell's handle, if it is an instruction.
    pub fn instruction(self) -> Option<InstructionValue<'ctx>> {
        // SAFETY: it is an instruction.
        self.is(LLVMIsAInstruction).then(|| unsafe { InstructionValue::new(self.0) })
    }

    /// inkwell's handle, if it is a number, pointer, vector or aggregate.
    pub fn basic(self) -> Option<BasicValueEnum<'ctx>> {
        // SAFETY: it has a basic type.
        self.basic_type().map(|_| unsafe { BasicValueEnum::new(self.0) })
    }

    /// Its type, if it is a number, pointer, vector or aggregate.
    pub fn basic_type(self) -> Option<BasicTypeEnum<'ctx>> {
        use LLVMTypeKind::*;
        // SAFETY: every value has a type, and inkwell knows all the kinds that pass the test.
        unsafe {
            let raw = LLVMTypeOf(self.0);
            let other = matches!(
                LLVMGetTypeKind(raw),
                LLVMLabelTypeKind
                    | LLVMMetadataTypeKind
                    | LLVMTokenTypeKind
                    | LLVMTargetExtTypeKind
            );
            if other { None } else { AnyTypeEnum::new(raw).try_into().ok() }
        }
    }

    /// The address space, if it is a pointer.
    pub fn address_space(self) -> Option<u32> {
        // SAFETY: the type is a pointer type.
        let space = || unsafe { LLVMGetPointerAddressSpace(LLVMTypeOf(self.0)) };
        self.basic_type()?.is_pointer_type().then(space)
    }

    /// Its name; empty if it has none.
    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: any value may be asked, and LLVM gives the length.
        text(&unsafe { copy(LLVMGetValueName2(self.0, &mut length), length) })
    }

    /// Renames it.
    pub fn set_name(self, name: &str) {
        // SAFETY: LLVM copies exactly this range.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// The operation of an instruction or constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        // SAFETY: each call is made on its own class.
        unsafe {
            if self.is(LLVMIsAInstruction) {
                Some(LLVMGetInstructionOpcode(self.0))
            } else {
                self.is(LLVMIsAConstantExpr).then(|| LLVMGetConstOpcode(self.0))
            }
        }
    }

    /// The operands of an instruction, constant or metadata node. Null ones are left out.
    pub fn operands(self) -> Vec<Self> {
        if !self.is(LLVMIsAUser) && !self.is(LLVMIsAMDNode) {
            return Vec::new();
        }
        // SAFETY: users and nodes have operands, and each index is in range.
        unsafe {
            let count = LLVMGetNumOperands(self.0).unsigned_abs();
            (0..count).filter_map(|index| Self::wrap(LLVMGetOperand(self.0, index))).collect()
        }
    }

    /// One of [`Self::operands`].
    pub fn operand(self, index: usize) -> Option<Self> {
        self.operands().get(index).copied()
    }

    /// The instructions, constants and globals that use it, once for each use.
    pub fn users(self) -> Vec<Self> {
        let mut users = Vec::new();
        // SAFETY: the list does not change during the walk.
        unsafe {
            let mut next = LLVMGetFirstUse(self.0);
            while !next.is_null() {
                users.extend(Self::wrap(LLVMGetUser(next)));
                next = LLVMGetNextUse(next);
            }
        }
        users
    }

    /// Makes every user use `other`, which must have the same type.
    pub fn replace_uses(self, other: Self) {
        // SAFETY: the types are checked to be equal.
        unsafe {
            assert_eq!(LLVMTypeOf(self.0), LLVMTypeOf(other.0), "a replacement keeps the type");
            LLVMReplaceAllUsesWith(self.0, other.0);
        }
    }

    /// Deletes an instruction, global variable or function. What still uses it gets poison.
    pub fn erase(self) {
        // SAFETY: no use is left, and each call is made on its own class.
        unsafe {
            if !LLVMGetFirstUse(self.0).is_null() {
                LLVMReplaceAllUsesWith(self.0, LLVMGetPoison(LLVMTypeOf(self.0)));
            }
            if self.is(LLVMIsAInstruction) {
                LLVMInstructionEraseFromParent(self.0);
            } else if self.is(LLVMIsAGlobalVariable) {
                LLVMDeleteGlobal(self.0);
            } else if self.is(LLVMIsAFunction) {
                LLVMDeleteFunction(self.0);
            }
        }
    }

    /// Makes every user of a pointer use this fixed address.
    pub fn replace_by_address(self, address: u64) {
        if let Some(BasicTypeEnum::PointerType(pointer)) = self.basic_type() {
            let number = pointer.get_context().i64_type().const_int(address, false);
            self.replace_uses(Self::of(number.const_to_pointer(pointer)));
        }
    }

    /// Whether it is a function without a body, or a variable without a value.
    pub fn is_declaration(self) -> bool {
        // SAFETY: it is a global value.
        self.is(LLVMIsAGlobalValue) && unsafe { LLVMIsDeclaration(self.0) != 0 }
    }

    /// The bytes of an integer or floating-point constant of any width, filled up to whole words.
    pub fn number_bytes(self) -> Option<Vec<u8>> {
        if !self.is(LLVMIsAConstantInt) && !self.is(LLVMIsAConstantFP) {
            return None;
        }
        let bits = match self.basic_type()? {
            BasicTypeEnum::FloatType(float) => float.get_bit_width(),
            other => other.into_int_type().get_bit_width(),
        };
        // SAFETY: operations on plain numbers fold to plain numbers, so the builder inserts nothing.
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(self.0));
            let (integer, word) =
                (LLVMIntTypeInContext(context, bits), LLVMInt64TypeInContext(context));
            let whole = LLVMConstBitCast(self.0, integer);
            let builder = LLVMCreateBuilderInContext(context);
            let words = (0..bits).step_by(64).flat_map(|shift| {
                let part = LLVMBuildLShr(
                    builder,
                    whole,
                    LLVMConstInt(integer, shift.into(), 0),
                    c"".as_ptr(),
                );
                let part = LLVMBuildIntCast2(builder, part, word, 0, c"".as_ptr());
                LLVMConstIntGetZExtValue(part).to_le_bytes()
            });
            let bytes = words.collect();
            LLVMDisposeBuilder(builder);
            Some(bytes)
        }
    }

    /// What a call calls.
    pub fn callee(self) -> Option<Self> {
        // SAFETY: it is a call.
        self.is(LLVMIsACallInst).then(|| Self::wrap(unsafe { LLVMGetCalledValue(self.0) }))?
    }

    /// The arguments of a call.
    pub fn arguments(self) -> Vec<Self> {
        let mut operands = self.operands();
        operands.pop();
        operands
    }

    /// The direct calls to a function.
    pub fn calls(self) -> Vec<Self> {
        self.users().into_iter().filter(|user| user.callee() == Some(self)).collect()
    }

    /// The parameters of a function.
    pub fn parameters(self) -> Vec<Self> {
        let count = self.function().map_or(0, FunctionValue::count_params);
        // SAFETY: it is a function, and each index is in range.
        (0..count).filter_map(|index| Self::wrap(unsafe { LLVMGetParam(self.0, index) })).collect()
    }

    /// The instructions of a function, in order.
    pub fn instructions(self) -> Vec<Self> {
        let blocks = self.function().map(FunctionValue::get_basic_blocks).unwrap_or_default();
        blocks.into_iter().flat_map(|block| block.get_instructions()).map(Self::of).collect()
    }

    /// The function that holds an instruction or parameter.
    pub fn parent(self) -> Option<Self> {
        if self.is(LLVMIsAArgument) {
            // SAFETY: it is a parameter.
            return Self::wrap(unsafe { LLVMGetParamParent(self.0) });
        }
        self.instruction()?.get_parent()?.get_parent().map(Self::of)
    }

    /// The value of an integer constant of up to 64 bits, extended with zeros.
    pub fn integer(self) -> Option<u64> {
        self.is(LLVMIsAConstantInt)
            .then(|| self.basic()?.into_int_value().get_zero_extended_constant())?
    }

    /// An element of a constant array, vector or structure.
    pub fn element(self, index: u32) -> Option<Self> {
        // SAFETY: any constant may be asked, for any index.
        self.is_constant().then(|| Self::wrap(unsafe { LLVMGetAggregateElement(self.0, index) }))?
    }

    /// The initial value of a global variable.
    pub fn initializer(self) -> Option<Self> {
        // SAFETY: it is a global variable.
        self.global().and_then(|_| Self::wrap(unsafe { LLVMGetInitializer(self.0) }))
    }

    /// The bytes of a constant array or vector of plain numbers.
    pub fn data(self) -> Option<Vec<u8>> {
        let mut length = 0;
        // SAFETY: it is of the class that stores its elements as one block.
        let bytes = || unsafe { copy(LLVMGetAsString(self.0, &mut length), length) };
        self.is(LLVMIsAConstantDataSequential).then(bytes)
    }

    /// The text of a metadata string.
    pub fn metadata_text(self) -> Option<String> {
        let mut length = 0;
        // SAFETY: it is a metadata string, and LLVM gives the length.
        let bytes = || unsafe { copy(LLVMGetMDString(self.0, &mut length), length as usize) };
        self.is(LLVMIsAMDString).then(bytes).map(|bytes| text(&bytes))
    }

    /// The node of a kind, such as `kernel_arg_type`, on a function, global or instruction.
    pub fn metadata(self, kind: &str) -> Option<Self> {
        let length = u32::try_from(kind.len()).ok()?;
        // SAFETY: each call is made on its own class, and the list is freed after its last use.
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(self.0));
            let kind = LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), length);
            if self.is(LLVMIsAInstruction) {
                return Self::wrap(LLVMGetMetadata(self.0, kind));
            }
            let mut count = 0;
            let list = self
                .is(LLVMIsAGlobalObject)
                .then(|| LLVMGlobalCopyAllMetadata(self.0, &mut count))?;
            let found =
                (0..).take(count).find(|&at| LLVMValueMetadataEntriesGetKind(list, at) == kind);
            let node = found.map(|at| LLVMValueMetadataEntriesGetMetadata(list, at));
            LLVMDisposeValueMetadataEntries(list);
            Self::wrap(LLVMMetadataAsValue(context, node?))
        }
    }

    /// The file and line of an instruction or function, if it has debug information.
    pub fn location(self) -> Option<(String, u32)> {
        if !self.is(LLVMIsAInstruction) && !self.is(LLVMIsAFunction) {
            return None;
        }
        let mut length = 0;
        // SAFETY: it is of a class that has a location, and LLVM gives the length.
        unsafe {
            let line = Some(LLVMGetDebugLocLine(self.0)).filter(|&line| line != 0)?;
            let start = LLVMGetDebugLocFilename(self.0, &mut length);
            Some((text(&copy(start, length as usize)), line))
        }
    }
}
