//! Tells the optimiser which accesses cannot meet, before the address spaces become one.
//!
//! Global memory, each `local` variable and each `local` argument are apart from one another. LLVM's
//! way to say so is to give each a type of its own.

use crate::backend::analysis::pointers::{Memory, root_of};
use crate::backend::item::Item;
use crate::backend::pass::{Pass, Property::*};
use crate::ir::{Function, Value, space};

/// Labels the loads and stores of item functions with the memory that they reach, where that is known.
pub const SEPARATE_MEMORIES: Pass = Pass {
    name: "separate-memories",
    optional: true,
    requires: &[Inlined, AddressSpaces, LocalVariables],
    provides: &[],
    destroys: &[],
    run: |program| {
        program.items().for_each(|(item, _)| separate(item.function));
        Ok(())
    },
};

/// Labels what the vectoriser has made of them. A vector may reach past the end of a `local` variable, so
/// those are not told apart.
pub const SEPARATE_VECTORS: Pass = Pass {
    name: "separate-vectors",
    optional: true,
    requires: &[Items, LocalsPlaced],
    provides: &[],
    destroys: &[],
    run: |program| {
        program.wide_items().for_each(|(item, _)| separate_vectors(item));
        Ok(())
    },
};

/// Says which memory an access reaches, by a path from the widest to the narrowest.
fn label<'m>(access: Value<'m>, path: &[&str]) -> Value<'m> {
    let module = access.module();
    let zero = module.i64(0).as_metadata();
    let any = module.named_node("memory", &[]);
    let memory = path.iter().fold(any, |wider, name| module.named_node(name, &[wider, zero]));
    access.set_metadata("tbaa", Some(module.node(&[memory, memory, zero])));
    access
}

/// Labels an access to where a frame keeps a value across a barrier.
pub fn in_slot(access: Value) -> Value {
    label(access, &["slots"])
}

fn separate(function: Function) {
    let mut objects = Vec::new();
    for access in function.instructions() {
        let Some(root) = access.address().map(root_of) else { continue };
        match root.ty().space() {
            space::GLOBAL | space::CONSTANT => label(access, &["global"]),
            space::LOCAL if root.is_global() || function.parameters().contains(&root) => {
                let number = objects.iter().position(|&known| known == root).unwrap_or_else(|| {
                    objects.push(root);
                    objects.len() - 1
                });
                label(access, &["local", &format!("local {number}")])
            }
            space::LOCAL => label(access, &["local"]),
            _ => continue,
        };
    }
}

fn separate_vectors(item: Item) {
    for access in item.function.instructions() {
        let Some(pointer) = access.address().filter(|_| access.metadata("tbaa").is_none()) else {
            continue;
        };
        match Memory::known(item, pointer) {
            Some(Memory::Local) => label(access, &["local"]),
            Some(Memory::Shared) => label(access, &["global"]),
            _ => continue,
        };
    }
}
