//! Loads and stores across lanes, and the forms of those that are contiguous.

use std::ops::Range;

use fabricl_format::abi::LOCAL_MARGIN_BYTES;

use super::packing::Packing;
use super::values::Widener;
use crate::backend::analysis::pointers::{Memory, root_of};
use crate::backend::analysis::shape::{INTERLEAVED, Shape};
use crate::backend::cost::{MOST_MASKED_BRANCHES, SPARSEST_SPAN};
use crate::ir::{Opcode, Type, Value};

/// A load or a store of scalars or OpenCL vectors.
#[derive(Clone, Copy)]
pub struct Access<'m> {
    pub instruction: Value<'m>,
    pub pointer: Value<'m>,
    /// The type of a component, and its size.
    pub element: Type<'m>,
    pub size: u32,
    pub components: u32,
    /// The alignment of every component.
    pub alignment: u32,
    /// The order that the value is kept in.
    pub packing: Packing,
}

/// Where each lane's components lie in one wide vector.
#[derive(Clone, Copy)]
pub struct Layout {
    pub lanes: u32,
    /// The elements from one lane to the next.
    pub pitch: u32,
    /// Whether the last lane comes first.
    pub reversed: bool,
}

impl Layout {
    fn len(self) -> u32 {
        self.lanes * self.pitch
    }

    /// Turns a lane into its rank in memory, and back.
    fn rank(self, lane: u32) -> u32 {
        if self.reversed { self.lanes - 1 - lane } else { lane }
    }

    /// For each element, its index among a value's vectors laid end to end, unless it is a gap.
    fn sources(self, value: Packing) -> impl Iterator<Item = Option<u32>> {
        (0..self.len()).map(move |i| {
            let (lane, component) = (self.rank(i / self.pitch), i % self.pitch);
            (component < value.components).then(|| value.position(lane, component))
        })
    }
}

impl<'m> Widener<'_, 'm> {
    /// Describes an access, unless it has to be made one lane at a time.
    fn access(&self, instruction: Value<'m>, value: Value<'m>) -> Option<Access<'m>> {
        let ty = value.ty();
        let (element, pointer) = (ty.scalar(), instruction.address()?);
        let size = element.bits() / 8;
        let alignment = instruction.alignment().min(size);
        // A vector access is not volatile, which other threads could tell.
        let is_watched = instruction.is_volatile() && self.memory(pointer) == Memory::Shared;
        (element.is_native() && !instruction.is_atomic() && !is_watched).then_some(Access {
            instruction,
            pointer,
            element,
            size,
            components: ty.len(),
            packing: self.packing(value),
            alignment,
        })
    }

    /// Whether the processor masks accesses to elements of this size itself.
    fn masks(&self, size: u32) -> bool {
        if size < 4 { self.cpu.has_mask_registers() } else { self.cpu.has_gathers() }
    }

    /// Whether a masked access is best a loop over the running lanes. LLVM would branch for each element.
    fn is_masked_by_lane(&self, access: Access<'m>) -> bool {
        let is_whole = access.components == access.instruction.accessed_type().len();
        is_whole
            && !self.masks(access.size)
            && self.lanes * access.components > MOST_MASKED_BRANCHES
    }

    /// The layout of an access whose lanes are `stride` bytes apart, if that is dense enough.
    fn layout(&self, access: Access<'m>, stride: i64) -> Option<Layout> {
        let distance =
            u32::try_from(stride.unsigned_abs()).ok().filter(|bytes| bytes % access.size == 0)?;
        let pitch = distance / access.size;
        let most = access.components * if self.masks(access.size) { SPARSEST_SPAN } else { 1 };
        (access.components..=most).contains(&pitch).then_some(Layout {
            lanes: self.lanes,
            pitch,
            reversed: stride < 0,
        })
    }

    /// Whether a span is one element of an interleaved array. All of it then exists if any lane runs,
    /// and no other thread sees it.
    fn is_own_row(&self, access: Access<'m>) -> bool {
        let array = root_of(access.pointer);
        array.is(Opcode::Alloca)
            && array.metadata(INTERLEAVED).is_some()
            && self.shapes.of(access.pointer) == Shape::Linear(access.size.into())
    }

    /// Makes an access in the quick way, from the address in lane 0, if its address is linear.
    fn if_linear(
        &self,
        access: Access<'m>,
        quick: impl FnOnce(Value<'m>) -> Vec<Value<'m>>,
    ) -> Vec<Value<'m>> {
        if self.shapes.of(access.pointer).is_linear() {
            return quick(self.base(access.pointer));
        }
        let (base, holds) = self.test_guess(access.pointer);
        self.builder.either(holds, || quick(base), || self.scattered(access, true))
    }

    /// What stands for a load's result.
    pub fn load(&self, load: Value<'m>) -> Vec<Value<'m>> {
        let Some(access) = self.access(load, load) else { return self.one_by_one(load) };
        let Some(stride) = self.shapes.of(access.pointer).stride() else {
            return self.scattered(access, false);
        };
        if stride == 0 {
            let spread = |base| self.spread(self.copy(load, &[base]), access.packing);
            return self.if_linear(access, spread);
        }
        if let Some(layout) = self.layout(access, stride) {
            return self.if_linear(access, |base| self.load_span(access, layout, base));
        }
        // Lanes whose vectors overlap, as with `vload4(0, p + id)`, load each component apart.
        let packing = Packing { components: 1, ..access.packing };
        let single = Access { components: 1, packing, ..access };
        let Some(layout) = self.layout(single, stride) else {
            return self.scattered(access, false);
        };
        let component =
            |base, index: u32| self.load_span(single, layout, self.component(access, base, index));
        self.if_linear(access, |base| {
            let parts = (0..access.components).flat_map(|index| component(base, index));
            self.arrange(load, parts.collect())
        })
    }

    /// Makes a store, which has no parts.
    pub fn store(&self, store: Value<'m>) -> Vec<Value<'m>> {
        let Some(access) = self.access(store, store.operand(0)) else {
            return self.one_by_one(store);
        };
        let shape = self.shapes.of(access.pointer);
        if shape == Shape::Linear(0) {
            // Work-items race, so any one of them may win.
            let value = self.in_lane(store.operand(0), self.first_lane(self.bits(self.mask)));
            self.copy(store, &[value, self.base(access.pointer)]);
            return Vec::new();
        }
        match shape.stride().and_then(|stride| self.layout(access, stride)) {
            Some(layout) => self.if_linear(access, |base| self.store_span(access, layout, base)),
            None => self.scattered(access, false),
        }
    }

    pub fn component(&self, access: Access<'m>, pointer: Value<'m>, index: u32) -> Value<'m> {
        self.builder.offset(pointer, self.module.i64((index * access.size).into()))
    }

    /// The lowest address of a contiguous access.
    fn span_start(&self, access: Access<'m>, layout: Layout, base: Value<'m>) -> Value<'m> {
        let back = i64::from(layout.rank(0) * layout.pitch * access.size);
        self.builder.offset(base, self.module.i64(-back))
    }

    /// Cuts a span into pieces of as many elements as there are lanes, and gives the place of each,
    /// and its mask. LLVM builds a mask of another length one bit at a time.
    fn pieces(&self, access: Access<'m>, layout: Layout) -> Vec<(Range<u32>, Value<'m>)> {
        let lanes: Vec<_> = layout
            .sources(Packing { packed: false, ..access.packing })
            .map(|source| Some(source.map_or(self.lanes, |i| i % self.lanes)))
            .collect();
        let (b, mask) = (&self.builder, self.mask);
        let piece = |(index, lanes): (u32, &[Option<u32>])| {
            let place = index * self.lanes..(index + 1) * self.lanes;
            (place, b.shuffle(mask, mask.ty().zero(), lanes.iter().copied()))
        };
        (0..).zip(lanes.chunks(self.lanes as usize)).map(piece).collect()
    }

    /// Loads a span. A masked load is avoided where possible: on some processors it does not train
    /// the prefetcher, and it is very slow if a lane that is off lies in a page that is absent.
    fn load_span(&self, access: Access<'m>, layout: Layout, base: Value<'m>) -> Vec<Value<'m>> {
        let (b, ty) = (&self.builder, access.element.vector(layout.len()));
        let start = self.span_start(access, layout, base);
        self.look_ahead(access.instruction, start, ty.size());
        let plain =
            |ty, first| b.load(ty, self.component(access, start, first)).aligned(access.alignment);
        // A vector of an odd length would leave its block element by element, so this comes first.
        let unpack = |whole, place: &dyn Fn(u32) -> u32| {
            let position = |lane, at| place(layout.rank(lane) * layout.pitch + at);
            self.select_from(whole, access.packing, position)
        };
        // The gap behind the last lane may not exist, so the last piece is loaded from lower down.
        let exact = || match layout.pitch - access.components {
            0 => unpack(plain(ty, 0), &|at| at),
            gap => {
                let len = 1 << (layout.len() / 2).ilog2();
                let first = |piece: u32| (piece * len).min(layout.len() - gap - len);
                let piece = |index| plain(access.element.vector(len), first(index));
                let pieces: Vec<_> = (0..layout.len().div_ceil(len)).map(piece).collect();
                unpack(b.concatenate(&pieces), &|at| at / len * len + at - first(at / len))
            }
        };
        let masked = || {
            if self.is_masked_by_lane(access) {
                return self.one_by_one(access.instruction);
            }
            let piece = |(place, mask): (Range<u32>, Value<'m>)| {
                let ty = access.element.vector(self.lanes);
                let from = self.component(access, start, place.start);
                let arguments = [from, self.module.i32(access.alignment), mask, ty.zero()];
                b.intrinsic("masked.load", &[ty, from.ty()], &arguments)
            };
            let pieces: Vec<_> = self.pieces(access, layout).into_iter().map(piece).collect();
            unpack(b.concatenate(&pieces), &|at| at)
        };
        match self.memory(access.pointer) {
            Memory::Local if ty.size() <= LOCAL_MARGIN_BYTES => unpack(plain(ty, 0), &|at| at),
            Memory::Private if self.is_own_row(access) => unpack(plain(ty, 0), &|at| at),
            Memory::Private if self.masks(access.size) => masked(),
            _ => b.either(self.is_full(), exact, masked),
        }
    }

    /// What a store writes, as it lies in memory.
    pub fn laid_out(&self, access: Access<'m>, layout: Layout) -> Value<'m> {
        let (b, value) = (&self.builder, access.instruction.operand(0));
        let vectors = b.concatenate(&self.operand_for(value, value));
        b.shuffle(vectors, vectors.ty().poison(), layout.sources(access.packing))
    }

    fn store_span(&self, access: Access<'m>, layout: Layout, base: Value<'m>) -> Vec<Value<'m>> {
        let b = &self.builder;
        let start = self.span_start(access, layout, base);
        self.look_ahead(access.instruction, start, (layout.len() * access.size).into());
        let each_piece = |store: &dyn Fn(Value<'m>, Value<'m>, Value<'m>) -> Value<'m>| {
            let whole = self.laid_out(access, layout);
            for (place, mask) in self.pieces(access, layout) {
                store(self.component(access, start, place.start), b.pick(whole, place), mask);
            }
            Vec::new()
        };
        let masked = || {
            if self.is_masked_by_lane(access) {
                return self.one_by_one(access.instruction);
            }
            each_piece(&|to, piece, mask| {
                let arguments = [piece, to, self.module.i32(access.alignment), mask];
                b.intrinsic("masked.store", &[piece.ty(), to.ty()], &arguments)
            })
        };
        let plain = |to, value| b.store(value, to).aligned(access.alignment);
        let memory = self.memory(access.pointer);
        let has_gaps = layout.pitch != access.components;
        if self.cpu.has_mask_registers() && (has_gaps || memory != Memory::Shared) {
            masked()
        } else if self.is_own_row(access)
            || memory == Memory::Local
                && u64::from(layout.len() * access.size) <= LOCAL_MARGIN_BYTES
        {
            // Before AVX-512 a masked store is slow, and no other thread writes between the lanes.
            each_piece(&|to, piece, mask| {
                plain(to, b.select(mask, piece, b.load(piece.ty(), to).aligned(access.alignment)))
            })
        } else if has_gaps {
            let pointer = |lane| self.component(access, start, layout.rank(lane) * layout.pitch);
            b.either(self.is_full(), || self.unrolled(access, false, &pointer), masked)
        } else {
            let full = || {
                plain(start, self.laid_out(access, layout));
                Vec::new()
            };
            b.either(self.is_full(), full, masked)
        }
    }
}
