//! Functions, program-scope variables and basic blocks.

use inkwell::llvm_sys::prelude::{LLVMAttributeRef, LLVMBasicBlockRef};
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage};

use super::{Builder, Location, Opcode, Type, Unit, Value, count, list};

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    /// Its instructions, as they are now.
    pub fn instructions(self) -> Vec<Value> {
        self.iter().collect()
    }

    fn iter(self) -> impl Iterator<Item = Value> {
        list(llvm!(LLVMGetFirstInstruction(self.0)), |i| llvm!(LLVMGetNextInstruction(i)))
            .map(Value)
    }

    /// Its `phi` instructions.
    pub fn phis(self) -> Vec<Value> {
        self.iter().take_while(|instruction| instruction.is(Opcode::LLVMPHI)).collect()
    }

    /// Its first instruction that is no `phi`.
    pub fn start(self) -> Value {
        self.iter()
            .find(|instruction| !instruction.is(Opcode::LLVMPHI))
            .expect("a block has a terminator")
    }

    /// Its last instruction.
    pub fn terminator(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    /// The targets of its terminator, the true one first.
    pub fn successors(self) -> Vec<Self> {
        let terminator = self.terminator().0;
        (0..llvm!(LLVMGetNumSuccessors(terminator)))
            .map(|i| Self(llvm!(LLVMGetSuccessor(terminator, i))))
            .collect()
    }

    /// The function that holds it.
    pub fn function(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    /// Moves what precedes `instruction` to a new block, which takes over the predecessors.
    /// Returns that block, with no terminator yet.
    pub fn split_before(unit: Unit, instruction: Value) -> Self {
        let tail = instruction.block();
        let head = Self(llvm!(LLVMInsertBasicBlockInContext(unit.context(), tail.0, c"".as_ptr())));
        let builder = Builder::at_end(unit, head);
        for moved in tail.iter().take_while(|&other| other != instruction).collect::<Vec<_>>() {
            builder.adopt(moved);
        }
        // Replacing a block also redirects the phis of its successors, which must keep the tail.
        // While the terminator is elsewhere, it has no successors.
        let terminator = tail.terminator();
        builder.adopt(terminator);
        llvm!(LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(tail.0), LLVMBasicBlockAsValue(head.0)));
        Builder::at_end(unit, tail).adopt(terminator);
        head
    }
}

fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

/// Functions and program-scope variables.
impl Value {
    /// Whether it is defined elsewhere.
    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    /// Hides a definition from other objects.
    pub fn internalise(self) {
        llvm!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMInternalLinkage));
        llvm!(LLVMSetComdat(self.0, std::ptr::null_mut()));
    }

    /// The type of a variable's contents, or a function's signature.
    pub fn value_type(self) -> Type {
        Type(llvm!(LLVMGlobalGetValueType(self.0)))
    }

    /// Deletes a variable.
    pub fn erase_variable(self) {
        llvm!(LLVMDeleteGlobal(self.0));
    }
}

/// Functions.
impl Value {
    /// One parameter.
    pub fn parameter(self, index: usize) -> Self {
        Self(llvm!(LLVMGetParam(self.0, count(index))))
    }

    /// Its parameters.
    pub fn parameters(self) -> Vec<Self> {
        (0..llvm!(LLVMCountParams(self.0)))
            .map(|index| Self(llvm!(LLVMGetParam(self.0, index))))
            .collect()
    }

    /// Its blocks, the entry first.
    pub fn blocks(self) -> Vec<Block> {
        list(llvm!(LLVMGetFirstBasicBlock(self.0)), |b| llvm!(LLVMGetNextBasicBlock(b)))
            .map(Block)
            .collect()
    }

    /// Its first block.
    pub fn entry(self) -> Block {
        Block(llvm!(LLVMGetEntryBasicBlock(self.0)))
    }

    /// All its instructions, as they are now.
    pub fn instructions(self) -> Vec<Self> {
        self.blocks().into_iter().flat_map(Block::iter).collect()
    }

    /// A function's private variables. The list stays valid while their users are erased, which a
    /// lazy filter over [`instructions`](Self::instructions) would not.
    pub fn variables(self) -> Vec<Self> {
        let mut variables = self.instructions();
        variables.retain(|instruction| instruction.is(Opcode::LLVMAlloca));
        variables
    }

    /// Adds an empty block at its end.
    pub fn add_block(self) -> Block {
        Block(llvm!(LLVMAppendBasicBlockInContext(self.ty().context(), self.0, c"".as_ptr())))
    }

    /// Deletes it.
    pub fn erase_function(self) {
        llvm!(LLVMDeleteFunction(self.0));
    }

    /// Gives a function or a call the C calling convention.
    pub fn use_c_convention(self) {
        if self.is_instruction() {
            llvm!(LLVMSetInstructionCallConv(self.0, 0));
        } else {
            llvm!(LLVMSetFunctionCallConv(self.0, 0));
        }
    }

    fn attribute(self, index: u32, name: &str) -> Option<LLVMAttributeRef> {
        let attribute = llvm!(LLVMGetEnumAttributeAtIndex(self.0, index, attribute_kind(name)));
        (!attribute.is_null()).then_some(attribute)
    }

    fn add_attribute_at(self, index: u32, name: &str, value: u64) {
        let attribute =
            llvm!(LLVMCreateEnumAttribute(self.ty().context(), attribute_kind(name), value));
        llvm!(LLVMAddAttributeAtIndex(self.0, index, attribute));
    }

    /// Whether it has a built-in attribute.
    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute(LLVMAttributeFunctionIndex, name).is_some()
    }

    /// Adds a built-in attribute. `value` is 0 for those that take none.
    pub fn add_attribute(self, name: &str, value: u64) {
        self.add_attribute_at(LLVMAttributeFunctionIndex, name, value);
    }

    /// Removes a built-in attribute from a function or a call.
    pub fn remove_attribute(self, name: &str) {
        if self.is_instruction() {
            llvm!(LLVMRemoveCallSiteEnumAttribute(
                self.0,
                LLVMAttributeFunctionIndex,
                attribute_kind(name)
            ));
        } else {
            llvm!(LLVMRemoveEnumAttributeAtIndex(
                self.0,
                LLVMAttributeFunctionIndex,
                attribute_kind(name)
            ));
        }
    }

    /// Sets an attribute that the target interprets, or removes it.
    pub fn set_option(self, key: &str, value: Option<&str>) {
        let (key, key_len) = (key.as_ptr().cast(), count(key.len()));
        let Some(value) = value else {
            return llvm!(LLVMRemoveStringAttributeAtIndex(
                self.0,
                LLVMAttributeFunctionIndex,
                key,
                key_len
            ));
        };
        let context = self.ty().context();
        let attribute = llvm!(LLVMCreateStringAttribute(
            context,
            key,
            key_len,
            value.as_ptr().cast(),
            count(value.len())
        ));
        llvm!(LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute));
    }

    /// Whether it may write memory.
    pub fn may_write(self) -> bool {
        // The attribute holds a pair of bits, read and write, for each of three kinds of memory.
        const WRITE_BITS: u64 = 0b10_10_10;
        self.attribute(LLVMAttributeFunctionIndex, "memory")
            .is_none_or(|attribute| llvm!(LLVMGetEnumAttributeValue(attribute)) & WRITE_BITS != 0)
    }

    /// Adds a built-in attribute to a parameter.
    pub fn add_parameter_attribute(self, index: usize, name: &str, value: u64) {
        self.add_attribute_at(count(index + 1), name, value);
    }

    /// Removes one.
    pub fn remove_parameter_attribute(self, index: usize, name: &str) {
        llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, count(index + 1), attribute_kind(name)));
    }

    /// The type of the object that a parameter passes by value through a pointer, if it does.
    pub fn by_value_type(self, index: usize) -> Option<Type> {
        self.attribute(count(index + 1), "byval")
            .map(|attribute| Type(llvm!(LLVMGetTypeAttributeValue(attribute))))
    }

    /// The alignment that a pointer parameter promises, or 1.
    pub fn parameter_alignment(self, index: usize) -> u32 {
        let stated =
            self.attribute(count(index + 1), "align").map(|a| llvm!(LLVMGetEnumAttributeValue(a)));
        stated.and_then(|bytes| u32::try_from(bytes).ok()).unwrap_or(1)
    }

    /// Gives a call the attributes that its callee's parameters have.
    pub fn copy_parameter_attributes(self, callee: Self) {
        for index in 1..=llvm!(LLVMCountParams(callee.0)) {
            for attribute in ["byval", "align", "signext", "zeroext"]
                .iter()
                .filter_map(|name| callee.attribute(index, name))
            {
                llvm!(LLVMAddCallSiteAttribute(self.0, index, attribute));
            }
        }
    }

    /// Replaces a call that has no result by one to `callee`, keeping its pointers' alignments.
    pub fn retarget_call(self, unit: Unit, callee: Self, arguments: &[Self]) {
        let call = Builder::before(unit, self).call(callee, arguments);
        for index in 1..=count(arguments.len()) {
            let alignment =
                llvm!(LLVMGetCallSiteEnumAttribute(self.0, index, attribute_kind("align")));
            if !alignment.is_null() {
                llvm!(LLVMAddCallSiteAttribute(call.0, index, alignment));
            }
        }
        self.erase();
    }

    /// Withdraws what a call promises of the alignment of one argument.
    pub fn forget_alignment(self, index: usize) {
        llvm!(LLVMRemoveCallSiteEnumAttribute(self.0, count(index + 1), attribute_kind("align")));
    }

    /// Whether it has debug information.
    pub fn has_debug_info(self) -> bool {
        !llvm!(LLVMGetSubprogram(self.0)).is_null()
    }

    /// A place inside it that belongs to no line, for generated code.
    pub fn generated_location(self) -> Location {
        let scope = llvm!(LLVMGetSubprogram(self.0));
        if scope.is_null() {
            return Location::NONE;
        }
        Location(llvm!(LLVMDIBuilderCreateDebugLocation(
            self.ty().context(),
            0,
            0,
            scope,
            std::ptr::null_mut()
        )))
    }

    /// Takes over the name and the debug information of `old`, and deletes that.
    pub fn supersede(self, old: Self) {
        let (name, scope) = (old.name(), llvm!(LLVMGetSubprogram(old.0)));
        old.erase_function();
        self.set_name(&name);
        if !scope.is_null() {
            llvm!(LLVMSetSubprogram(self.0, scope));
        }
    }
}
