//! The function that runs one work-item.
//!
//! Each kernel is inlined into an *item function*, whose parameters are everything that a
//! work-item can ask about itself, followed by the kernel's arguments. The vectoriser may replace
//! it by one that runs several neighbouring work-items. Barriers then cut it into *regions*: it
//! starts in the region that [`Input::Region`] names, and returns the region to go on in, or
//! [`END`].

use fabricl_format::image_object::Descriptor;

use super::calls::is_barrier;
use crate::image_objects::Handle;
use crate::ir::{Attribute, Builder, Function, Module, Opcode, Type, Value, space};

/// The region at the kernel's start, and what an item function returns at the kernel's end.
pub const END: u32 = 0;

/// The bytes at the start of a frame that belong to the entry point.
pub const FRAME_HEADER_BYTES: u64 = 24;

/// The 64-bit parameters in which it takes the descriptor of an image.
pub const DESCRIPTOR_WORDS: usize = size_of::<Descriptor>() / 8;

/// A parameter of an item function. Those with a number have one for each dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The region to run.
    Region,
    /// Where this call keeps values from one region to the next.
    Frame,
    /// What the whole group kept at the last barrier.
    Kept,
    /// Where to put what the whole group keeps at the next.
    ToKeep,
    /// The group's local memory.
    LocalMemory,
    /// The lowest address of a private variable.
    PrivateStart,
    /// The address after the private variables.
    PrivateEnd,
    /// A bit for each lane that holds a work-item. Lane 0 always does.
    Lanes,
    /// 1 if every lane is known to get past the kernel's early exits.
    Inside,
    /// The number of the lane: 0, in the first one.
    Lane,
    /// `get_local_linear_id`, in 32 bits. A kernel with sub-groups has this and the next two in place of
    /// its local and global ids.
    LinearId,
    /// `get_sub_group_id`.
    SubGroup,
    /// `get_sub_group_local_id`.
    SubGroupLane,
    /// `get_work_dim`.
    WorkDim,
    /// The low 32 bits of `get_global_id`. Neither as signed nor as unsigned do they wrap between
    /// the lanes of one call.
    ShortGlobalId(usize),
    /// `get_local_id`, in 32 bits.
    LocalId(usize),
    /// `get_global_id`.
    GlobalId(usize),
    /// `get_group_id`, in 32 bits.
    GroupId(usize),
    /// `get_local_size`, in 32 bits.
    LocalSize(usize),
    /// `get_enqueued_local_size`, in 32 bits.
    EnqueuedSize(usize),
    /// `get_global_size`.
    GlobalSize(usize),
    /// `get_num_groups`.
    Groups(usize),
    /// `get_global_offset`.
    GlobalOffset(usize),
    /// `get_compute_id`.
    ComputeId(usize),
}

impl Input {
    /// Every input, in the parameters' order.
    pub fn all() -> impl Iterator<Item = Self> {
        use Input::*;
        let plain = [
            Region,
            Frame,
            Kept,
            ToKeep,
            LocalMemory,
            PrivateStart,
            PrivateEnd,
            Lanes,
            Inside,
            Lane,
            LinearId,
            SubGroup,
            SubGroupLane,
            WorkDim,
        ];
        let each = [
            ShortGlobalId,
            LocalId,
            GlobalId,
            GroupId,
            LocalSize,
            EnqueuedSize,
            GlobalSize,
            Groups,
            GlobalOffset,
            ComputeId,
        ];
        plain.into_iter().chain(each.into_iter().flat_map(|input| (0..3).map(input)))
    }

    fn ty(self, module: &Module) -> Type<'_> {
        use Input::*;
        match self {
            Frame | Kept | ToKeep | LocalMemory => module.pointer(),
            PrivateStart | PrivateEnd | Lanes | GlobalId(_) | GlobalSize(_) | Groups(_)
            | GlobalOffset(_) => module.int(64),
            _ => module.int(32),
        }
    }

    /// Whether it may differ between two calls that run one region of one group.
    pub fn differs_in_group(self) -> bool {
        use Input::*;
        matches!(
            self,
            Frame | PrivateStart | PrivateEnd | Lanes | ShortGlobalId(_) | LocalId(_) | GlobalId(_)
        ) || matches!(self, Inside | LinearId | SubGroup | SubGroupLane)
    }

    /// Whether it rises by one from each lane to the next. The others are the same in all lanes.
    pub fn counts_lanes(self) -> bool {
        matches!(self, Self::Lane | Self::ShortGlobalId(0) | Self::LocalId(0) | Self::GlobalId(0))
            || matches!(self, Self::LinearId | Self::SubGroupLane)
    }
}

/// An item function.
#[derive(Clone, Copy)]
pub struct Item<'m> {
    /// The function.
    pub function: Function<'m>,
}

impl<'m> Item<'m> {
    /// Adds an item function that calls `kernel`.
    pub fn around(kernel: Function<'m>) -> Self {
        let (module, parameters) = (kernel.module(), kernel.value_type().parameters());
        let handles: Vec<_> = (0..parameters.len()).map(|it| Handle::of(kernel, it)).collect();
        let inputs = Input::all().map(|input| input.ty(module));
        let passed = parameters.iter().zip(&handles).map(|(&ty, &handle)| match handle {
            Some(Handle::Sampler) => module.int(32),
            _ => ty,
        });
        let images = handles.iter().filter(|&&handle| handle == Some(Handle::Image));
        let descriptors = images.flat_map(|_| [module.int(64); DESCRIPTOR_WORDS]);
        let types: Vec<_> = inputs.chain(passed).chain(descriptors).collect();
        let function = module.add_function("fabricl.item", module.int(32).function(&types));
        if kernel.has_debug_info() {
            function.describe_as_generated();
        }
        // Saying that a structure is only read lets work-items share it, if none changes its copy.
        for index in (0..kernel.parameters().len()).filter(|&it| kernel.by_value_type(it).is_some())
        {
            let aligned = Attribute::Align(kernel.parameter_alignment(index));
            let attributes = [Attribute::NoAlias, Attribute::ReadOnly, aligned];
            function.add_to_parameter(Input::all().count() + index, &attributes);
        }
        let (item, builder) = (Self { function }, Builder::at_end(function.add_block()));
        builder.locate(function.generated_location());
        builder.call(kernel, &item.pass_on(&builder, &handles)).copy_parameter_attributes();
        builder.ret(Some(module.i32(END)));
        item
    }

    /// Its arguments as the kernel takes them: see [`crate::image_objects`].
    fn pass_on(self, b: &Builder<'m>, handles: &[Option<Handle>]) -> Vec<Value<'m>> {
        let (module, mut arguments) = (b.module, self.arguments());
        let words = arguments.split_off(handles.len());
        let mut descriptors = words.chunks(DESCRIPTOR_WORDS);
        let convert = |(argument, handle): (Value<'m>, _)| match handle {
            Some(Handle::Image) => {
                let descriptor = descriptors.next().expect("each image has one");
                let fields = [&[argument], descriptor].concat();
                let types: Vec<_> = fields.iter().map(|field| field.ty()).collect();
                let copy = b.variable(module.structure(&types));
                for (offset, field) in (0..).step_by(8).zip(fields) {
                    b.store(field, b.offset(copy, module.u64(offset)));
                }
                b.cast(Opcode::AddrSpaceCast, copy, argument.ty())
            }
            Some(Handle::Sampler) => {
                b.cast(Opcode::IntToPtr, argument, module.pointer_in(space::CONSTANT))
            }
            _ => argument,
        };
        arguments.into_iter().zip(handles.iter().copied()).map(convert).collect()
    }

    /// The parameter for an input.
    pub fn input(self, input: Input) -> Value<'m> {
        let position =
            Input::all().position(|other| other == input).expect("there are three dimensions");
        self.function.parameter(position)
    }

    /// The parameters for the kernel's arguments, and then those for the descriptors of its images.
    pub fn arguments(self) -> Vec<Value<'m>> {
        self.function.parameters().split_off(Input::all().count())
    }

    /// Drops what LLVM has inferred that stops being true once it is cut into regions. The inliner
    /// would pass "never accessed" on from the frame to every call that is given a private array.
    pub fn forget_inferences(self) {
        self.function.remove(&[Attribute::NoMemory, Attribute::NoReturn]);
        for index in 0..Input::all().count() {
            self.function
                .remove_from_parameter(index, &[Attribute::ReadNone, Attribute::NoCapture]);
        }
    }

    /// Whether it uses an input that passes a test.
    pub fn uses(self, test: impl Fn(Input) -> bool) -> bool {
        Input::all()
            .zip(self.function.parameters())
            .any(|(input, value)| test(input) && value.is_used())
    }

    /// Whether it can tell which work-items share a group.
    pub fn sees_groups(self) -> bool {
        use Input::*;
        let is_local =
            |argument: Value| argument.ty().is_pointer() && argument.ty().space() == space::LOCAL;
        self.uses(|input| {
            matches!(input, Region | LocalMemory | LocalId(_) | GroupId(_) | LocalSize(_))
        }) || self.arguments().into_iter().any(is_local)
            || self.has_barriers()
    }

    /// Whether it has a barrier, before it is cut into regions.
    pub fn has_barriers(self) -> bool {
        self.function.instructions().into_iter().any(is_barrier)
    }

    /// Looks at it as if it were [transposed](Self::transpose).
    pub fn turned<T>(self, axis: usize, look: impl FnOnce() -> T) -> T {
        self.transpose(axis);
        let seen = look();
        self.transpose(axis);
        seen
    }

    /// Makes it take its place in dimension 0 for that in `axis`, and the other way round.
    pub fn transpose(self, axis: usize) {
        use Input::*;
        for input in [GlobalId, ShortGlobalId, LocalId, LocalSize, GroupId] {
            let [x, y] = [0, axis].map(|dimension| self.input(input(dimension)));
            let uses = |id: Value<'m>| {
                id.users()
                    .into_iter()
                    .flat_map(move |user| user.places_of(id).into_iter().map(move |at| (user, at)))
            };
            let moves: Vec<_> =
                uses(x).map(|place| (place, y)).chain(uses(y).map(|place| (place, x))).collect();
            moves.into_iter().for_each(|((user, at), id)| user.set_operand(at, id));
        }
    }
}
