//! The programmable part of a card: the current design, and the process that runs it.
//!
//! The process starts when it is first needed. Running kernels are stopped in one way only, by
//! killing it, so that programming, a reset, a time limit and a crash all leave the same state.

use std::collections::BTreeMap;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fabricl_format::abi::Link;
use fabricl_format::printf;

use super::Hardware;
use super::design::{Design, Designs};
use super::kernel::{KernelRegisters, LaunchResult, Requests};
use super::pipes::{Pipes, RegisterPipe};
use super::process::Process;
use super::report;
use crate::shared::message::{self, Allocation, Command, Event};
use crate::shared::{MAX_RECORD, Stream, waiting};
use crate::{Result, bail};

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
pub enum Use {
    /// It changed a setting.
    Setup,
    /// It looks for output.
    Output,
    /// It launches a kernel or writes a pipe.
    Input,
}

/// See the module's description.
#[derive(Debug)]
pub struct Fabric {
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
    pub autorun_held: bool,
    /// Whether the host has finished setting up, which it shows by setting its interrupt handler.
    pub host_ready: bool,
    host_waiting: u32,
    host_polls: bool,
    /// The registers of the design's kernels, in its order.
    pub kernels: Vec<KernelRegisters>,
    /// The streams of host pipes.
    pub pipes: Pipes,
    /// The design's register pipes.
    pub register_pipes: Vec<RegisterPipe>,
    /// For checking: what the runtime has allocated. Each new process is told.
    allocations: BTreeMap<u64, Allocation>,
    command: Vec<u8>,
    event: Vec<u8>,
}

impl Fabric {
    /// A fabric that holds the design of `bitstream`, or none.
    pub fn new(hardware: Arc<Hardware>, blank: Design, bitstream: Option<&[u8]>) -> Self {
        let mut fabric = Self {
            process: None,
            designs: Designs::default(),
            design: Arc::new(blank),
            slot: 0,
            selected: false,
            autorun: Autorun::Dormant,
            autorun_held: false,
            host_ready: false,
            host_waiting: waiting::UNKNOWN,
            host_polls: false,
            kernels: Vec::new(),
            pipes: Pipes::new(Arc::clone(&hardware.arena)),
            register_pipes: Vec::new(),
            allocations: BTreeMap::new(),
            command: Vec::new(),
            event: Vec::new(),
            hardware,
        };
        // A design that no longer suits the board leaves it blank, which its ROM then shows.
        if let Some((slot, design)) = bitstream.and_then(|bytes| fabric.prepare(bytes).ok()) {
            fabric.install(slot, design).ok();
        }
        fabric
    }

    /// The current design.
    pub fn design(&self) -> &Arc<Design> {
        &self.design
    }

    fn prepare(&mut self, bitstream: &[u8]) -> Result<(u32, Arc<Design>)> {
        let (slot, design) = self.designs.get(bitstream, self.hardware.settings.check)?;
        self.hardware.check_rom(&design.rom)?;
        Ok((slot, design))
    }

    fn install(&mut self, slot: u32, design: Arc<Design>) -> Result<()> {
        self.hardware.memories.initialise_statics(&design.manifest.statics)?;
        self.register_pipes = RegisterPipe::all(&design, &mut self.pipes)?;
        let registers = |kernel| KernelRegisters::new(self.hardware.map, kernel);
        self.kernels.clear();
        self.kernels.extend(design.kernels.iter().map(registers));
        (self.slot, self.design) = (slot, design);
        Ok(())
    }

    /// Replaces the design. A bitstream that is refused changes nothing.
    pub fn program(&mut self, bitstream: &[u8]) -> Result<()> {
        let (slot, design) = self.prepare(bitstream)?;
        self.stop();
        self.load(slot, &design)?;
        self.install(slot, design)?;
        (self.autorun, self.host_ready) = (Autorun::Due, false);
        Ok(())
    }

    /// Stops every kernel, forgets its launches and empties the channels.
    pub fn reset(&mut self) {
        self.stop();
        self.stir(Use::Setup);
    }

    fn stop(&mut self) {
        self.collect();
        let autorun_runs = self.autorun == Autorun::Started;
        if autorun_runs || self.kernels.iter().any(|kernel| kernel.outstanding() > 0) {
            self.process = None;
        }
        if autorun_runs {
            self.autorun = Autorun::Due;
        }
        self.selected = false;
        self.kernels.iter_mut().for_each(KernelRegisters::reset);
        self.pipes.clear();
    }

    /// The process, started if need be.
    fn process(&mut self) -> Result<&mut Process> {
        if self.process.is_none() {
            let hardware = &self.hardware;
            let regions = hardware.regions();
            let process = Process::start(&hardware.settings, hardware.line.as_fd(), &regions)?;
            self.process = Some(process);
            self.publish_host_state();
            // The interrupt thread must watch the new process.
            self.hardware.line.raise();
            for allocation in self.allocations.values().copied().collect::<Vec<_>>() {
                self.send(&Command::Note(allocation));
            }
        }
        match &mut self.process {
            Some(process) => Ok(process),
            None => bail!("the board process ended as soon as it had started"),
        }
    }

    /// Has a design's code loaded. No kernel is running.
    fn load(&mut self, slot: u32, design: &Arc<Design>) -> Result<()> {
        if let Some(process) = &mut self.process {
            if process.load(slot, design).is_ok() {
                return Ok(());
            }
            // It may have been killed a moment ago, which is no fault of the design.
            self.process = None;
        }
        self.process()?.load(slot, design).inspect_err(|_| self.process = None)
    }

    /// Makes the process hold the current design.
    fn select(&mut self) -> Result<()> {
        if self.selected {
            return Ok(());
        }
        let (slot, design) = (self.slot, Arc::clone(&self.design));
        self.load(slot, &design)?;
        self.selected = true;
        self.send(&Command::Select { slot });
        for (channel, declared) in (0..).zip(&design.manifest.channels) {
            if matches!(declared.link, Link::Io(_)) {
                self.pipes.provide(&declared.link, 0)?;
            }
            self.attach(channel, &declared.link);
        }
        Ok(())
    }

    fn attach(&mut self, channel: u32, link: &Link) {
        if let Some(stream) = self.pipes.stream(link) {
            let (address, capacity) = (stream.address(), stream.capacity());
            self.send(&Command::Attach { channel, address, capacity });
        }
    }

    /// The indices of the design's channels with this link, if the process holds the design.
    fn channels_of(&self, link: &Link) -> Vec<u32> {
        let channels = (0..).zip(&self.design.manifest.channels).filter(|_| self.selected);
        channels.filter(|(_, channel)| channel.link == *link).map(|(index, _)| index).collect()
    }

    /// Starts the autorun kernels, if this use of the board calls for it.
    #[inline]
    pub fn stir(&mut self, by: Use) {
        let wanted = match self.autorun {
            _ if !self.design.has_autorun || self.autorun_held => false,
            Autorun::Due => self.host_ready || by != Use::Setup,
            Autorun::Dormant => by != Use::Setup,
            Autorun::Crashed(_) => by == Use::Input,
            Autorun::Started => false,
        };
        if !wanted {
            return;
        }
        match self.select() {
            Ok(()) => {
                self.autorun = Autorun::Started;
                self.send(&Command::StartAutorun);
            }
            Err(error) => {
                report::remark(
                    &self.hardware.name,
                    &format!("autorun kernels cannot start: {error}"),
                );
                self.autorun = Autorun::Crashed(error.0);
            }
        }
    }

    /// Why no autorun kernel is there to give the host output, if they have crashed.
    pub fn autorun_failure(&self) -> Option<&str> {
        match &self.autorun {
            Autorun::Crashed(reason) => Some(reason),
            _ => None,
        }
    }

    /// Does what a write to a kernel's registers has asked for.
    pub fn serve(&mut self, index: usize, requests: &Requests) {
        let kernel = u32::try_from(index).unwrap_or(u32::MAX);
        if (requests.start || requests.resume)
            && !self.design.kernels[index].printf_strings.is_empty()
            && let Some(printed) =
                self.process.as_ref().and_then(|it| it.control().printed.get(index))
        {
            printed.store(0, Relaxed);
        }
        if requests.resume {
            self.send(&Command::ResumePrintf { kernel });
        }
        if requests.start
            && let Err(error) = self.launch(index, kernel)
        {
            self.kernels[index].fail_all(&error.0, 0);
            self.hardware.line.raise();
        }
    }

    fn launch(&mut self, index: usize, kernel: u32) -> Result<()> {
        self.select()?;
        self.stir(Use::Input);
        let command = self.kernels[index].launch(kernel);
        if command.len() > MAX_RECORD {
            bail!("the arguments are more than the {MAX_RECORD} bytes that the board takes");
        }
        if !self.process.as_mut().is_some_and(|process| process.try_send(command)) {
            command.clone_into(&mut self.command);
            self.send_encoded();
        }
        Ok(())
    }

    fn send(&mut self, command: &Command<'_>) {
        message::encode_into(command, &mut self.command);
        self.send_encoded();
    }

    /// Sends `self.command`, unless there is no process or it ends meanwhile.
    fn send_encoded(&mut self) {
        while self.process.as_mut().is_some_and(|process| !process.try_send(&self.command)) {
            // The board may be waiting for room in the other ring.
            self.collect();
            if let Some(cause) = self.cause_of_death() {
                self.lose_process(&cause);
            }
            std::thread::sleep(Duration::from_micros(50));
        }
    }

    /// Brings the registers up to date with what the process has done.
    #[inline]
    pub fn collect(&mut self) {
        if self.process.as_ref().is_some_and(|process| process.control().events.has_record()) {
            self.collect_events();
        }
    }

    fn collect_events(&mut self) {
        while let Some(process) = &self.process {
            match process.control().events.pop(&mut self.event) {
                Ok(false) => return,
                Ok(true) if self.apply_event().is_some() => {}
                _ => self.lose_process("a kernel overwrote the board's control block"),
            }
        }
    }

    /// Acts on `self.event`, unless it makes no sense.
    fn apply_event(&mut self) -> Option<()> {
        let running = |kernel: &&mut KernelRegisters| kernel.outstanding() > 0;
        match message::decode(&self.event)? {
            Event::Finished { kernel, start_ns, end_ns, printf_bytes, failure } => {
                let result = LaunchResult { start_ns, end_ns, failure: failure.map(str::to_owned) };
                self.kernels.get_mut(kernel as usize).filter(running)?.finish(result, printf_bytes);
            }
            Event::PrintfFull { kernel, bytes } => {
                self.kernels.get_mut(kernel as usize).filter(running)?.stall(bytes);
            }
            Event::Output(bytes) => report::output(bytes),
            Event::Finding(text) => report::finding(&self.hardware.name, text),
            Event::Remark(text) => report::remark(&self.hardware.name, text),
        }
        Some(())
    }

    /// Tells the process how many ended launches of a kernel the host has now counted.
    #[inline]
    pub fn acknowledge(&mut self, index: usize) {
        if let count @ 1.. = self.kernels[index].take_acknowledged()
            && let Some(process) = &self.process
        {
            let total = &process.control().acknowledged;
            total.store(total.load(Relaxed).wrapping_add(count.into()), Relaxed);
        }
    }

    /// A socket that hangs up when the process ends.
    pub fn lifeline(&self) -> Option<Arc<UnixStream>> {
        self.process.as_ref().map(Process::lifeline)
    }

    /// Why the process has ended, if it has.
    fn cause_of_death(&mut self) -> Option<String> {
        self.process.as_ref().filter(|process| process.has_ended())?;
        self.collect();
        self.process.as_mut().map(Process::cause_of_death)
    }

    /// Fails the launches in flight if the process has ended. If it was killed while idle, and they
    /// were sent before we knew, a new process gets them instead.
    pub fn notice_death(&mut self) {
        let Some(cause) = self.cause_of_death() else { return };
        let killed = self.process.as_ref().filter(|it| it.control().last_words().is_none());
        let unread = killed.map_or_else(Vec::new, Process::unread_launches);
        let in_flight: u32 = self.kernels.iter().map(KernelRegisters::outstanding).sum();
        if unread.is_empty() || unread.len() != in_flight as usize {
            return self.lose_process(&cause);
        }
        report::finding(&self.hardware.name, &cause);
        self.forget_process(&cause);
        if let Err(error) = self.select() {
            return self.lose_process(&error.0);
        }
        self.stir(Use::Input);
        for launch in unread {
            self.command = launch;
            self.send_encoded();
        }
    }

    fn forget_process(&mut self, cause: &str) {
        (self.process, self.selected) = (None, false);
        self.pipes.clear();
        if self.autorun == Autorun::Started {
            self.autorun = Autorun::Crashed(cause.to_owned());
        }
    }

    /// Does without the process from now on, and fails what it was running.
    pub fn lose_process(&mut self, cause: &str) {
        let printed =
            |process: &Process| process.control().printed.each_ref().map(|it| it.load(Relaxed));
        let printed = self.process.as_ref().map(printed);
        let mut printed = printed.into_iter().flatten();
        self.forget_process(cause);
        let mut lost = Vec::new();
        for (registers, kernel) in self.kernels.iter_mut().zip(&self.design.kernels) {
            let printf_bytes = printed.next().filter(|&bytes| bytes <= printf::BUFFER_BYTES);
            if registers.outstanding() > 0 {
                let name = &kernel.name;
                let reason = if cause.starts_with(&format!("kernel {name} ")) {
                    cause.to_owned()
                } else {
                    lost.push(name.as_str());
                    format!("kernel {name} was stopped: {cause}")
                };
                registers.fail_all(&reason, printf_bytes.unwrap_or(0));
            }
        }
        let name = &self.hardware.name;
        match lost.as_slice() {
            [] => report::finding(name, cause),
            lost => {
                report::finding(name, &format!("{cause}\n  This stopped: {}.", lost.join(", ")))
            }
        }
        self.hardware.line.raise();
    }

    /// Opens a host channel, and returns its number.
    pub fn open_channel(&mut self, name: &str, bytes: usize, to_device: bool) -> Result<usize> {
        let number = self.pipes.open(name, bytes, to_device)?;
        let link = Link::Host(name.to_owned());
        for channel in self.channels_of(&link) {
            self.attach(channel, &link);
        }
        Ok(number)
    }

    /// Wakes a kernel that waits for what the host has just done to a stream.
    pub fn moved_data(&mut self, stream: Stream, link: impl FnOnce(&Self) -> Option<&Link>) {
        if stream.take_request() {
            for channel in link(self).map_or_else(Vec::new, |link| self.channels_of(link)) {
                self.send(&Command::Notice { channel });
            }
        }
    }

    /// Records an allocation, or its end, for checking.
    pub fn note(&mut self, allocation: Allocation) {
        match allocation.kind {
            Some(_) => self.allocations.insert(allocation.address, allocation),
            None => self.allocations.remove(&allocation.address),
        };
        self.send(&Command::Note(allocation));
    }

    /// Records whether a thread of the application sleeps until the board has done something.
    pub fn set_host_waiting(&mut self, is_waiting: bool) {
        self.host_waiting = if is_waiting { waiting::YES } else { waiting::NO };
        self.publish_host_state();
    }

    /// Records that the host collects launches without waiting for the interrupt.
    #[inline]
    pub fn set_host_polls(&mut self) {
        if !std::mem::replace(&mut self.host_polls, true) {
            self.publish_host_state();
        }
    }

    fn publish_host_state(&self) {
        if let Some(control) = self.process.as_ref().map(Process::control) {
            control.host_waiting.store(self.host_waiting, Relaxed);
            control.host_polls.store(self.host_polls.into(), Relaxed);
        }
    }
}
