//! Takes the tag bits off the pointers that memory is reached through.
//!
//! Every pointer that an access uses gets a *twin*: the same computation in the flat address
//! space, from a root whose tag is masked. So a loop masks once and not at each access, and
//! pointers that are stored or compared keep their tags.

use std::collections::HashMap;

use fabricl_format::abi::ADDRESS_MASK;

use super::ir::{Builder, Opcode, Unit, Value, space};

/// Makes every access of a function go through a flat pointer with no tag.
pub fn mask(unit: Unit, function: Value) {
    let mut twins = Twins { unit, function, known: HashMap::new(), unfinished: Vec::new() };
    for instruction in function.instructions() {
        if let Some(index) = instruction.address_index() {
            let pointer = instruction.operand(index);
            if instruction.is_atomic() && is_unshared(pointer) {
                instruction.set_single_thread();
            }
            instruction.set_operand(index, twins.of(pointer));
        } else if let Some(name) = instruction.intrinsic() {
            twins.redirect_intrinsic(instruction, &name);
        }
    }
    while let Some((phi, twin)) = twins.unfinished.pop() {
        for (value, from) in phi.incoming() {
            twin.add_incoming(twins.of(value), from);
        }
    }
}

/// Whether a pointer is known to be to memory that only this work-group's thread reaches.
pub fn is_unshared(mut pointer: Value) -> bool {
    while !matches!(pointer.ty().space(), space::LOCAL | space::PRIVATE) {
        if !(pointer.is(Opcode::LLVMAddrSpaceCast) || pointer.is(Opcode::LLVMGetElementPtr)) {
            return false;
        }
        pointer = pointer.operand(0);
    }
    true
}

struct Twins {
    unit: Unit,
    function: Value,
    known: HashMap<Value, Value>,
    /// Phis whose twins have no incoming values yet.
    unfinished: Vec<(Value, Value)>,
}

impl Twins {
    fn of(&mut self, pointer: Value) -> Value {
        // Chains can be as long as an unrolled loop, so they are followed without recursion.
        let mut stack = vec![pointer];
        while let Some(&top) = stack.last() {
            if let Some(source) =
                sources(top).into_iter().find(|source| !self.known.contains_key(source))
            {
                stack.push(source);
                continue;
            }
            if !self.known.contains_key(&top) {
                let twin = self.make(top);
                self.known.insert(top, twin);
            }
            stack.pop();
        }
        self.known[&pointer]
    }

    /// Makes a twin, given those of the pointer's sources.
    fn make(&mut self, pointer: Value) -> Value {
        let (flat, from) = (self.unit.pointer(), pointer.ty().space());
        if from == space::PRIVATE {
            return pointer;
        }
        if pointer.is(Opcode::LLVMPHI) {
            let twin = Builder::before(self.unit, pointer).phi(flat, &[]);
            self.unfinished.push((pointer, twin));
            return twin;
        }
        let twins: Vec<_> = sources(pointer).iter().map(|source| self.known[source]).collect();
        // A constant has no place of its own, so its twin follows that of its source.
        let anchor = twins.first().copied().filter(|_| pointer.is_constant()).unwrap_or(pointer);
        let builder = Builder::after(self.unit, self.function, anchor);
        match twins[..] {
            [base] if pointer.is(Opcode::LLVMGetElementPtr) => builder.element(
                pointer.source_type(),
                base,
                &pointer.operands()[1..],
                pointer.is_in_bounds(),
            ),
            [same] => same,
            [yes, no] => builder.select(pointer.operand(0), yes, no),
            _ if let Some(address) =
                pointer.is(Opcode::LLVMIntToPtr).then(|| pointer.operand(0).as_int()).flatten() =>
            {
                builder.cast(
                    Opcode::LLVMIntToPtr,
                    self.unit.u64(address.cast_unsigned() & ADDRESS_MASK),
                    flat,
                )
            }
            _ => {
                let cast = builder.cast(Opcode::LLVMAddrSpaceCast, pointer, flat);
                if from == space::LOCAL || pointer.is_global() {
                    return cast;
                }
                builder.intrinsic(
                    "ptrmask",
                    &[flat, self.unit.int(64)],
                    &[cast, self.unit.u64(ADDRESS_MASK)],
                )
            }
        }
    }

    /// Replaces a call to an intrinsic that reaches memory by one that takes the twins.
    fn redirect_intrinsic(&mut self, call: Value, name: &str) {
        let (pointers, overloads): (usize, &[usize]) = match name {
            "memcpy" | "memmove" | "memcpy.inline" => (2, &[0, 1, 2]),
            "memset" | "memset.inline" => (1, &[0, 2]),
            "prefetch" => (1, &[0]),
            _ => return,
        };
        let mut arguments = call.arguments();
        for pointer in &mut arguments[..pointers] {
            *pointer = self.of(*pointer);
        }
        let types: Vec<_> = overloads.iter().map(|&index| arguments[index].ty()).collect();
        call.retarget_call(self.unit, self.unit.intrinsic(name, &types), &arguments);
    }
}

/// The pointers whose twins a pointer's twin is made from. A root has none.
fn sources(pointer: Value) -> Vec<Value> {
    match pointer.opcode().filter(|_| pointer.ty().space() != space::PRIVATE) {
        // An offset from null is a whole address, tag and all.
        Some(Opcode::LLVMGetElementPtr) if pointer.operand(0).is_zero() => Vec::new(),
        Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast | Opcode::LLVMBitCast) => {
            vec![pointer.operand(0)]
        }
        Some(Opcode::LLVMSelect) => vec![pointer.operand(1), pointer.operand(2)],
        _ => Vec::new(),
    }
}
