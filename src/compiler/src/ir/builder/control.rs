//! Calls, branches, and the shapes of control flow that are made of them.

use llvm_sys::core::*;

use super::position::Builder;
use crate::ir::ffi::{UNNAMED, count};
use crate::ir::handles::{Block, Function, Type, Value};

/// How much more often the usual way of a branch is taken than the rare one.
const ODDS: u32 = 2000;

/// Instructions.
impl<'m> Builder<'m> {
    /// Calls a function, by its own convention.
    #[track_caller]
    pub fn call(&self, function: Function<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let signature = function.value_type();
        let (wanted, given) = (signature.parameters(), arguments.iter().map(|it| it.ty()));
        let fixed = if signature.is_variadic() { wanted.len() } else { arguments.len() };
        assert!(given.take(fixed).eq(wanted), "{} takes other arguments", function.name());
        let mut arguments: Vec<_> = arguments.iter().map(|it| it.live_in(self.module)).collect();
        let (start, len) = (arguments.as_mut_ptr(), count(arguments.len()));
        let [callee] = self.operands([function.value()]);
        // SAFETY: that many arguments are there, of the types that the function takes.
        unsafe {
            let call = LLVMBuildCall2(self.raw(), signature.raw, callee, start, len, UNNAMED);
            LLVMSetInstructionCallConv(call, function.convention());
            Value::new(self.module, call)
        }
    }

    /// Calls `llvm.NAME`, for the types that it is overloaded on.
    #[track_caller]
    pub fn intrinsic(&self, name: &str, types: &[Type<'m>], arguments: &[Value<'m>]) -> Value<'m> {
        self.call(self.module.intrinsic(name, types), arguments)
    }

    /// A `phi` with these values to begin with.
    pub fn phi(&self, ty: Type<'m>, incoming: &[(Value<'m>, Block<'m>)]) -> Value<'m> {
        let ty = ty.sized().raw_in(self.module);
        // SAFETY: the type is one that a value can have.
        let phi = unsafe { Value::new(self.module, LLVMBuildPhi(self.raw(), ty, UNNAMED)) };
        incoming.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    /// Ends the block with a jump.
    pub fn jump(&self, to: Block<'m>) {
        // SAFETY: the target is a block of this module.
        unsafe { LLVMBuildBr(self.raw(), to.raw_in(self.module)) };
    }

    /// Ends the block with a conditional branch.
    pub fn branch(&self, condition: Value<'m>, yes: Block<'m>, no: Block<'m>) -> Value<'m> {
        assert!(condition.ty() == self.module.int(1), "a condition is one bit");
        let [condition] = self.operands([condition]);
        let [yes, no] = [yes, no].map(|block| block.raw_in(self.module));
        // SAFETY: the condition is a boolean, and the targets are blocks of this module.
        unsafe { Value::new(self.module, LLVMBuildCondBr(self.raw(), condition, yes, no)) }
    }

    /// Ends the block with a switch.
    pub fn switch(&self, value: Value<'m>, default: Block<'m>, cases: &[(u32, Block<'m>)]) {
        assert!(value.ty().is_int(), "a switch is on an integer");
        let ([raw], default) = (self.operands([value]), default.raw_in(self.module));
        // SAFETY: each case is a constant of the value's type, with a block of this module.
        unsafe {
            let switch = LLVMBuildSwitch(self.raw(), raw, default, count(cases.len()));
            for &(case, block) in cases {
                LLVMAddCase(switch, value.ty().int(case.into()).raw, block.raw_in(self.module));
            }
        }
    }

    /// Ends the block by returning.
    pub fn ret(&self, value: Option<Value<'m>>) {
        // SAFETY: either form can be built anywhere. The verifier compares it with the function.
        unsafe {
            match value {
                Some(value) => LLVMBuildRet(self.raw(), value.live_in(self.module)),
                None => LLVMBuildRetVoid(self.raw()),
            }
        };
    }

    /// Ends a block that control never leaves.
    pub fn unreachable(&self) {
        // SAFETY: it can be built anywhere.
        unsafe { LLVMBuildUnreachable(self.raw()) };
    }
}

/// Structured control flow.
impl<'m> Builder<'m> {
    /// Jumps to a new block, and goes on building there.
    pub fn start_block(&self) -> Block<'m> {
        let block = self.new_block();
        self.jump(block);
        self.go_to(block);
        block
    }

    /// Goes back to `start` if the condition holds, and goes on building in a new block.
    pub fn repeat_while(&self, condition: Value<'m>, start: Block<'m>) {
        let after = self.new_block();
        self.branch(condition, start, after);
        self.go_to(after);
    }

    /// Builds a loop whose 64-bit counter goes from `first` up to `end`, which must be higher.
    pub fn count(&self, first: Value<'m>, end: Value<'m>, body: impl FnOnce(Value<'m>)) {
        let (before, top) = (self.block(), self.start_block());
        let counter = self.phi(first.ty(), &[(first, before)]);
        body(counter);
        let next = self.add(counter, self.module.i64(1));
        counter.add_incoming(next, self.block());
        self.repeat_while(self.below(next, end), top);
    }

    /// Builds code that runs only if the condition holds.
    pub fn when(&self, condition: Value<'m>, body: impl FnOnce()) {
        let (yes, after) = (self.new_block(), self.new_block());
        self.branch(condition, yes, after);
        self.go_to(yes);
        body();
        self.jump(after);
        self.go_to(after);
    }

    /// The same, for a condition that seldom holds.
    pub fn rarely(&self, condition: Value<'m>, body: impl FnOnce()) {
        let (yes, after) = (self.new_block(), self.new_block());
        self.branch_rarely(condition, yes, after);
        self.go_to(yes);
        body();
        self.jump(after);
        self.go_to(after);
    }

    /// Ends the block with a branch whose condition seldom holds.
    pub fn branch_rarely(&self, condition: Value<'m>, yes: Block<'m>, no: Block<'m>) {
        self.branch_with_odds(condition, yes, no, [1, ODDS]);
    }

    fn branch_with_odds(
        &self,
        condition: Value<'m>,
        yes: Block<'m>,
        no: Block<'m>,
        odds: [u32; 2],
    ) {
        let odds = odds.map(|weight| self.module.i32(weight).as_metadata());
        let weights = self.module.named_node("branch_weights", &odds);
        self.branch(condition, yes, no).set_metadata("prof", Some(weights));
    }

    /// Builds a usual and a rare way to make the same values, and returns them.
    pub fn either(
        &self,
        condition: Value<'m>,
        usual: impl FnOnce() -> Vec<Value<'m>>,
        rare: impl FnOnce() -> Vec<Value<'m>>,
    ) -> Vec<Value<'m>> {
        let (yes, no, after) = (self.new_block(), self.new_block(), self.new_block());
        self.branch_with_odds(condition, yes, no, [ODDS, 1]);
        self.go_to(yes);
        let (first, yes) = (usual(), self.block());
        self.jump(after);
        self.go_to(no);
        let (second, no) = (rare(), self.block());
        self.jump(after);
        self.go_to(after);
        assert_eq!(first.len(), second.len(), "both ways make the same values");
        first.into_iter().zip(second).map(|(a, b)| self.phi(a.ty(), &[(a, yes), (b, no)])).collect()
    }
}
