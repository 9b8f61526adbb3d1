//! What an entry point reads from its launch and its worker.

use std::array::from_fn;
use std::mem::offset_of;

use fabricl_format::abi::{LOCAL_ALIGNMENT, LOCAL_MARGIN_BYTES, Launch, Worker};

use crate::backend::cost::LanePlan;
use crate::backend::interface::Argument;
use crate::backend::item::{DESCRIPTOR_WORDS, Input, Item};
use crate::backend::program::{KernelState, Regions};
use crate::ir::{Builder, Function, Module, Opcode, Type, Value};

/// What is the same for a whole call of the entry point.
pub struct Entry<'a, 'm> {
    pub module: &'m Module,
    pub item: Item<'m>,
    pub window_function: Option<Function<'m>>,
    pub plan: LanePlan,
    /// If it is set, a group is run as one row.
    pub sub_group_size: Option<u32>,
    pub regions: &'a Regions,
    /// Whether to report work-items that do not all reach the same barrier.
    pub check: bool,
    pub builder: Builder<'m>,
    pub global_size: [Value<'m>; 3],
    pub local_size: [Value<'m>; 3],
    pub groups: [Value<'m>; 3],
    pub global_offset: [Value<'m>; 3],
    pub compute_id: [Value<'m>; 3],
    pub work_dim: Value<'m>,
    pub local_memory: Value<'m>,
    pub scratch: Value<'m>,
    pub stack: [Value<'m>; 2],
    /// What the group kept at the last barrier, and what it keeps at the next.
    pub kept: [Value<'m>; 2],
    pub arguments: Vec<Value<'m>>,
}

impl<'a, 'm> Entry<'a, 'm> {
    /// Starts the entry point that `builder` is in.
    pub fn new(builder: Builder<'m>, item: Item<'m>, state: &'a KernelState, check: bool) -> Self {
        let [launch, worker] = [0, 1].map(|index| builder.block().function().parameter(index));
        let module = builder.module;
        let (int, long, pointer) = (module.int(32), module.int(64), module.pointer());
        let field = |ty, base, offset: usize| {
            builder.load(ty, builder.offset(base, module.u64(offset as u64)))
        };
        let triple = |offset: usize| from_fn(|d| field(long, launch, offset + 8 * d));
        let local_memory = builder.offset(
            field(pointer, worker, offset_of!(Worker, local)),
            module.u64(LOCAL_MARGIN_BYTES),
        );
        // The host puts `local` arguments behind the variables, which a rebuild may have made larger.
        let end = |bytes: u64| bytes.next_multiple_of(LOCAL_ALIGNMENT);
        let announced = state.kernel.announced_local_bytes.unwrap_or(state.info.local_bytes);
        let growth = module.u64(end(state.info.local_bytes) - end(announced));
        let argument_memory = builder.offset(local_memory, growth);
        let packed = field(pointer, launch, offset_of!(Launch, args));
        let places = state.kernel.arguments.iter().copied().zip(state.by_value.iter().copied());
        let descriptors = state.images.iter().flat_map(|&image| {
            let (Argument::Value { offset } | Argument::Local { offset }) =
                state.kernel.arguments[image];
            let words = (offset + 8..).step_by(8).take(DESCRIPTOR_WORDS);
            words.map(|offset| (Argument::Value { offset }, None))
        });
        let arguments = places.chain(descriptors).zip(item.arguments());
        let bound = |input, intrinsic| match item.input(input).is_used() {
            true => builder.address(builder.intrinsic(intrinsic, &[pointer], &[])),
            false => long.zero(),
        };
        let window_function = state.window.as_ref().and_then(|name| module.function(name));
        Self {
            global_size: triple(offset_of!(Launch, global_size)),
            local_size: triple(offset_of!(Launch, local_size)),
            groups: triple(offset_of!(Launch, groups)),
            global_offset: triple(offset_of!(Launch, global_offset)),
            compute_id: from_fn(|d| field(int, launch, offset_of!(Launch, compute_id) + 4 * d)),
            work_dim: field(int, launch, offset_of!(Launch, work_dim)),
            scratch: field(pointer, worker, offset_of!(Worker, scratch)),
            stack: [
                bound(Input::PrivateStart, "stacksave"),
                bound(Input::PrivateEnd, "addressofreturnaddress"),
            ],
            arguments: arguments
                .map(|((place, by_value), value)| {
                    unpack(&builder, place, by_value, value.ty(), packed, argument_memory)
                })
                .collect(),
            kept: from_fn(|_| builder.variable(module.int(8).array(state.regions.kept_bytes))),
            local_memory,
            item,
            window_function,
            plan: state.plan,
            sub_group_size: state.info.sub_group_size,
            regions: &state.regions,
            check,
            module,
            builder,
        }
    }
}

/// Reads one argument from the packed bytes, where nothing is aligned.
fn unpack<'m>(
    b: &Builder<'m>,
    place: Argument,
    by_value: Option<(u64, u32)>,
    ty: Type<'m>,
    packed: Value<'m>,
    local_memory: Value<'m>,
) -> Value<'m> {
    let (Argument::Value { offset } | Argument::Local { offset }) = place;
    let (module, source) = (b.module, b.offset(packed, b.module.i64(offset.into())));
    match (place, by_value) {
        (Argument::Local { .. }, _) => {
            let offset = b.resize(b.load(module.int(32), source).aligned(1), module.int(64), false);
            b.cast(Opcode::AddrSpaceCast, b.offset(local_memory, offset), ty)
        }
        (_, Some((size, alignment))) => {
            let copy = b.variable(module.int(8).array(size)).aligned(alignment);
            b.copy_bytes(copy, source, size);
            copy
        }
        (_, None) => b.load(ty, source).aligned(1),
    }
}
