//! Keeps masks as wide as the data that they choose between, on processors without mask registers.
//!
//! LLVM holds a vector of booleans in the narrowest register that fits, so it packs the result of
//! each comparison and unpacks it for each use. Here every mask gets a twin of integers that are 0 or
//! -1, the logic is done on the twins, and each use tests a twin's sign, which costs nothing. The
//! optimiser would undo this, so it comes last.

use std::collections::HashMap;

use super::graph::Graph;
use super::ir::{Builder, Opcode, Predicate, Type, Unit, Value};

/// Rewrites the masks of a function.
pub fn widen(unit: Unit, function: Value) {
    let graph = Graph::of(function);
    let instructions: Vec<_> = graph.blocks.iter().flat_map(|block| block.instructions()).collect();
    let element = unit.int(usual_bits(&graph, &instructions));
    let mut twins = Twins { unit, function, element, known: HashMap::new() };
    let (logic, others): (Vec<_>, Vec<_>) = instructions.into_iter().partition(|&it| is_logic(it));

    for &instruction in &logic {
        let twin = twins.of_logic(instruction);
        twins.known.insert(instruction, twin);
    }
    for &phi in logic.iter().filter(|it| it.is(Opcode::LLVMPHI)) {
        for (value, from) in phi.incoming() {
            let incoming = twins.of(value);
            twins.known[&phi].add_incoming(incoming, from);
        }
    }
    for user in others {
        for (index, mask) in user.operands().into_iter().enumerate() {
            let is_far = || mask.block() != user.block();
            if mask.is_instruction() && is_mask(mask) && (is_logic(mask) || is_far()) {
                let twin = twins.of(mask);
                let b = Builder::before(unit, user);
                user.set_operand(index, b.compare(Predicate::LLVMIntSLT, twin, twin.ty().zero()));
            }
        }
    }
    logic.into_iter().for_each(|old| old.replace_with(old.ty().poison()));
}

fn is_mask(value: Value) -> bool {
    value.ty().is_vector() && value.ty().scalar().bits() == 1
}

/// Whether an instruction makes a mask in a way that works on twins too.
fn is_logic(instruction: Value) -> bool {
    use Opcode::*;
    is_mask(instruction)
        && match instruction.opcode() {
            Some(LLVMBitCast) => instruction.operand(0).ty().is_int(),
            Some(LLVMAnd | LLVMOr | LLVMXor | LLVMSelect | LLVMPHI | LLVMFreeze) => true,
            Some(LLVMShuffleVector | LLVMInsertElement) => true,
            _ => false,
        }
}

/// The width of the elements that a function most often compares and selects.
fn usual_bits(graph: &Graph, instructions: &[Value]) -> u32 {
    let mut counts = [(8, 0u64), (16, 0), (64, 0), (32, 0)];
    for &instruction in instructions {
        let data = match instruction.opcode() {
            Some(Opcode::LLVMICmp | Opcode::LLVMFCmp) if is_mask(instruction) => {
                instruction.operand(0)
            }
            Some(Opcode::LLVMSelect) if is_mask(instruction.operand(0)) => instruction,
            _ => continue,
        };
        for (_, count) in counts.iter_mut().filter(|(bits, _)| *bits == data.ty().scalar().bits()) {
            *count += graph.flow.weight(graph.index[&instruction.block()]);
        }
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(32, |(bits, _)| bits)
}

struct Twins {
    unit: Unit,
    function: Value,
    element: Type,
    known: HashMap<Value, Value>,
}

impl Twins {
    /// The twin of a mask, or of one boolean.
    fn of(&mut self, mask: Value) -> Value {
        let (unit, function, ty) = (self.unit, self.function, self.element.shaped_like(mask.ty()));
        let extend = || Builder::after(unit, function, mask).resize(mask, ty, true);
        *self.known.entry(mask).or_insert_with(extend)
    }

    /// Builds the twin of an instruction that [`is_logic`]. That of a phi is left empty.
    fn of_logic(&mut self, instruction: Value) -> Value {
        let (b, ty) =
            (Builder::before(self.unit, instruction), self.element.shaped_like(instruction.ty()));
        let first = instruction.operand(0);
        let mut twin = |index| self.of(instruction.operand(index));
        match instruction.opcode().expect("it is an instruction") {
            Opcode::LLVMPHI => b.phi(ty, &[]),
            Opcode::LLVMBitCast => spread(&b, first, ty),
            Opcode::LLVMFreeze => b.freeze(twin(0)),
            Opcode::LLVMInsertElement => b.insert(twin(0), instruction.operand(2), twin(1)),
            Opcode::LLVMShuffleVector => {
                let choice = instruction.shuffle_mask().into_iter();
                b.shuffle(twin(0), twin(1), choice.map(|index| index?.try_into().ok()))
            }
            Opcode::LLVMSelect if !is_mask(first) => b.select(first, twin(1), twin(2)),
            // The side that is not chosen may be poison.
            Opcode::LLVMSelect => {
                b.or(b.and(twin(0), b.freeze(twin(1))), b.and(b.not(twin(0)), b.freeze(twin(2))))
            }
            opcode => b.binary(opcode, twin(0), twin(1)),
        }
    }
}

/// The twin whose lanes are the bits of an integer.
fn spread(b: &Builder, bits: Value, ty: Type) -> Value {
    let (element, width) = (ty.scalar(), ty.scalar().bits());
    let pieces = ty.len().div_ceil(width);
    let whole = b.resize(bits, b.unit.int(pieces * width), false);
    let copies = b.pick(b.bitcast(whole, element.vector(pieces)), (0..ty.len()).map(|i| i / width));
    let own: Vec<_> = (0..ty.len()).map(|lane| element.int(1 << (lane % width))).collect();
    let own = Value::vector(&own);
    b.resize(b.equal(b.and(copies, own), own), ty, true)
}
