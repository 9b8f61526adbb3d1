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
        let node = llvm!(LLVMMetadataAsValue(self.context(), note.0));
        llvm!(LLVMSetMetadata(instruction.0, self.kind(kind), node));
    }

    /// Whether an instruction has metadata of one kind.
    pub fn carries(self, instruction: Value, kind: &str) -> bool {
        !llvm!(LLVMGetMetadata(instruction.0, self.kind(kind))).is_null()
    }

    fn kind(self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), count(name.len())))
    }
}

impl Value {
    /// A constant as an item of a node.
    pub fn as_note(self) -> Note {
        Note(llvm!(LLVMValueAsMetadata(self.0)))
    }
}
