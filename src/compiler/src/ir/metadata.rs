//! What instructions and globals tell the optimiser besides their operands.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};

use super::ffi::{self, count};
use super::handles::{Metadata, Module, Value};

impl Module {
    /// A node of these items.
    pub fn node(&self, items: &[Metadata<'_>]) -> Metadata<'_> {
        let mut items: Vec<_> = items.iter().map(|item| item.raw_in(self)).collect();
        let (context, start) = (self.context.raw(), items.as_mut_ptr());
        // SAFETY: that many items are there.
        unsafe { Metadata::new(self, LLVMMDNodeInContext2(context, start, items.len())) }
    }

    /// A node of a name and further items.
    pub fn named_node<'m>(&'m self, name: &str, items: &[Metadata<'m>]) -> Metadata<'m> {
        let (context, start) = (self.context.raw(), name.as_ptr().cast());
        // SAFETY: LLVM copies exactly this range.
        let name =
            unsafe { Metadata::new(self, LLVMMDStringInContext2(context, start, name.len())) };
        self.node(&[&[name], items].concat())
    }

    /// The identity of a new loop that has these properties. Such a node is its own first item.
    pub(super) fn loop_node(&self, properties: &[Metadata<'_>]) -> Metadata<'_> {
        let context = self.context.raw();
        // SAFETY: the stand-in is freed by its replacement, and no handle to it is made. A node that
        // comes to refer to itself turns distinct, so it is not merged into another.
        unsafe {
            let stand_in = LLVMTemporaryMDNode(context, null_mut(), 0);
            let mut items = vec![stand_in];
            items.extend(properties.iter().map(|property| property.raw_in(self)));
            let node = LLVMMDNodeInContext2(context, items.as_mut_ptr(), items.len());
            LLVMMetadataReplaceAllUsesWith(stand_in, node);
            Metadata::new(self, node)
        }
    }

    pub(super) fn metadata_kind(&self, name: &str) -> u32 {
        let (start, len) = (name.as_ptr().cast(), count(name.len()));
        // SAFETY: LLVM reads exactly this range.
        unsafe { LLVMGetMDKindIDInContext(self.context.raw(), start, len) }
    }
}

impl<'m> Metadata<'m> {
    /// The form in which most of the C interface takes it.
    pub(super) fn wrapped(self) -> Value<'m> {
        // SAFETY: any metadata of the context can be wrapped.
        unsafe { Value::new(self.module, LLVMMetadataAsValue(self.module.context.raw(), self.raw)) }
    }

    /// Whether it is a node, as opposed to a string or a constant.
    pub(super) fn is_node(self) -> bool {
        self.wrapped().is_a(LLVMIsAMDNode) && !self.wrapped().is_a(LLVMIsAValueAsMetadata)
    }

    /// The items of a node. Those that are null are left out.
    pub fn items(self) -> Vec<Self> {
        // Wrapping turns a node of one constant into that constant.
        if let Some(only) = self.constant().map(Value::as_metadata).filter(|&only| only != self) {
            return vec![only];
        }
        let Some(node) = self.is_node().then(|| self.wrapped().raw) else { return Vec::new() };
        // SAFETY: it is a node, and each index is in range. An item comes as a constant or wrapped,
        // and either converts back.
        unsafe {
            let items =
                (0..LLVMGetMDNodeNumOperands(node)).map(|index| LLVMGetOperand(node, index));
            let present = items.filter(|item| !item.is_null());
            present.map(|item| Self::new(self.module, LLVMValueAsMetadata(item))).collect()
        }
    }

    /// The text, if it is a string.
    pub fn text(self) -> Option<String> {
        let (string, mut len) = (Some(self.wrapped()).filter(|it| it.is_a(LLVMIsAMDString))?, 0);
        // SAFETY: it is a string, and LLVM gives the length.
        Some(unsafe { ffi::text(LLVMGetMDString(string.raw, &mut len), len as usize) })
    }

    /// The name and the further items, if it is a node that starts with a string.
    pub fn named(self) -> Option<(String, Vec<Self>)> {
        let items = self.items();
        Some((items.first()?.text()?, items[1..].to_vec()))
    }

    /// The further items, if it is a node of this name.
    pub fn arguments_of(self, name: &str) -> Option<Vec<Self>> {
        self.named().filter(|it| it.0 == name).map(|it| it.1)
    }

    /// The integer, if it is one.
    pub fn number(self) -> Option<u64> {
        self.constant()?.as_uint()
    }

    /// The constant, if it is one.
    pub fn constant(self) -> Option<Value<'m>> {
        let wrapped = Some(self.wrapped()).filter(|it| it.is_a(LLVMIsAValueAsMetadata))?;
        // SAFETY: a wrapped value is its own operand 0.
        unsafe { Value::maybe(self.module, LLVMGetOperand(wrapped.raw, 0)) }
    }
}

impl<'m> Value<'m> {
    /// A constant as an item of a node.
    pub fn as_metadata(self) -> Metadata<'m> {
        // SAFETY: it is a constant.
        unsafe { Metadata::new(self.module, LLVMValueAsMetadata(self.of_class(LLVMIsAConstant))) }
    }

    /// The node of a kind, such as `kernel_arg_type`, on an instruction or a global.
    pub fn metadata(self, kind: &str) -> Option<Metadata<'m>> {
        let (module, kind) = (self.module, self.module.metadata_kind(kind));
        if self.is_instruction() {
            // SAFETY: it is an instruction, and what it has comes wrapped.
            return unsafe {
                let wrapped = Self::maybe(module, LLVMGetMetadata(self.raw, kind))?;
                Metadata::maybe(module, LLVMValueAsMetadata(wrapped.raw))
            };
        }
        let (global, mut len) = (self.as_global()?, 0);
        // SAFETY: it is a global, each index is in range, and the list is freed after its last use.
        unsafe {
            let list = LLVMGlobalCopyAllMetadata(global.raw, &mut len);
            let at = (0..count(len)).find(|&at| LLVMValueMetadataEntriesGetKind(list, at) == kind);
            let node = at.map(|at| LLVMValueMetadataEntriesGetMetadata(list, at));
            LLVMDisposeValueMetadataEntries(list);
            Metadata::maybe(module, node?)
        }
    }

    /// Gives an instruction its node of one kind, or takes that away.
    pub fn set_metadata(self, kind: &str, node: Option<Metadata<'_>>) {
        assert!(kind != "dbg", "a place in the source is no plain node");
        let wrapped = node.map_or(null_mut(), |node| {
            assert!(node.is_node(), "an instruction carries only nodes");
            node.wrapped().raw_in(self.module)
        });
        // SAFETY: it is an instruction, and gets a node or nothing.
        unsafe { LLVMSetMetadata(self.instruction(), self.module.metadata_kind(kind), wrapped) }
    }
}
