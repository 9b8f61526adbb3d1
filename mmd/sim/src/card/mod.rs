//! A simulated board as the host sees it: ROM, registers, memories, host channels and an interrupt.
//!
//! Transfers take no lock. Everything else takes the one around the register [`Interface`].

pub mod arena;
mod copy;
mod design;
mod fabric;
mod interrupt;
mod kernel;
mod log;
mod memory;
mod pipes;
mod process;
mod registers;
pub mod report;
mod threads;

use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, JoinHandle};

use fabricl_format::board::{Description, Rom};
use fabricl_format::registers::KernelMap;
use fabricl_format::registers::interface::FIXED_ROM_SIZE;
use parking_lot::Mutex;

use self::arena::Arena;
use self::design::Design;
use self::fabric::{Fabric, Use};
use self::interrupt::Line;
pub use self::kernel::LaunchResult;
use self::log::RegisterLog;
pub use self::memory::Memories;
use self::registers::Interface;
use crate::settings::Settings;
use crate::shared::message::{Allocation, Region};
use crate::shared::to_usize;
use crate::{Context, Result, bail};

/// The parts of a card that programming does not change.
#[derive(Debug)]
struct Hardware {
    name: String,
    settings: Settings,
    map: &'static KernelMap,
    rom: Rom,
    memories: Memories,
    arena: Arc<Arena>,
    line: Line,
}

impl Hardware {
    /// What the board process must map.
    fn regions(&self) -> Vec<(Region, BorrowedFd<'_>)> {
        let arena = self.arena.memory();
        let range = arena.mapping().range();
        let name = "host memory".to_owned();
        let region = Region { name, address: range.start as u64, len: range.len() as u64 };
        self.memories.regions().chain([(region, arena.file())]).collect()
    }

    fn check_rom(&self, rom: &str) -> Result<()> {
        if self.rom == Rom::Fixed && rom.len() >= FIXED_ROM_SIZE {
            bail!(
                "the autodiscovery string has {} bytes, and this board's fixed ROM holds {}",
                rom.len(),
                FIXED_ROM_SIZE - 1
            );
        }
        Ok(())
    }
}

/// An open board.
#[derive(Debug)]
pub struct Card {
    hardware: Arc<Hardware>,
    interface: Mutex<Interface>,
    closed: AtomicBool,
    watcher: Mutex<Option<JoinHandle<()>>>,
}

impl Card {
    /// Opens a board. It holds the design of `bitstream`, as [`close`](Self::close) returned it.
    pub fn open(
        name: &str,
        description: &Description,
        arena: Arc<Arena>,
        bitstream: Option<&[u8]>,
    ) -> Result<Self> {
        let blank = description.design();
        let rom = blank.write().context("the board's description gives no valid ROM")?;
        let Some(map) = KernelMap::of_version(description.register_map) else {
            bail!("there is no register map {}", description.register_map);
        };
        let hardware = Arc::new(Hardware {
            name: name.to_owned(),
            settings: Settings::from_env()?,
            map,
            rom: description.rom,
            memories: Memories::new(&blank.memories)?,
            arena,
            line: Line::new()?,
        });
        hardware.check_rom(&rom)?;
        let fabric = Fabric::new(Arc::clone(&hardware), Design::blank(rom), bitstream);
        let interface = Mutex::new(Interface::new(fabric, RegisterLog::from_env(name)?));
        Ok(Self { hardware, interface, closed: AtomicBool::new(false), watcher: Mutex::new(None) })
    }

    /// Starts the thread that calls `interrupt` while any kernel needs attention, unless it runs
    /// already. That thread also notices a crash, so no launch may come before this call.
    pub fn watch(self: &Arc<Self>, interrupt: impl Fn() + Send + 'static) -> Result<()> {
        let mut watcher = self.watcher.lock();
        if watcher.is_none() {
            let card = Arc::clone(self);
            let builder = thread::Builder::new().name("fabricl-irq".into());
            let start = || builder.spawn(move || interrupt::watch(&card, interrupt));
            *watcher = Some(threads::without_signals(start).context("cannot start a thread")?);
        }
        Ok(())
    }

    /// Stops the kernels and the interrupt. Returns the bitstream that the board holds, if any.
    pub fn close(&self) -> Option<Vec<u8>> {
        self.closed.store(true, SeqCst);
        self.hardware.line.raise();
        let watcher = self.watcher.lock().take();
        if let Some(watcher) = watcher.filter(|it| it.thread().id() != thread::current().id()) {
            watcher.join().ok();
        }
        let fabric = &mut self.interface.lock().fabric;
        fabric.host_ready = false;
        fabric.reset();
        Some(fabric.design().given()).filter(|bytes| !bytes.is_empty()).map(<[u8]>::to_vec)
    }

    fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }

    /// The global memories.
    pub fn memories(&self) -> &Memories {
        &self.hardware.memories
    }

    /// Reads the kernel interface.
    pub fn read_registers(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.interface.lock().read(&self.hardware, offset, bytes)
    }

    /// Writes the kernel interface.
    pub fn write_registers(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.interface.lock().write(&self.hardware, offset, bytes)
    }

    /// Whether any kernel needs attention.
    pub fn interrupts(&self) -> bool {
        let fabric = &mut self.interface.lock().fabric;
        fabric.collect();
        fabric.kernels.iter().any(|kernel| kernel.interrupts())
    }

    /// Loads a design. Memory survives.
    pub fn program(&self, bitstream: &[u8]) -> Result<()> {
        let mut interface = self.interface.lock();
        if let Some(log) = &mut interface.log {
            log.note("program".to_owned());
        }
        interface.fabric.program(bitstream)
    }

    /// Says that the host has finished with opening or programming, resets included.
    pub fn host_is_ready(&self) {
        let fabric = &mut self.interface.lock().fabric;
        fabric.host_ready = true;
        fabric.stir(Use::Setup);
    }

    /// Keeps autorun kernels from starting, or lets them.
    pub fn hold_autorun(&self, hold: bool) {
        let fabric = &mut self.interface.lock().fabric;
        fabric.autorun_held = hold;
        fabric.stir(Use::Setup);
    }

    /// Says whether a thread of the application sleeps until the board has done something.
    pub fn host_waiting(&self, waiting: bool) {
        self.interface.lock().fabric.set_host_waiting(waiting);
    }

    /// The oldest result not yet taken of the kernel whose registers are at `csr_offset`.
    pub fn launch_result(&self, csr_offset: u64) -> Option<LaunchResult> {
        let fabric = &mut self.interface.lock().fabric;
        // Only fabricl asks, and fabricl polls.
        fabric.set_host_polls();
        let kernels = &fabric.design().kernels;
        let index = kernels.binary_search_by_key(&csr_offset, |kernel| kernel.csr_offset.into());
        fabric.kernels[index.ok()?].take_result()
    }

    /// Records an allocation, or its end, for checking. Fresh device memory is poisoned.
    pub fn note_allocation(&self, allocation: Allocation) {
        if allocation.kind.is_some() {
            self.memories().poison(allocation.address, to_usize(allocation.len));
        }
        self.interface.lock().fabric.note(allocation);
    }

    /// Opens a host channel that holds `bytes`, and returns its number, which is positive.
    pub fn open_channel(&self, name: &str, bytes: usize, to_device: bool) -> Result<usize> {
        self.interface.lock().fabric.open_channel(name, bytes, to_device)
    }

    /// Closes a host channel.
    pub fn close_channel(&self, number: usize) -> Result<()> {
        self.interface.lock().fabric.pipes.close(number)
    }

    /// The start and length of a host channel's free space, or of its waiting data.
    pub fn channel_span(&self, number: usize) -> Result<(*mut u8, usize)> {
        let fabric = &mut self.interface.lock().fabric;
        let (_, stream, to_device) = fabric.pipes.channel(number)?;
        if to_device {
            return Ok(stream.writable());
        }
        fabric.stir(Use::Output);
        match (stream.readable(), fabric.autorun_failure()) {
            ((_, 0), Some(reason)) => bail!("{reason}"),
            (span, _) => Ok(span),
        }
    }

    /// Commits up to `bytes` of that span, and returns how many it took.
    pub fn commit_channel(&self, number: usize, bytes: usize) -> Result<usize> {
        let fabric = &mut self.interface.lock().fabric;
        let (_, stream, to_device) = fabric.pipes.channel(number)?;
        let bytes = bytes.min(if to_device { stream.writable() } else { stream.readable() }.1);
        if to_device {
            stream.did_write(bytes);
            fabric.stir(Use::Input);
        } else {
            stream.did_read(bytes);
        }
        fabric.moved_data(stream, |fabric| Some(fabric.pipes.channel(number).ok()?.0));
        Ok(bytes)
    }
}
