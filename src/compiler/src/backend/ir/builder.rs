//! Makes instructions. Operations on constants are folded, so a result may be no instruction.

use std::ffi::c_char;

use inkwell::llvm_sys::prelude::LLVMBuilderRef;

use super::{Block, Location, Opcode, Predicate, Type, Unit, Value, count};

const UNNAMED: *const c_char = c"".as_ptr();

/// A position in a function.
pub struct Builder {
    raw: LLVMBuilderRef,
    /// The module that it builds in.
    pub unit: Unit,
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}

macro_rules! binary_operations {
    ($($method:ident $opcode:ident),*) => {$(
        #[doc = concat!("An `", stringify!($method), "` that promises nothing about overflow.")]
        pub fn $method(&self, left: Value, right: Value) -> Value {
            self.binary(Opcode::$opcode, left, right)
        }
    )*};
}

/// Position.
impl Builder {
    /// Builds at the end of a block.
    pub fn at_end(unit: Unit, block: Block) -> Self {
        let builder = Self { raw: llvm!(LLVMCreateBuilderInContext(unit.context())), unit };
        builder.go_to(block);
        builder
    }

    /// Builds before an instruction, at its place in the source.
    pub fn before(unit: Unit, instruction: Value) -> Self {
        let builder = Self { raw: llvm!(LLVMCreateBuilderInContext(unit.context())), unit };
        llvm!(LLVMPositionBuilderBefore(builder.raw, instruction.0));
        builder.locate(instruction.location());
        builder
    }

    /// Builds as soon as a value of `function` is available.
    pub fn after(unit: Unit, function: Value, value: Value) -> Self {
        let next = match value.opcode().filter(|_| value.is_instruction()) {
            Some(Opcode::LLVMPHI) => value.block().start(),
            Some(_) => value.next().expect("a terminator has no value"),
            None => function.entry().start(),
        };
        Self::before(unit, next)
    }

    /// Moves to the end of a block.
    pub fn go_to(&self, block: Block) {
        llvm!(LLVMPositionBuilderAtEnd(self.raw, block.0));
    }

    /// Sets the place in the source of the instructions that follow.
    pub fn locate(&self, location: Location) {
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, location.0));
    }

    /// The block that it builds in.
    pub fn block(&self) -> Block {
        Block(llvm!(LLVMGetInsertBlock(self.raw)))
    }

    /// Adds an empty block to the function.
    pub fn new_block(&self) -> Block {
        self.block().function().add_block()
    }

    /// Moves an instruction here.
    pub fn adopt(&self, instruction: Value) {
        llvm!(LLVMInstructionRemoveFromParent(instruction.0));
        llvm!(LLVMInsertIntoBuilder(self.raw, instruction.0));
    }

    /// Copies an instruction, with other operands.
    pub fn copy(&self, instruction: Value, operands: &[Value]) -> Value {
        let copy = Value(llvm!(LLVMInstructionClone(instruction.0)));
        operands.iter().enumerate().for_each(|(index, &operand)| copy.set_operand(index, operand));
        llvm!(LLVMInsertIntoBuilder(self.raw, copy.0));
        copy
    }
}

/// Arithmetic.
impl Builder {
    binary_operations!(add LLVMAdd, sub LLVMSub, mul LLVMMul, and LLVMAnd, or LLVMOr, shl LLVMShl, lshr LLVMLShr);

    /// Any binary operation.
    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildBinOp(self.raw, opcode, left.0, right.0, UNNAMED)))
    }

    /// The complement.
    pub fn not(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildNot(self.raw, value.0, UNNAMED)))
    }

    /// The floating-point negative.
    pub fn negate(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildFNeg(self.raw, value.0, UNNAMED)))
    }

    /// An integer comparison.
    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildICmp(self.raw, predicate, left.0, right.0, UNNAMED)))
    }

    /// The comparison that `model` makes, of other operands.
    pub fn compare_like(&self, model: Value, left: Value, right: Value) -> Value {
        if model.is(Opcode::LLVMICmp) {
            return self.compare(model.predicate(), left, right);
        }
        Value(llvm!(LLVMBuildFCmp(
            self.raw,
            LLVMGetFCmpPredicate(model.0),
            left.0,
            right.0,
            UNNAMED
        )))
    }

    /// Whether two integers are equal.
    pub fn equal(&self, left: Value, right: Value) -> Value {
        self.compare(Predicate::LLVMIntEQ, left, right)
    }

    /// Whether an unsigned integer is below another.
    pub fn below(&self, left: Value, right: Value) -> Value {
        self.compare(Predicate::LLVMIntULT, left, right)
    }

    /// Whether an integer is not zero.
    pub fn non_zero(&self, value: Value) -> Value {
        self.compare(Predicate::LLVMIntNE, value, value.ty().zero())
    }

    /// The smaller of two unsigned integers.
    pub fn min(&self, left: Value, right: Value) -> Value {
        self.intrinsic("umin", &[left.ty()], &[left, right])
    }

    /// A choice between two values.
    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        Value(llvm!(LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, UNNAMED)))
    }

    /// The value, or an arbitrary one in place of poison.
    pub fn freeze(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildFreeze(self.raw, value.0, UNNAMED)))
    }

    /// Any conversion. Nothing, if the value has the type already.
    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(llvm!(LLVMBuildCast(self.raw, opcode, value.0, to.0, UNNAMED)))
    }

    /// The same bits as another type.
    pub fn bitcast(&self, value: Value, to: Type) -> Value {
        self.cast(Opcode::LLVMBitCast, value, to)
    }

    /// An integer cut or extended to another width.
    pub fn resize(&self, value: Value, to: Type, signed: bool) -> Value {
        Value(llvm!(LLVMBuildIntCast2(self.raw, value.0, to.0, signed.into(), UNNAMED)))
    }

    /// A pointer as a 64-bit integer.
    pub fn address(&self, pointer: Value) -> Value {
        self.cast(Opcode::LLVMPtrToInt, pointer, self.unit.int(64).shaped_like(pointer.ty()))
    }
}

/// Vectors and aggregates.
impl Builder {
    /// One element of a vector.
    pub fn extract(&self, vector: Value, index: Value) -> Value {
        Value(llvm!(LLVMBuildExtractElement(self.raw, vector.0, index.0, UNNAMED)))
    }

    /// A vector with one element replaced.
    pub fn insert(&self, vector: Value, index: Value, element: Value) -> Value {
        Value(llvm!(LLVMBuildInsertElement(self.raw, vector.0, element.0, index.0, UNNAMED)))
    }

    /// One member of a vector, an array or a structure.
    pub fn member(&self, whole: Value, index: u32) -> Value {
        if whole.ty().is_vector() {
            return self.extract(whole, self.unit.i32(index));
        }
        Value(llvm!(LLVMBuildExtractValue(self.raw, whole.0, index, UNNAMED)))
    }

    /// A vector, an array or a structure with one member replaced.
    pub fn with_member(&self, whole: Value, index: u32, member: Value) -> Value {
        Value(if whole.ty().is_vector() {
            llvm!(LLVMBuildInsertElement(
                self.raw,
                whole.0,
                member.0,
                self.unit.i32(index).0,
                UNNAMED
            ))
        } else {
            llvm!(LLVMBuildInsertValue(self.raw, whole.0, member.0, index, UNNAMED))
        })
    }

    /// The chosen elements of two vectors laid end to end, with poison for `None`.
    pub fn shuffle(
        &self,
        left: Value,
        right: Value,
        choice: impl IntoIterator<Item = Option<u32>>,
    ) -> Value {
        let poison = self.unit.int(32).poison();
        let mask: Vec<_> =
            choice.into_iter().map(|index| index.map_or(poison, |i| self.unit.i32(i))).collect();
        Value(llvm!(LLVMBuildShuffleVector(
            self.raw,
            left.0,
            right.0,
            Value::vector(&mask).0,
            UNNAMED
        )))
    }

    /// The chosen elements of one vector.
    pub fn pick(&self, vector: Value, choice: impl IntoIterator<Item = u32>) -> Value {
        self.shuffle(vector, vector.ty().poison(), choice.into_iter().map(Some))
    }

    /// A vector of copies of a scalar.
    pub fn splat(&self, scalar: Value, len: u32) -> Value {
        self.pick(
            self.with_member(scalar.ty().vector(len).poison(), 0, scalar),
            (0..len).map(|_| 0),
        )
    }

    /// Vectors of one type, laid end to end.
    pub fn concatenate(&self, vectors: &[Value]) -> Value {
        if let [only] = vectors {
            return *only;
        }
        let (left, right) = vectors.split_at(vectors.len().next_power_of_two() / 2);
        let (left, mut right) = (self.concatenate(left), self.concatenate(right));
        let (left_len, right_len) = (left.ty().len(), right.ty().len());
        if right_len < left_len {
            right = self.shuffle(
                right,
                right.ty().poison(),
                (0..left_len).map(|i| (i < right_len).then_some(i)),
            );
        }
        self.shuffle(left, right, (0..left_len + right_len).map(Some))
    }
}

/// Memory.
impl Builder {
    /// Makes room for a value in the function's stack frame.
    pub fn variable(&self, ty: Type) -> Value {
        let entry = self.block().function().entry();
        let builder = Self::at_end(self.unit, entry);
        llvm!(LLVMPositionBuilder(builder.raw, entry.0, LLVMGetFirstInstruction(entry.0)));
        builder.locate(Location::NONE);
        Value(llvm!(LLVMBuildAlloca(builder.raw, ty.0, UNNAMED)))
    }

    /// A naturally aligned load.
    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        Value(llvm!(LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED)))
    }

    /// Loads a [`variable`](Self::variable).
    pub fn get(&self, variable: Value) -> Value {
        self.load(variable.allocated_type(), variable)
    }

    /// A naturally aligned store.
    pub fn store(&self, value: Value, pointer: Value) -> Value {
        Value(llvm!(LLVMBuildStore(self.raw, value.0, pointer.0)))
    }

    /// Copies bytes to a place that does not overlap them.
    pub fn copy_bytes(&self, to: Value, from: Value, len: u64) {
        let arguments = [to, from, self.unit.u64(len), self.unit.int(1).zero()];
        self.intrinsic("memcpy", &[to.ty(), from.ty(), self.unit.int(64)], &arguments);
    }

    /// Asks for a cache line of data that is about to be used. The address need not be valid.
    pub fn prefetch(&self, pointer: Value) {
        let [reading, nearest, data] = [0, 3, 1].map(|choice| self.unit.i32(choice));
        self.intrinsic("prefetch", &[pointer.ty()], &[pointer, reading, nearest, data]);
    }

    /// A `getelementptr`.
    pub fn element(&self, ty: Type, pointer: Value, indices: &[Value], in_bounds: bool) -> Value {
        let (indices, len) = (indices.as_ptr().cast_mut().cast(), count(indices.len()));
        Value(if in_bounds {
            llvm!(LLVMBuildInBoundsGEP2(self.raw, ty.0, pointer.0, indices, len, UNNAMED))
        } else {
            llvm!(LLVMBuildGEP2(self.raw, ty.0, pointer.0, indices, len, UNNAMED))
        })
    }

    /// A pointer moved by a number of bytes.
    pub fn offset(&self, pointer: Value, bytes: Value) -> Value {
        if bytes.as_int() == Some(0) {
            return pointer;
        }
        self.element(self.unit.int(8), pointer, &[bytes], false)
    }
}

/// Control.
impl Builder {
    /// Calls a function.
    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let (pointer, len) = (arguments.as_ptr().cast_mut().cast(), count(arguments.len()));
        Value(llvm!(LLVMBuildCall2(
            self.raw,
            function.value_type().0,
            function.0,
            pointer,
            len,
            UNNAMED
        )))
    }

    /// Calls `llvm.NAME` for the given overloaded types.
    pub fn intrinsic(&self, name: &str, types: &[Type], arguments: &[Value]) -> Value {
        self.call(self.unit.intrinsic(name, types), arguments)
    }

    /// A `phi` with these values to begin with.
    pub fn phi(&self, ty: Type, incoming: &[(Value, Block)]) -> Value {
        let phi = Value(llvm!(LLVMBuildPhi(self.raw, ty.0, UNNAMED)));
        incoming.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    /// Ends the block with a jump.
    pub fn jump(&self, to: Block) {
        llvm!(LLVMBuildBr(self.raw, to.0));
    }

    /// Jumps to a new block, and goes on building there.
    pub fn start_block(&self) -> Block {
        let block = self.new_block();
        self.jump(block);
        self.go_to(block);
        block
    }

    /// Ends the block with a conditional branch.
    pub fn branch(&self, condition: Value, yes: Block, no: Block) -> Value {
        Value(llvm!(LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0)))
    }

    /// Goes back to `start` if the condition holds, and goes on building in a new block.
    pub fn repeat_while(&self, condition: Value, start: Block) {
        let after = self.new_block();
        self.branch(condition, start, after);
        self.go_to(after);
    }

    /// Builds code that runs only if the condition holds.
    pub fn when(&self, condition: Value, body: impl FnOnce()) {
        let (yes, after) = (self.new_block(), self.new_block());
        self.branch(condition, yes, after);
        self.go_to(yes);
        body();
        self.jump(after);
        self.go_to(after);
    }

    /// Builds a usual and a rare way to make the same values, and returns them.
    pub fn either(
        &self,
        condition: Value,
        usual: impl FnOnce() -> Vec<Value>,
        rare: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        let (yes, no, after) = (self.new_block(), self.new_block(), self.new_block());
        let odds = [2000, 1].map(|weight| self.unit.i32(weight).as_note());
        let branch = self.branch(condition, yes, no);
        self.unit.attach(branch, "prof", self.unit.note("branch_weights", &odds));
        self.go_to(yes);
        let (first, yes) = (usual(), self.block());
        self.jump(after);
        self.go_to(no);
        let (second, no) = (rare(), self.block());
        self.jump(after);
        self.go_to(after);
        first.into_iter().zip(second).map(|(a, b)| self.phi(a.ty(), &[(a, yes), (b, no)])).collect()
    }

    /// Ends the block with a switch.
    pub fn switch(&self, value: Value, default: Block, cases: &[(u32, Block)]) {
        let switch = llvm!(LLVMBuildSwitch(self.raw, value.0, default.0, count(cases.len())));
        for &(case, block) in cases {
            llvm!(LLVMAddCase(switch, value.ty().int(case.into()).0, block.0));
        }
    }

    /// Ends the block by returning.
    pub fn ret(&self, value: Option<Value>) {
        match value {
            Some(value) => llvm!(LLVMBuildRet(self.raw, value.0)),
            None => llvm!(LLVMBuildRetVoid(self.raw)),
        };
    }

    /// Ends a block that control never leaves.
    pub fn unreachable(&self) {
        llvm!(LLVMBuildUnreachable(self.raw));
    }
}
