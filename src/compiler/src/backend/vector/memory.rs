//! Loads, stores and atomics across lanes.

use super::shape::Shape;
use super::values::{Memory, Widener};
use crate::backend::Cpu;
use crate::backend::ir::{Opcode, Type, Value};
use crate::backend::locals::MARGIN_BYTES;

/// A contiguous access may cover this many times the elements that it wants.
const SPARSEST: u32 = 4;

/// A load or a store of scalars or OpenCL vectors.
#[derive(Clone, Copy)]
struct Access {
    instruction: Value,
    pointer: Value,
    /// The type of a component, and its size.
    element: Type,
    size: u32,
    components: u32,
    /// The alignment of every component.
    alignment: u32,
}

/// Where each lane's components lie in one wide vector.
#[derive(Clone, Copy)]
struct Layout {
    lanes: u32,
    /// The elements from one lane to the next.
    pitch: u32,
    /// Whether the last lane comes first.
    reversed: bool,
}

impl Layout {
    fn len(self) -> u32 {
        self.lanes * self.pitch
    }

    /// Turns a lane into its rank in memory, and back.
    fn rank(self, lane: u32) -> u32 {
        if self.reversed { self.lanes - 1 - lane } else { lane }
    }

    /// For each element, its index among the components' vectors laid end to end, unless it is a gap.
    fn sources(self, components: u32) -> impl Iterator<Item = Option<u32>> {
        (0..self.len()).map(move |i| {
            (i % self.pitch < components)
                .then(|| i % self.pitch * self.lanes + self.rank(i / self.pitch))
        })
    }
}

impl Widener<'_> {
    /// Describes an access, unless it has to be made one lane at a time.
    fn access(&self, instruction: Value, ty: Type) -> Option<Access> {
        let (element, pointer) = (ty.scalar(), instruction.operand(instruction.address_index()?));
        let size = element.bits() / 8;
        let alignment = instruction.alignment().min(size);
        (matches!(element.bits(), 8 | 16 | 32 | 64) && !instruction.is_atomic()).then_some(Access {
            instruction,
            pointer,
            element,
            size,
            components: ty.len(),
            alignment,
        })
    }

    /// Whether the processor masks accesses to elements of this size itself.
    fn masks(&self, size: u32) -> bool {
        self.cpu >= if size < 4 { Cpu::V4 } else { Cpu::V3 }
    }

    /// The layout of an access whose lanes are `stride` bytes apart, if that is dense enough.
    fn layout(&self, access: Access, stride: i64) -> Option<Layout> {
        let distance =
            u32::try_from(stride.unsigned_abs()).ok().filter(|bytes| bytes % access.size == 0)?;
        let pitch = distance / access.size;
        let most = access.components * if self.masks(access.size) { SPARSEST } else { 1 };
        (access.components..=most).contains(&pitch).then_some(Layout {
            lanes: self.lanes,
            pitch,
            reversed: stride < 0,
        })
    }

    /// Makes an access in the quick way, from the address in lane 0, if its address is linear.
    fn if_linear(&self, access: Access, quick: impl FnOnce(Value) -> Vec<Value>) -> Vec<Value> {
        if self.shapes.of(access.pointer).is_linear() {
            return quick(self.base(access.pointer));
        }
        let (base, holds) = self.test_guess(access.pointer);
        self.builder.either(holds, || quick(base), || self.scattered(access, true))
    }

    /// The parts of a load's result.
    pub fn load(&self, load: Value) -> Vec<Value> {
        let Some(access) = self.access(load, load.ty()) else { return self.one_by_one(load) };
        let Some(stride) = self.shapes.of(access.pointer).stride() else {
            return self.scattered(access, false);
        };
        let b = &self.builder;
        if stride == 0 {
            let spread = |base| {
                self.scalars(b.copy(load, &[base]))
                    .into_iter()
                    .map(|scalar| self.splat(scalar))
                    .collect()
            };
            return self.if_linear(access, spread);
        }
        if let Some(layout) = self.layout(access, stride) {
            return self.if_linear(access, |base| self.load_span(access, layout, base));
        }
        // Lanes whose vectors overlap, as with `vload4(0, p + id)`, load each component apart.
        let single = Access { components: 1, ..access };
        let Some(layout) = self.layout(single, stride) else {
            return self.scattered(access, false);
        };
        let component =
            |base, index: u32| self.load_span(single, layout, self.component(access, base, index));
        self.if_linear(access, |base| {
            (0..access.components).flat_map(|index| component(base, index)).collect()
        })
    }

    /// Makes a store, which has no parts.
    pub fn store(&self, store: Value) -> Vec<Value> {
        let Some(access) = self.access(store, store.operand(0).ty()) else {
            return self.one_by_one(store);
        };
        let shape = self.shapes.of(access.pointer);
        if shape == Shape::Linear(0) {
            // Work-items race, so any one of them may win.
            let value = self.in_lane(store.operand(0), self.first_lane(self.bits(self.mask)));
            self.builder.copy(store, &[value, self.base(access.pointer)]);
            return Vec::new();
        }
        match shape.stride().and_then(|stride| self.layout(access, stride)) {
            Some(layout) => self.if_linear(access, |base| self.store_span(access, layout, base)),
            None => self.scattered(access, false),
        }
    }

    fn component(&self, access: Access, pointer: Value, index: u32) -> Value {
        self.builder.offset(pointer, self.unit.i64((index * access.size).into()))
    }

    /// The lowest address of a contiguous access, and the mask of its elements.
    fn span(&self, access: Access, layout: Layout, base: Value) -> (Value, Value) {
        let back = i64::from(layout.rank(0) * layout.pitch * access.size);
        let lanes = layout
            .sources(access.components)
            .map(|source| Some(source.map_or(self.lanes, |i| i % self.lanes)));
        (
            self.builder.offset(base, self.unit.i64(-back)),
            self.builder.shuffle(self.mask, self.mask.ty().zero(), lanes),
        )
    }

    /// Loads a span. A masked load is avoided where possible: on some processors it does not train
    /// the prefetcher, and it is very slow if a lane that is off lies in a page that is absent.
    fn load_span(&self, access: Access, layout: Layout, base: Value) -> Vec<Value> {
        let (b, ty) = (&self.builder, access.element.vector(layout.len()));
        let (start, mask) = self.span(access, layout, base);
        let plain =
            |ty, first| b.load(ty, self.component(access, start, first)).aligned(access.alignment);
        // The gap behind the last lane may not exist, so the upper half is loaded from lower down.
        let exact = || match (layout.len() / 2, layout.pitch - access.components) {
            (_, 0) => plain(ty, 0),
            (half, gap) => {
                let halves = [0, half - gap].map(|first| plain(access.element.vector(half), first));
                let source =
                    |i| Some(if i < half { i } else { i + gap }).filter(|&i| i < layout.len());
                b.shuffle(halves[0], halves[1], (0..layout.len()).map(source))
            }
        };
        let masked = || {
            b.intrinsic(
                "masked.load",
                &[ty, start.ty()],
                &[start, self.unit.i32(access.alignment), mask, ty.zero()],
            )
        };
        let whole = match self.memory(access.pointer) {
            Memory::Local if self.unit.size_of(ty) <= MARGIN_BYTES => plain(ty, 0),
            Memory::Private if self.masks(access.size) => masked(),
            _ => b.either(self.is_full(), || vec![exact()], || vec![masked()])[0],
        };
        let component = |index| {
            b.pick(whole, (0..self.lanes).map(|lane| layout.rank(lane) * layout.pitch + index))
        };
        (0..access.components).map(component).collect()
    }

    fn store_span(&self, access: Access, layout: Layout, base: Value) -> Vec<Value> {
        let b = &self.builder;
        let (start, mask) = self.span(access, layout, base);
        let parts = b.concatenate(&self.parts(access.instruction.operand(0)));
        let whole = b.shuffle(parts, parts.ty().poison(), layout.sources(access.components));
        let alignment = self.unit.i32(access.alignment);
        let done = |_| Vec::new();
        let masked = || {
            done(b.intrinsic(
                "masked.store",
                &[whole.ty(), start.ty()],
                &[whole, start, alignment, mask],
            ))
        };
        if layout.pitch != access.components
            || self.cpu == Cpu::V4 && self.memory(access.pointer) != Memory::Shared
        {
            return masked();
        }
        b.either(self.is_full(), || done(b.store(whole, start).aligned(access.alignment)), masked)
    }

    /// Makes an access whose lanes may be anywhere. If that is `rare`, short code matters most.
    fn scattered(&self, access: Access, rare: bool) -> Vec<Value> {
        let is_load = access.instruction.is(Opcode::LLVMLoad);
        let in_hardware = access.components == 1 && access.size >= 4 && self.cpu == Cpu::V4;
        let compact = || {
            if in_hardware {
                self.gather_or_scatter(access, is_load)
            } else {
                self.one_by_one(access.instruction)
            }
        };
        let each = |address: &dyn Fn(u32) -> Value| self.unrolled(access, is_load, address);
        let b = &self.builder;
        if rare || !self.may_write_out() {
            compact()
        } else if in_hardware || self.shapes.of(access.pointer).is_linear() {
            // Plain loads and stores beat the processor's own gather and scatter.
            b.either(
                self.is_full(),
                || each(&|lane| self.in_lane(access.pointer, self.unit.i64(lane.into()))),
                compact,
            )
        } else {
            // Lanes that are not running use a dummy variable, which saves a branch for each.
            let dummy = b.cast(
                Opcode::LLVMAddrSpaceCast,
                b.variable(access.element.vector(access.components)),
                access.pointer.ty(),
            );
            let pointers = b.select(self.mask, self.vector(access.pointer), self.splat(dummy));
            each(&|lane| b.member(pointers, lane))
        }
    }

    fn gather_or_scatter(&self, access: Access, is_load: bool) -> Vec<Value> {
        let (b, ty) = (&self.builder, access.element.vector(self.lanes));
        let (pointers, alignment) = (self.vector(access.pointer), self.unit.i32(access.alignment));
        let types = [ty, pointers.ty()];
        if is_load {
            return vec![b.intrinsic(
                "masked.gather",
                &types,
                &[pointers, alignment, self.mask, ty.zero()],
            )];
        }
        b.intrinsic(
            "masked.scatter",
            &types,
            &[self.vector(access.instruction.operand(0)), pointers, alignment, self.mask],
        );
        Vec::new()
    }

    /// Makes every lane's access, one after another.
    fn unrolled(
        &self,
        access: Access,
        is_load: bool,
        pointer: &dyn Fn(u32) -> Value,
    ) -> Vec<Value> {
        let (b, ty) = (&self.builder, access.element.vector(access.components));
        let layout = Layout { lanes: self.lanes, pitch: access.components, reversed: false };
        if is_load {
            let rows: Vec<_> = (0..self.lanes)
                .map(|lane| b.load(ty, pointer(lane)).aligned(access.alignment))
                .collect();
            let whole = b.concatenate(&rows);
            return (0..layout.pitch)
                .map(|index| b.pick(whole, (0..self.lanes).map(|lane| lane * layout.pitch + index)))
                .collect();
        }
        let parts = b.concatenate(&self.parts(access.instruction.operand(0)));
        let whole = b.shuffle(parts, parts.ty().poison(), layout.sources(layout.pitch));
        for lane in 0..self.lanes {
            b.store(b.pick(whole, lane * layout.pitch..(lane + 1) * layout.pitch), pointer(lane))
                .aligned(access.alignment);
        }
        Vec::new()
    }
}
