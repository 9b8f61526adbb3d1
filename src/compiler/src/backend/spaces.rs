//! Tells the optimiser which accesses cannot meet, before the address spaces become one.
//!
//! Global memory, each `local` variable and each `local` argument are apart from one another. LLVM's
//! way to say so is to give each a type of its own.

use super::ir::{Opcode, Unit, Value, space};
use super::item::Item;

/// Labels the loads and stores of an item function with the memory that they reach, where that is known.
pub fn separate(unit: Unit, Item { function }: Item) {
    let zero = unit.i64(0).as_note();
    let kind = |name: &str, parent| unit.note(name, &[parent, zero]);
    let any = unit.note("memory", &[]);
    let (global, local) = (kind("global", any), kind("local", any));
    let mut objects = Vec::new();
    for access in function.instructions() {
        let Some(index) = access.address_index() else { continue };
        let root = root_of(access.operand(index));
        let memory = match root.ty().space() {
            space::GLOBAL | space::CONSTANT => global,
            space::LOCAL if root.is_global() || function.parameters().contains(&root) => {
                let number = objects.iter().position(|&known| known == root).unwrap_or_else(|| {
                    objects.push(root);
                    objects.len() - 1
                });
                kind(&format!("local {number}"), local)
            }
            space::LOCAL => local,
            _ => continue,
        };
        unit.attach(access, "tbaa", unit.node(&[memory, memory, zero]));
    }
}

/// What a pointer is an offset from.
pub fn root_of(mut pointer: Value) -> Value {
    while pointer.is(Opcode::LLVMGetElementPtr) || pointer.is(Opcode::LLVMAddrSpaceCast) {
        pointer = pointer.operand(0);
    }
    pointer
}
