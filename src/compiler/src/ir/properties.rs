//! What a loop says of itself, in the metadata of the branch that ends each trip.

use super::handles::{Block, Metadata};

const KIND: &str = "llvm.loop";

/// The loop is not to be unrolled, whatever else it says.
pub const NO_UNROLLING: &str = "llvm.loop.unroll.disable";

/// It is to be unrolled fully. `#pragma unroll` says [`ANY_UNROLLING`], which means the same to Intel.
pub const FULL_UNROLLING: &str = "llvm.loop.unroll.full";
const ANY_UNROLLING: &str = "llvm.loop.unroll.enable";
const UNROLLING_BY: &str = "llvm.loop.unroll.count";

/// How far a loop asks to be unrolled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unrolling {
    /// Into a copy for each trip.
    Fully,
    /// Into so many copies.
    By(u64),
}

/// Each is asked of a latch: a block that ends a loop's trips.
impl<'m> Block<'m> {
    /// The loop's properties, after the places in the source where it starts and ends.
    pub fn loop_properties(self) -> Vec<Metadata<'m>> {
        // The node's first item is the node itself.
        let items = self.terminator().metadata(KIND).map(Metadata::items).unwrap_or_default();
        items.into_iter().skip(1).collect()
    }

    /// Replaces them.
    pub fn set_loop_properties(self, properties: &[Metadata<'m>]) {
        let node = (!properties.is_empty()).then(|| self.module.loop_node(properties));
        self.terminator().set_metadata(KIND, node);
    }

    /// The arguments of a property, if the loop has it.
    pub fn loop_property(self, name: &str) -> Option<Vec<Metadata<'m>>> {
        self.loop_properties().into_iter().find_map(|it| it.arguments_of(name))
    }

    /// Whether it has one.
    pub fn has_loop_property(self, name: &str) -> bool {
        self.loop_property(name).is_some()
    }

    /// Gives it one more, with its number if it takes one.
    pub fn add_loop_property(self, name: &str, number: Option<u32>) {
        let number = number.map(|number| self.module.i32(number).as_metadata());
        let property = self.module.named_node(name, number.as_slice());
        self.set_loop_properties(&[self.loop_properties(), vec![property]].concat());
    }

    /// Takes some away.
    pub fn remove_loop_properties(self, names: &[&str]) {
        let mut kept = self.loop_properties();
        kept.retain(|it| names.iter().all(|name| it.arguments_of(name).is_none()));
        self.set_loop_properties(&kept);
    }

    /// Leaves it to LLVM whether to unroll it.
    pub fn forget_unrolling(self) {
        self.remove_loop_properties(&[NO_UNROLLING, FULL_UNROLLING, ANY_UNROLLING, UNROLLING_BY]);
    }

    /// What it asks for, if anything.
    pub fn unrolling(self) -> Option<Unrolling> {
        if self.has_loop_property(ANY_UNROLLING) || self.has_loop_property(FULL_UNROLLING) {
            return Some(Unrolling::Fully);
        }
        self.loop_property(UNROLLING_BY)?.first()?.number().map(Unrolling::By)
    }
}
