//! Turns the frequent calls to the board into entries of its [journal](fabricl_format::abi::journal).
//!
//! That is done last, so that the optimiser has only calls to keep in order. Each call stays, for
//! when the journal is full or the board wants to hear at once.

use std::mem::offset_of;

use fabricl_format::abi::journal::{self, ENTRY_BYTES, Header, ITEM_SHIFT, Sort};
use fabricl_format::abi::trace::Mode;
use fabricl_format::abi::{ADDRESS_MASK, Service};

use crate::backend::calls::service;
use crate::backend::pass::{Pass, Property::*};
use crate::ir::{Builder, Function, Opcode, Value};

/// Has each access of a known length, and each change of work-item, written down in line.
pub const WRITE_JOURNAL: Pass = Pass {
    name: "write-journal",
    optional: true,
    requires: &[Entries, DirectServices],
    provides: &[],
    destroys: &[Canonical],
    run: |program| {
        program.module.definitions().into_iter().for_each(lower);
        Ok(())
    },
};

/// A call that can be written down.
enum Event {
    Resume,
    Access(Entry),
}

/// What is known of an access before it is made.
struct Entry {
    sort: Sort,
    len: u64,
    shape: u64,
    /// Without the work-item.
    maker: u64,
}

impl Event {
    fn of(call: Value) -> Option<Self> {
        let is_write = match service(call.callee()?)? {
            Service::Resume => return Some(Self::Resume),
            Service::TraceRead => false,
            Service::TraceWrite => true,
            _ => return None,
        };
        let [len, site, mode] = [1, 2, 3].map(|index| call.operand(index).as_uint());
        let (len, site, mode) = (len?, site?.try_into().ok()?, Mode::numbered(mode?));
        let (sort, maker) = (Sort::of(is_write, mode), journal::maker(0, site, mode));
        Some(Self::Access(Entry { sort, len, shape: journal::shape(sort, len)?, maker }))
    }
}

fn lower(function: Function) {
    let calls = function.instructions().into_iter();
    let events: Vec<_> = calls.filter_map(|call| Some((call, Event::of(call)?))).collect();
    if events.is_empty() {
        return;
    }
    let module = function.module();
    let getter = module.declare(Service::Journal.function_name(), module.pointer().function(&[]));
    let start = Builder::before(function.entry().start()).call(getter, &[]);
    for (call, event) in events {
        let writer = Writer { b: Builder::splitting(call), start, call };
        let rest = call.block();
        match event {
            Event::Resume => writer.resume(),
            Event::Access(entry) => writer.access(&entry),
        }
        writer.b.jump(rest);
    }
}

/// Builds what stands for one call.
struct Writer<'m> {
    b: Builder<'m>,
    /// The journal's.
    start: Value<'m>,
    call: Value<'m>,
}

impl<'m> Writer<'m> {
    fn at(&self, base: Value<'m>, offset: usize) -> Value<'m> {
        self.b.offset(base, self.b.module.u64(offset as u64))
    }

    fn get(&self, field: usize) -> Value<'m> {
        self.b.load(self.b.module.int(64), self.at(self.start, field))
    }

    fn set(&self, field: usize, value: Value<'m>) {
        self.b.store(value, self.at(self.start, field));
    }

    /// Builds `write` for when it `may` be done, and moves the call to where it may not.
    fn instead(&self, may: Value<'m>, write: impl FnOnce()) {
        let usual = || {
            write();
            Vec::new()
        };
        let rare = || {
            self.b.adopt(self.call);
            Vec::new()
        };
        self.b.either(may, usual, rare);
    }

    fn resume(&self) {
        let (b, [item, local_id]) = (&self.b, [0, 1].map(|index| self.call.operand(index)));
        let last = self.get(offset_of!(Header, local_id));
        self.instead(b.below(b.or(last, self.get(offset_of!(Header, insists))), local_id), || {
            self.set(offset_of!(Header, item), b.shl(item, b.module.u64(ITEM_SHIFT.into())));
            self.set(offset_of!(Header, local_id), local_id);
        });
    }

    fn access(&self, &Entry { sort, len, shape, maker }: &Entry) {
        let (b, module, address) = (&self.b, self.b.module, self.call.operand(0));
        let used = self.get(offset_of!(Header, used));
        self.instead(b.below(used, self.get(offset_of!(Header, room))), || {
            let entry = self.at(b.offset(self.start, used), size_of::<Header>());
            let maker = b.or(self.get(offset_of!(Header, item)), module.u64(maker));
            for (offset, word) in (0..).step_by(8).zip([address, maker, module.u64(shape)]) {
                b.store(word, self.at(entry, offset));
            }
            if sort == Sort::PlainWrite {
                let untagged = b.and(address, module.u64(ADDRESS_MASK));
                let stored = b.cast(Opcode::IntToPtr, untagged, module.pointer());
                b.copy_bytes(self.at(entry, ENTRY_BYTES), stored, len);
            }
            self.set(offset_of!(Header, used), b.add(used, module.u64(sort.entry_bytes(len))));
        });
    }
}
