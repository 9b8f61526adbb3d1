//! The executor that runs a design as native code, in a `fabricl-board` process.
//!
//! The process starts when it is first needed. Running kernels are stopped in one way only, by
//! killing it, so that programming, a reset, a time limit and a crash all leave the same state.

mod commands;
mod constant_cache;
mod design;
mod events;
mod host_pipes;
mod kernel;
mod kernel_space;
mod late_record;
mod lead;
mod pipes;
mod process;

use std::collections::BTreeMap;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use fabricl_format::abi::check::compiled_for;
use fabricl_format::finding::{Finding, Kind};
use fabricl_format::order::Order;

use self::constant_cache::ConstantCache;
use self::design::{Design, Designs};
use self::kernel::KernelRegisters;
use self::lead::Lead;
use self::pipes::{Pipes, RegisterPipe};
use self::process::Process;
use super::bus::Address;
use super::executor::{Executor, HostChannels, HostEvent, LaunchResult, ListedLaunch, RomContents};
use super::hardware::Hardware;
use super::message::Message;
use crate::Result;
use crate::shared::message::{Allocation, Argument, Command, HostAccess, Polled};
use crate::shared::{MAX_RECORD, waiting};

/// When the design's autorun kernels start.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Autorun {
    /// As soon as the host has finished setting the board up.
    Due,
    /// When the design is next used. It is left over from an earlier opening, and may never be.
    Dormant,
    /// When the host next gives the design input. Starting at once could crash in a loop.
    Crashed(String),
    /// They have.
    Started,
}

/// What the host does with the board, as far as starting autorun kernels goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Use {
    /// It changed a setting.
    Setup,
    /// It looks for output.
    Output,
    /// It launches a kernel or writes a pipe.
    Input,
}

/// See the module's description.
#[derive(Debug)]
pub struct Native {
    /// First, so that it ends before the memory of `pipes` is freed.
    process: Option<Process>,
    hardware: Arc<Hardware>,
    designs: Designs,
    design: Arc<Design>,
    slot: u32,
    /// Whether the process has the current design selected.
    selected: bool,
    autorun: Autorun,
    /// Whether the host has asked for autorun kernels to wait.
    autorun_held: bool,
    /// Whether the host has finished setting up, which it shows by setting its interrupt handler.
    host_ready: bool,
    host_waiting: u32,
    host_polls: bool,
    /// What the process has lately been told that the host polls, and when.
    polls_told: Vec<(Polled, u64)>,
    /// The registers of the design's kernels, in its order.
    kernels: Vec<KernelRegisters>,
    /// The kernels with a start that has yet to latch.
    unlatched: Vec<usize>,
    /// What the next launch must follow.
    next_lead: Lead,
    /// Whether a read that nothing answers blocks the bus, as it does until a reset.
    bus_hangs: bool,
    constant_cache: ConstantCache,
    /// The streams of host pipes.
    pipes: Pipes,
    /// The design's register pipes.
    register_pipes: Vec<RegisterPipe>,
    /// The pipes whose next use fails, and why: the host was waiting on them when a limit struck.
    broken_pipes: Vec<(u32, String)>,
    /// For checking: what the runtime has allocated. Each new process is told.
    allocations: BTreeMap<u64, Allocation>,
    /// For checking: what it has last said of each kernel's arguments. Like registers, they stay.
    arguments: Vec<Vec<Argument>>,
    /// For checking: what it has said of the next launch's place among its commands.
    next_order: Option<Order>,
    /// The same for each kernel whose start has yet to latch.
    orders: BTreeMap<usize, Option<Order>>,
    /// What the interrupt thread has yet to take, and whether it is printing what it took.
    messages: Vec<Message>,
    printing: bool,
    command: Vec<u8>,
    event: Vec<u8>,
    /// Whether `event` is a message that has yet to be acted on.
    holds_event: bool,
}

impl Native {
    /// One that holds the design of `bitstream`, or else none, and then shows `blank_rom`.
    pub fn new(hardware: Arc<Hardware>, blank_rom: String, bitstream: Option<&[u8]>) -> Self {
        let mut native = Self {
            process: None,
            designs: Designs::default(),
            design: Arc::new(Design::blank(blank_rom)),
            slot: 0,
            selected: false,
            autorun: Autorun::Dormant,
            autorun_held: false,
            host_ready: false,
            host_waiting: waiting::UNKNOWN,
            host_polls: false,
            polls_told: Vec::new(),
            kernels: Vec::new(),
            unlatched: Vec::new(),
            next_lead: Lead::default(),
            bus_hangs: false,
            constant_cache: ConstantCache::default(),
            pipes: Pipes::new(Arc::clone(&hardware.arena)),
            register_pipes: Vec::new(),
            broken_pipes: Vec::new(),
            allocations: BTreeMap::new(),
            arguments: Vec::new(),
            next_order: None,
            orders: BTreeMap::new(),
            messages: Vec::new(),
            printing: false,
            command: Vec::new(),
            event: Vec::with_capacity(2 * MAX_RECORD),
            holds_event: false,
            hardware,
        };
        // A design that no longer suits the board leaves it blank, which its ROM then shows.
        if let Some((slot, design)) = bitstream.and_then(|bytes| native.prepare(bytes).ok()) {
            native.install(slot, design).ok();
        }
        native
    }

    fn prepare(&mut self, bitstream: &[u8]) -> Result<(u32, Arc<Design>)> {
        let settings = &self.hardware.settings;
        let checks = compiled_for(settings.checks);
        let profile = settings.modelling.as_ref().map(|it| it.platform.family);
        let purpose = design::Purpose { checks, debug: settings.debug, profile };
        let (slot, design) = self.designs.get(bitstream, purpose)?;
        self.hardware.check_rom(&design.rom.text)?;
        Ok((slot, design))
    }

    fn install(&mut self, slot: u32, design: Arc<Design>) -> Result<()> {
        self.hardware.memories.initialise_statics(&design.manifest.statics)?;
        self.register_pipes = RegisterPipe::all(&design, &mut self.pipes)?;
        let like_rtl = self.hardware.settings.seed.is_some();
        let registers = |kernel| KernelRegisters::new(self.hardware.map, kernel, like_rtl);
        self.kernels.clear();
        self.arguments.clear();
        self.kernels.extend(design.kernels.iter().map(registers));
        (self.slot, self.design) = (slot, design);
        Ok(())
    }

    fn stop(&mut self) {
        self.drain_events();
        let autorun_runs = self.autorun == Autorun::Started;
        if autorun_runs || self.kernels.iter().any(|kernel| kernel.outstanding() > 0) {
            self.process = None;
        }
        if autorun_runs {
            self.autorun = Autorun::Due;
        }
        self.selected = false;
        self.kernels.iter_mut().for_each(KernelRegisters::reset);
        self.restore_constants();
        (self.unlatched, self.bus_hangs, self.constant_cache) = Default::default();
        self.next_lead.clear();
        self.pipes.clear();
        self.polls_told.clear();
        self.broken_pipes.clear();
    }

    fn publish_host_state(&self) {
        if let Some(control) = self.process.as_ref().map(Process::control) {
            control.host_waiting.store(self.host_waiting, Relaxed);
            control.host_polls.store(self.host_polls.into(), Relaxed);
        }
    }
}

impl Executor for Native {
    fn rom(&self) -> &RomContents {
        &self.design.rom
    }

    fn bitstream(&self) -> Option<&[u8]> {
        Some(self.design.given()).filter(|bytes| !bytes.is_empty())
    }

    fn allocations(&self) -> Vec<Allocation> {
        self.allocations.values().copied().collect()
    }

    fn program(&mut self, bitstream: &[u8]) -> Result<()> {
        let (slot, design) = self.prepare(bitstream)?;
        self.stop();
        self.load(slot, &design)?;
        self.install(slot, design)?;
        (self.autorun, self.host_ready) = (Autorun::Due, false);
        Ok(())
    }

    fn reset(&mut self) {
        self.stop();
        self.start_autorun_if_due(Use::Setup);
    }

    fn close(&mut self) {
        self.host_ready = false;
        self.stop();
    }

    fn read(&mut self, address: Address, bytes: &mut [u8]) -> Result<()> {
        match address {
            Address::KernelSpace(address) => self.read_kernel_space(address, bytes),
            Address::Pipe(offset) => self.read_pipe_register(offset, bytes),
        }
    }

    fn write(&mut self, address: Address, bytes: &[u8]) -> Result<()> {
        match address {
            Address::KernelSpace(address) => return self.write_kernel_space(address, bytes),
            Address::Pipe(offset) => self.write_pipe_register(offset, bytes),
        }
        Ok(())
    }

    fn name_of(&self, address: u64) -> Option<String> {
        self.name_in_kernel_space(address)
    }

    fn interrupts(&mut self) -> bool {
        self.collect_events();
        self.latch_starts(None);
        self.kernels.iter().any(|kernel| kernel.interrupts())
    }

    fn launch_result(&mut self, csr_offset: u64) -> Option<LaunchResult> {
        // Only fabricl asks, and fabricl collects launches without waiting for the interrupt.
        if !std::mem::replace(&mut self.host_polls, true) {
            self.publish_host_state();
        }
        self.kernels[self.design.kernel_at(csr_offset)?].take_result()
    }

    fn launch_after(
        &mut self,
        after: Option<u64>,
        prologue: &mut dyn Iterator<Item = ListedLaunch<'_>>,
    ) -> bool {
        // Verilog takes its launches by itself, and registers like it latch them late.
        let can_hold =
            self.design.manifest.rtl.kernels.is_empty() && self.hardware.settings.seed.is_none();
        can_hold && self.next_lead.set(&self.design, after, prologue)
    }

    fn host_event(&mut self, event: HostEvent) {
        self.latch_starts(None);
        match event {
            HostEvent::Ready => {
                self.host_ready = true;
                self.start_autorun_if_due(Use::Setup);
            }
            HostEvent::HoldAutorun(hold) => {
                self.autorun_held = hold;
                self.start_autorun_if_due(Use::Setup);
            }
            HostEvent::Waiting(is_waiting) => {
                self.host_waiting = if is_waiting { waiting::YES } else { waiting::NO };
                self.publish_host_state();
            }
            HostEvent::PolledEvent if !self.design.manifest.channels.is_empty() => {
                self.tell_of_poll(Polled::Event);
            }
            HostEvent::UsedStatics if self.autorun == Autorun::Started => {
                self.tell_of_poll(Polled::Statics);
            }
            HostEvent::PolledEvent | HostEvent::UsedStatics => {}
            HostEvent::Argument(csr_offset, argument) => {
                let Some(index) = self.design.kernel_at(csr_offset) else { return };
                self.arguments.resize(self.kernels.len(), Vec::new());
                self.arguments[index].retain(|old| old.index != argument.index);
                self.arguments[index].push(argument);
            }
            HostEvent::Allocated(allocation) => {
                match allocation.kind {
                    Some(_) => self.allocations.insert(allocation.address, allocation),
                    None => self.allocations.remove(&allocation.address),
                };
                self.send(&Command::Allocation(allocation));
                if allocation.kind.is_none() && self.hardware.settings.checks.contains(Kind::Race) {
                    self.forget_accesses(allocation);
                }
            }
            HostEvent::Order(order) => self.next_order = Some(order),
        }
    }

    fn host_access(&mut self, access: HostAccess) -> Vec<Finding> {
        self.find_races(access)
    }

    fn process_socket(&self) -> Option<Arc<UnixStream>> {
        self.process.as_ref().map(Process::socket)
    }

    fn process_hung_up(&mut self) {
        self.recover_from_exit();
    }

    fn take_messages(&mut self) -> Vec<Message> {
        self.drain_events();
        self.printing = !self.messages.is_empty();
        std::mem::take(&mut self.messages)
    }

    fn messages_printed(&mut self) {
        self.printing = false;
        if self.messages.is_empty() {
            self.kernels.iter_mut().for_each(|kernel| kernel.announce());
        }
    }

    fn has_pipe_register(&self, offset: u64) -> bool {
        self.register_pipes.iter().any(|pipe| pipe.is_at(offset))
    }

    fn host_channels(&mut self) -> Result<&mut dyn HostChannels> {
        Ok(self)
    }
}
