//! Loads and stores whose lanes lie apart.

use super::memory::{Access, Layout};
use super::packing::BLOCK_BYTES;
use super::values::Widener;
use crate::ir::{Opcode, Value};

impl<'m> Widener<'_, 'm> {
    /// Makes an access whose lanes may be anywhere. If that is `rare`, short code matters most.
    pub fn scattered(&self, access: Access<'m>, rare: bool) -> Vec<Value<'m>> {
        let is_load = access.instruction.is(Opcode::Load);
        let can = if is_load { self.cpu.has_gathers() } else { self.cpu.has_mask_registers() };
        let in_hardware = access.components == 1 && access.size >= 4 && can;
        let compact = || {
            if in_hardware {
                self.gather_or_scatter(access, is_load)
            } else {
                self.one_by_one(access.instruction)
            }
        };
        let each = |address: &dyn Fn(u32) -> Value<'m>| self.unrolled(access, is_load, address);
        let b = &self.builder;
        if rare || !self.may_write_out() {
            compact()
        } else if in_hardware || !self.is_sparse() || self.shapes.of(access.pointer).is_linear() {
            // Plain loads and stores beat the processor's own gather and scatter.
            let among = |lanes: u32| {
                each(&|lane| self.in_lane(access.pointer, self.module.i64((lane % lanes).into())))
            };
            let few = || b.either(self.is_lone(), || self.lone(access), compact);
            // A group's rows are often half a vector, and the other lanes can load what those do.
            let some =
                || match is_load && self.in_groups && !self.is_sparse() && self.may_write_out() {
                    true => b.either(self.runs(self.lanes / 2), || among(self.lanes / 2), few),
                    false => few(),
                };
            b.either(self.is_full(), || among(self.lanes), some)
        } else {
            // Lanes that are not running use a dummy variable, which saves a branch for each.
            let dummy = b.cast(
                Opcode::AddrSpaceCast,
                b.variable(access.element.vector(access.components)),
                access.pointer.ty(),
            );
            let pointers = b.select(self.mask, self.vector(access.pointer), self.splat(dummy));
            each(&|lane| b.member(pointers, lane))
        }
    }

    /// Makes the access of the only lane that is running, as in a group that is one work-item wide.
    fn lone(&self, access: Access<'m>) -> Vec<Value<'m>> {
        let lane = self.first_lane(self.bits(self.mask));
        let operands = access.instruction.operands().into_iter().map(|it| self.in_lane(it, lane));
        let made = self.copy(access.instruction, &Vec::from_iter(operands));
        if made.ty().is_void() { Vec::new() } else { self.spread(made, access.packing) }
    }

    fn gather_or_scatter(&self, access: Access<'m>, is_load: bool) -> Vec<Value<'m>> {
        let (b, ty) = (&self.builder, access.element.vector(self.lanes));
        let (pointers, alignment) =
            (self.vector(access.pointer), self.module.i32(access.alignment));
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
    pub fn unrolled(
        &self,
        access: Access<'m>,
        is_load: bool,
        pointer: &dyn Fn(u32) -> Value<'m>,
    ) -> Vec<Value<'m>> {
        let (b, ty) = (&self.builder, access.element.vector(access.components));
        let layout = Layout { lanes: self.lanes, pitch: access.components, reversed: false };
        let side = BLOCK_BYTES / access.size;
        let has_squares = [access.components, self.lanes].iter().all(|it| it.is_multiple_of(side));
        if is_load && has_squares && !access.packing.packed {
            let starts: Vec<_> = (0..self.lanes).map(pointer).collect();
            let columns = |first| {
                let ty = access.element.vector(side);
                let load = |&start| {
                    b.load(ty, self.component(access, start, first)).aligned(access.alignment)
                };
                self.columns(&starts.iter().map(load).collect::<Vec<_>>())
            };
            return (0..access.components).step_by(side as usize).flat_map(columns).collect();
        }
        if is_load {
            let rows: Vec<_> = (0..self.lanes)
                .map(|lane| b.load(ty, pointer(lane)).aligned(access.alignment))
                .collect();
            let whole = b.concatenate(&rows);
            return self.select_from(whole, access.packing, |lane, at| lane * layout.pitch + at);
        }
        let whole = self.laid_out(access, layout);
        for lane in 0..self.lanes {
            b.store(b.pick(whole, lane * layout.pitch..(lane + 1) * layout.pitch), pointer(lane))
                .aligned(access.alignment);
        }
        Vec::new()
    }
}
