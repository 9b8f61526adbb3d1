//! Basic blocks.

use llvm_sys::core::*;

use super::builder::Builder;
use super::ffi;
use super::handles::{Block, Function, Global, Value};
use super::opcode::Opcode;

impl<'m> Block<'m> {
    /// Its instructions, one after another. An edit may cut the walk short.
    fn walk(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: any block may be asked.
        let first = unsafe { Value::maybe(self.module, LLVMGetFirstInstruction(self.raw)) };
        std::iter::successors(first, |instruction| instruction.next())
    }

    /// Its instructions, as they are now.
    pub fn instructions(self) -> Vec<Value<'m>> {
        self.walk().collect()
    }

    /// Its first instruction, unless it is empty.
    pub fn first(self) -> Option<Value<'m>> {
        self.walk().next()
    }

    /// Its `phi` instructions.
    pub fn phis(self) -> Vec<Value<'m>> {
        self.walk().take_while(|instruction| instruction.is(Opcode::Phi)).collect()
    }

    /// Its first instruction that is no `phi`.
    pub fn start(self) -> Value<'m> {
        self.walk().find(|it| !it.is(Opcode::Phi)).expect("a block has a terminator")
    }

    /// Its last instruction.
    pub fn terminator(self) -> Value<'m> {
        // SAFETY: any block may be asked.
        unsafe { Value::new(self.module, LLVMGetBasicBlockTerminator(self.raw)) }
    }

    /// The targets of its terminator, the true one first.
    pub fn successors(self) -> Vec<Self> {
        let end = self.terminator().raw;
        // SAFETY: it is a terminator, and each index is in range.
        unsafe {
            let successor = |index| Self::new(self.module, LLVMGetSuccessor(end, index));
            (0..LLVMGetNumSuccessors(end)).map(successor).collect()
        }
    }

    /// The one of its two successors that it is said to lead to very seldom, if any.
    pub fn rare_successor(self) -> Option<Self> {
        let odds = self.terminator().metadata("prof")?.items();
        let odds: Vec<_> = odds.into_iter().filter_map(|it| it.constant()?.as_uint()).collect();
        let [yes, no] = *odds.as_array()?;
        (yes.max(no) / 100 > yes.min(no)).then(|| self.successors()[usize::from(no < yes)])
    }

    /// Makes one of those another block.
    pub fn set_successor(self, index: usize, to: Self) {
        assert!(index < self.successors().len(), "there is no successor {index}");
        // SAFETY: it is a terminator, and the index is in range.
        unsafe {
            LLVMSetSuccessor(self.terminator().raw, ffi::count(index), to.raw_in(self.module))
        };
    }

    /// The function that holds it.
    pub fn function(self) -> Function<'m> {
        // SAFETY: this layer never takes a block out of its function.
        Function(Global(unsafe { Value::new(self.module, LLVMGetBasicBlockParent(self.raw)) }))
    }

    /// Moves what precedes `instruction` to a new block, which takes over the predecessors.
    /// Returns that block, with no terminator yet.
    pub fn split_before(instruction: Value<'m>) -> Self {
        let (tail, module) = (instruction.block(), instruction.module);
        // SAFETY: the tail is in a function, where the new block goes too.
        let head = unsafe {
            Self::new(
                module,
                LLVMInsertBasicBlockInContext(module.context.raw(), tail.raw, ffi::UNNAMED),
            )
        };
        let builder = Builder::at_end(head);
        let earlier: Vec<_> = tail.walk().take_while(|&other| other != instruction).collect();
        earlier.into_iter().for_each(|moved| builder.adopt(moved));
        // Replacing a block also redirects the phis of its successors, which must keep the tail.
        // While the terminator is elsewhere, it has no successors.
        let terminator = tail.terminator();
        builder.adopt(terminator);
        // SAFETY: one block replaces another of the same function.
        unsafe {
            LLVMReplaceAllUsesWith(
                LLVMBasicBlockAsValue(tail.raw),
                LLVMBasicBlockAsValue(head.raw),
            );
        }
        Builder::at_end(tail).adopt(terminator);
        head
    }
}
