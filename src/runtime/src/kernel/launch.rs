//! A launch, from the call that enqueues it until the board has it.

use std::sync::Arc;

use fabricl_format::abi::LOCAL_ALIGNMENT;
use fabricl_format::autodiscovery::AddressSpace;
use fabricl_format::finding::Finding;
use fabricl_format::language::MAX_LOCAL_ARGUMENT_BYTES;
use fabricl_hal::{ArgumentNote, Range};
use opencl_sys::*;
use smallvec::SmallVec;

use super::arguments::{Argument, Arguments};
use super::{Kernel, NdRange, Target, hardware};
use crate::memory::{Access, Moves, Operands, Uses};
use crate::program::{Acquisition, HostPipe, Invocation, not_built_for};
use crate::{
    Command, Engine, Error, Event, Execution, Nothing, OpenDevice, Progress, Queue, Request,
    Result, bail, ensure, error, settings,
};

/// The command. It has its own copy of the arguments, so the kernel can be changed or released.
pub(crate) struct Launch {
    pub(super) target: Arc<Target>,
    pub(super) range: Range,
    pub(super) args: SmallVec<[u8; 64]>,
    pub(super) operands: Operands,
    /// In the order of their arguments.
    pub(super) pipes: Vec<Arc<HostPipe>>,
}

impl Kernel {
    /// `clEnqueueNDRangeKernel` and `clEnqueueTask`, as `kind` says.
    pub fn enqueue(
        &self,
        queue: &Arc<Queue>,
        kind: cl_command_type,
        request: &Request,
        range: &NdRange,
    ) -> Result<Arc<Event>> {
        let Some(launch) = self.prepare(queue, range)? else {
            return queue.enqueue(kind, request, Nothing);
        };
        if settings().checks.any() {
            self.findings(&launch).iter().for_each(|it| queue.context().report_finding(it));
        }
        let uses = launch.uses();
        let event = queue.enqueue(kind, request, launch)?;
        uses.note(queue.context(), &event);
        Ok(event)
    }

    /// A launch with the arguments that are set now, unless the range is empty.
    #[inline]
    pub(crate) fn prepare(&self, queue: &Queue, range: &NdRange) -> Result<Option<Launch>> {
        let target = self.target_for(queue)?;
        // This outlives the lock: it may come to hold the last reference to a buffer, whose
        // destructor callbacks are the application's code.
        let mut launch = Launch::new(Arc::clone(target));
        let mut arguments = self.arguments.lock();
        self.copy_arguments(&arguments, queue.device(), &mut launch)?;
        if range.is_empty() {
            return Ok(None);
        }
        launch.range = target.limits.resolve(self.name(), range, &mut arguments.last_choice)?;
        drop(arguments);
        Ok(Some(launch))
    }

    /// Refuses what [`prepare`](Self::prepare) would, but for the arguments.
    pub(crate) fn check_launch(&self, queue: &Queue, range: &NdRange) -> Result<()> {
        let limits = &self.target_for(queue)?.limits;
        if !range.is_empty() {
            limits.resolve(self.name(), range, &mut self.arguments.lock().last_choice)?;
        }
        Ok(())
    }

    /// Keeps alive the memory of the arguments and hints that are set.
    pub(crate) fn hold_memory(&self) -> Operands {
        let (mut operands, arguments) = (Operands::default(), self.arguments.lock());
        for value in &arguments.values {
            match value {
                Argument::Buffer(buffer) if let Some(buffer) = buffer.upgrade() => {
                    operands.add_buffer(buffer, 0, None, Access::Const);
                }
                Argument::Pointer(pointer) => operands.add_pointer(pointer),
                _ => {}
            }
        }
        arguments.pointer_lists.iter().flatten().for_each(|pointer| operands.add_pointer(pointer));
        operands
    }

    /// The first argument that has not been set.
    pub(crate) fn unset_argument(&self) -> Option<usize> {
        self.arguments.lock().values.iter().position(|value| matches!(value, Argument::Unset))
    }

    /// What the checks find in a launch that has just been prepared, and have not found before.
    #[cold]
    pub(crate) fn findings(&self, launch: &Launch) -> Vec<Finding> {
        let (target, items) = (&launch.target, launch.range.local.iter().product());
        let values = &self.arguments.lock().values;
        hardware::new_findings(target.instance.binary(), target.index, items, values)
    }

    #[inline]
    fn target_for(&self, queue: &Queue) -> Result<&Arc<Target>> {
        ensure!(
            Arc::ptr_eq(queue.context(), self.context()),
            CL_INVALID_CONTEXT,
            "the queue and kernel '{}' belong to different contexts",
            self.name()
        );
        let device = queue.device().device();
        let position = self.program().position(device).ok();
        let target = position.and_then(|position| self.targets[position].as_ref());
        let target = target.ok_or_else(|| not_built_for(device))?;
        ensure!(
            target.signature.through_registers,
            CL_INVALID_OPERATION,
            "kernel '{}' is started or fed by streams, which only Intel's RTL simulator can drive",
            self.name()
        );
        Ok(target)
    }

    fn copy_arguments(
        &self,
        arguments: &Arguments,
        device: &OpenDevice,
        launch: &mut Launch,
    ) -> Result<()> {
        let Launch { target, args, operands, pipes, .. } = launch;
        let mut has_local = false;
        let buffers = arguments.values.iter().filter(|value| matches!(value, Argument::Buffer(_)));
        *operands = Operands::with_capacity(buffers.count());
        *args = SmallVec::from_slice(&arguments.packed);
        for (index, (value, parameter)) in
            arguments.values.iter().zip(&target.signature.parameters).enumerate()
        {
            match value {
                Argument::Unset => {
                    bail!(CL_INVALID_KERNEL_ARGS, "{} has not been set", self.describe(index))
                }
                Argument::Bytes => {}
                Argument::Buffer(buffer) => {
                    let Some(buffer) = buffer.upgrade() else {
                        bail!(
                            CL_INVALID_KERNEL_ARGS,
                            "the buffer for {} has been released",
                            self.describe(index)
                        );
                    };
                    operands.add_buffer(
                        buffer,
                        parameter.offset,
                        parameter.memory,
                        parameter.access,
                    );
                }
                Argument::Pointer(pointer) => {
                    let named = |error: Error| {
                        error!(error.code(), "{}: {}", self.describe(index), error.message())
                    };
                    pointer
                        .check(device, parameter.memory, target.definition().is_sycl)
                        .map_err(named)?;
                    match parameter.access {
                        Access::Constant => operands.add_constant_pointer(
                            pointer,
                            parameter.offset,
                            parameter.memory,
                        ),
                        _ => operands.add_pointer(pointer),
                    }
                }
                Argument::Local(_) => has_local = true,
                Argument::Pipe(pipe) => pipes.push(pipe.clone()),
            }
        }
        if has_local {
            self.place_local(arguments, target, args)?;
        }
        for list in &arguments.pointer_lists {
            list.iter().for_each(|pointer| operands.add_pointer(pointer));
        }
        if arguments.indirect.contains(&true) && !target.metadata().is_some_and(|it| it.is_direct) {
            operands.set_indirect();
        }
        if device.board().checks_accesses() {
            operands.notes = notes(arguments, target);
        }
        Ok(())
    }

    /// Gives each local argument its offset: in its space, after the variables and earlier arguments.
    fn place_local(&self, arguments: &Arguments, target: &Target, args: &mut [u8]) -> Result<()> {
        let total = arguments.local_argument_bytes();
        let too_much = || {
            error!(
                CL_OUT_OF_RESOURCES,
                "the arguments of kernel '{}' ask for {total} bytes of local memory, more than the device has",
                self.name()
            )
        };
        if target.metadata().is_some() && total > MAX_LOCAL_ARGUMENT_BYTES.into() {
            return Err(too_much());
        }
        let kernel = target.definition();
        let mut ends: SmallVec<[(u32, u64); 4]> =
            kernel.local_spaces.iter().map(|space| (space.id, space.static_bytes.into())).collect();
        for ((value, parameter), arg) in
            arguments.values.iter().zip(&target.signature.parameters).zip(&kernel.args)
        {
            let (Argument::Local(size), Some(local)) = (value, arg.local) else { continue };
            let space =
                ends.iter().position(|(id, _)| *id == local.space_id).unwrap_or_else(|| {
                    ends.push((local.space_id, 0));
                    ends.len() - 1
                });
            let start = ends[space].1.next_multiple_of(LOCAL_ALIGNMENT);
            ends[space].1 = start + size;
            let start = u32::try_from(start).map_err(|_| too_much())?;
            args[parameter.offset..][..size_of::<u32>()].copy_from_slice(&start.to_le_bytes());
        }
        Ok(())
    }
}

/// What a board that checks accesses must know of each argument that is a pointer.
#[cold]
fn notes(arguments: &Arguments, target: &Target) -> Vec<(ArgumentNote, Option<usize>)> {
    let all = (0..)
        .zip(&arguments.values)
        .zip(target.signature.parameters.iter().zip(&target.definition().args));
    let pointers = all.filter(|(_, (_, arg))| arg.space != AddressSpace::Private);
    let note = pointers.map(|((index, value), (parameter, _))| {
        let mut note = ArgumentNote { index, ..ArgumentNote::default() };
        match value {
            Argument::Local(len) => return (ArgumentNote { len: *len, ..note }, None),
            Argument::Buffer(buffer) if let Some(buffer) = buffer.upgrade() => {
                note.len = buffer.size() as u64;
                note.is_read_only = buffer.flags() & CL_MEM_READ_ONLY != 0;
                note.is_write_only = buffer.flags() & CL_MEM_WRITE_ONLY != 0;
            }
            _ => {}
        }
        (note, Some(parameter.offset))
    });
    note.collect()
}

/// Pins the operands of a running command of so many work-items, or says what it must wait for.
#[inline]
pub(super) fn pin(
    operands: &mut Operands,
    items: u64,
    execution: &Execution,
) -> Result<Option<Progress>> {
    let (moves, if_blocked) = match (execution.is_early(), execution.may_block()) {
        (true, _) => (Moves::Forbidden, Progress::Behind),
        (false, false) => (Moves::Small, Progress::Offload),
        (false, true) => (Moves::Allowed, Progress::Polling),
    };
    let is_ready = operands.pin(execution.context(), execution.device(), moves)?
        && operands.populate(items, moves);
    Ok((!is_ready).then_some(if_blocked))
}

impl Launch {
    fn new(target: Arc<Target>) -> Self {
        let (args, operands, pipes) = Default::default();
        Self { target, range: Range::SINGLE, args, operands, pipes }
    }

    /// Another launch just like it.
    pub fn duplicate(&self) -> Self {
        Self {
            target: Arc::clone(&self.target),
            range: self.range,
            args: SmallVec::from_slice(&self.args),
            operands: self.operands.duplicate(),
            pipes: self.pipes.clone(),
        }
    }

    pub(super) fn items(&self) -> u64 {
        self.range.global.iter().product()
    }

    pub fn uses(&self) -> Uses {
        self.operands.uses()
    }

    /// Whether both have the same memory for the same arguments.
    pub fn has_operands_of(&self, other: &Self) -> bool {
        self.operands.is_alike(&other.operands)
    }

    /// Pins the operands and hands the launch over, or says what to wait for.
    fn submit(&mut self, execution: &Execution) -> Result<Progress> {
        // What counts is what is still mapped when the kernel can begin.
        if !self.operands.notes.is_empty() && self.operands.note_mappings() && execution.is_early()
        {
            return Ok(Progress::Behind);
        }
        let items = self.items();
        if let Some(wait) = pin(&mut self.operands, items, execution)? {
            return Ok(wait);
        }
        let (device, kernel) = (execution.device(), self.target.definition());
        self.operands.write_addresses(&mut self.args);
        let Target { instance, index, signature, .. } = &*self.target;
        let printf = (!kernel.printf_strings.is_empty())
            .then(|| instance.printf_buffer(device, *index))
            .transpose()?;
        if let Some(buffer) = &printf {
            self.args.truncate(signature.bytes);
            self.args.extend_from_slice(&buffer.address().to_le_bytes());
            self.args.extend_from_slice(&settings().printf_buffer_bytes.to_le_bytes());
        }

        let mut hold = match device.programs().acquire(execution, instance)? {
            Acquisition::Held(hold) => hold,
            Acquisition::Wait(progress) => return Ok(progress),
        };
        for (pipe, channel) in
            self.pipes.iter().zip(kernel.args.iter().filter_map(|arg| arg.host_channel.as_ref()))
        {
            pipe.bind(device.board(), hold.channels(), channel)?;
        }
        hold.submit(
            execution,
            Invocation {
                kernel: *index,
                range: &self.range,
                args: &self.args,
                operands: &mut self.operands,
                printf,
                pipes: &self.pipes,
            },
        )
    }
}

impl Command for Launch {
    fn run(&mut self, execution: &Execution) -> Result<Progress> {
        let progress = self.submit(execution);
        // The launch queue has taken the operands of a launch that is under way.
        self.operands.unpin();
        progress
    }

    fn engine(&self) -> Option<Engine> {
        // A launch may be sent early only to a kernel that would wait for the one before.
        let Target { instance, index, signature, .. } = &*self.target;
        (!signature.overlaps).then(|| instance.engine(*index))
    }

    fn label(&self) -> Option<String> {
        Some(self.target.definition().name.clone())
    }
}
