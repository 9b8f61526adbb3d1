//! What instructions tell the optimiser besides their operands.

use inkwell::llvm_sys::prelude::LLVMMetadataRef;

use super::{Unit, Value, count};

/// A node of metadata, a string or a number.
#[derive(Clone, Copy)]
pub struct Note(LLVMMetadataRef);

impl Unit {
    /// A node of a name and further items.
    pub fn note(self, name: &str, items: &[Note]) -> Note {
        let name = llvm!(LLVMMDStringInContext2(self.context(), name.as_ptr().cast(), name.len()));
        self.node(&[&[Note(name)], items].concat())
    }

    /// A node of these items.
    pub fn node(self, items: &[Note]) -> Note {
        let mut items: Vec<_> = items.iter().map(|item| item.0).collect();
        Note(llvm!(LLVMMDNodeInContext2(self.context(), items.as_mut_ptr(), items.len())))
    }

    /// The identity of a new loop that has one property. Such a node is its own first item.
    pub fn loop_with(self, property: Note) -> Note {
        let stand_in = llvm!(LLVMTemporaryMDNode(self.context(), std::ptr::null_mut(), 0));
        let node = self.node(&[Note(stand_in), property]);
        llvm!(LLVMMetadataReplaceAllUsesWith(stand_in, node.0));
        node
    }

    /// Gives an instruction its metadata of one kind.
    pub fn attach(self, instruction: Value, kind: &str, note: Note) {
        let context = self.context();
        let kind =
            llvm!(LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), count(kind.len())));
        llvm!(LLVMSetMetadata(instruction.0, kind, LLVMMetadataAsValue(context, note.0)));
    }
}

impl Value {
    /// A constant as an item of a node.
    pub fn as_note(self) -> Note {
        Note(llvm!(LLVMValueAsMetadata(self.0)))
    }
}
