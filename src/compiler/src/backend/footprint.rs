//! How much private memory and stack a kernel needs.

use std::collections::HashSet;

use super::ir::{Opcode, Unit, Value};

/// What a frame holds besides variables and spills: saved registers, and padding to align it.
const FRAME_OVERHEAD: u64 = 1024;

/// A function and everything that it calls, as far as this module defines them.
pub fn call_tree(function: Value) -> Vec<Value> {
    let (mut seen, mut tree, mut work) = (HashSet::new(), Vec::new(), vec![function]);
    while let Some(function) = work.pop() {
        if !function.is_declaration() && seen.insert(function) {
            tree.push(function);
            work.extend(function.instructions().into_iter().filter_map(Value::callee));
        }
    }
    tree
}

/// The size of a function's private variables and its callees', unless one has no constant size.
pub fn private_bytes(unit: Unit, function: Value) -> Option<u64> {
    let instructions = call_tree(function).into_iter().flat_map(Value::instructions);
    let mut variables = instructions.filter(|instruction| instruction.is(Opcode::LLVMAlloca));
    variables
        .try_fold(0u64, |sum, variable| Some(sum.saturating_add(unit.allocated_size(variable)?)))
}

/// An upper bound on the stack that a function and its callees use, were every value spilled.
pub fn stack_bytes(unit: Unit, function: Value) -> u64 {
    let need = |instruction: Value| match instruction.opcode() {
        _ if instruction.ty().is_void() => 0,
        Some(Opcode::LLVMAlloca) => {
            unit.allocated_size(instruction).unwrap_or(0) + u64::from(instruction.alignment())
        }
        _ => 2 * unit.size_of(instruction.ty()).max(8),
    };
    call_tree(function)
        .into_iter()
        .map(|f| FRAME_OVERHEAD + f.instructions().into_iter().map(need).sum::<u64>())
        .sum()
}
