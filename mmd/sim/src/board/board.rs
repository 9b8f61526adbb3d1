//! The state of the process, and the commands that change it.

use std::collections::HashMap;
use std::os::fd::OwnedFd;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use fabricl_sim::Result;
use fabricl_sim::settings::Settings;
use fabricl_sim::shared::message::{self, Command, Region, Setup};
use fabricl_sim::shared::{Control, Stream, waiting};

use crate::check::Allocations;
use crate::code::Code;
use crate::host::Host;
use crate::instance::Instance;
use crate::lock::SpinLock;
use crate::monitor::Monitor;
use crate::pool::Pool;
use crate::{crash, debugger};

static BOARD: OnceLock<Board> = OnceLock::new();

/// The board. Only `main` runs before it exists.
#[inline]
pub fn board() -> &'static Board {
    BOARD.get().expect("the board is installed before any thread starts")
}

/// Everything that the process's threads share.
pub struct Board {
    /// What the card shares with us.
    pub control: &'static Control,
    /// How to run kernels.
    pub settings: Settings,
    /// The memory that kernels reach.
    pub regions: Vec<Region>,
    /// The way back to the card.
    pub host: Host,
    /// The threads that run kernels.
    pub pool: Pool,
    /// What watches over them.
    pub monitor: Monitor,
    /// For checking.
    pub allocations: Allocations,
    /// Launches that have arrived and not ended.
    pub in_flight: AtomicUsize,
    loaded: SpinLock<HashMap<u32, Arc<Code>>>,
    /// Held by the thread that reads commands.
    reader: SpinLock<Reader>,
    /// The same as the reader's, for those who must not keep it from reading.
    instance: SpinLock<Option<Arc<Instance>>>,
}

#[derive(Default)]
struct Reader {
    record: Vec<u8>,
    instance: Option<Arc<Instance>>,
}

impl Board {
    /// Makes the one board.
    pub fn install(control: &'static Control, line: OwnedFd, setup: Setup) -> &'static Self {
        let Setup { settings, regions, .. } = setup;
        BOARD.get_or_init(|| Self {
            control,
            regions,
            host: Host::new(control, line),
            pool: Pool::new(&settings),
            monitor: Monitor::default(),
            allocations: Allocations::default(),
            in_flight: AtomicUsize::new(0),
            loaded: SpinLock::default(),
            reader: SpinLock::default(),
            instance: SpinLock::default(),
            settings,
        })
    }

    /// Loads a design's code into a slot.
    pub fn load(&self, slot: u32, bitstream: &[u8]) -> Result<()> {
        let code = Arc::new(Code::load(bitstream)?);
        let replaced = self.loaded.lock().insert(slot, code);
        drop(replaced);
        if self.settings.debug {
            debugger::wait();
        }
        Ok(())
    }

    /// The current design.
    pub fn instance(&self) -> Option<Arc<Instance>> {
        self.instance.lock().clone()
    }

    /// Whether the host is known to want something that kernels have yet to do.
    pub fn is_in_demand(&self) -> bool {
        self.in_flight.load(Relaxed) > 0 || self.control.host_waiting.load(Relaxed) == waiting::YES
    }

    /// Carries out the waiting commands, unless another thread is at it.
    #[inline]
    pub fn serve_commands(&self) {
        if self.control.commands.has_record()
            && let Some(mut reader) = self.reader.try_lock()
        {
            let Reader { record, instance } = &mut *reader;
            loop {
                match self.control.commands.pop(record) {
                    Ok(false) => return,
                    Ok(true) if self.serve(record, instance).is_some() => {}
                    _ => crash::end("a kernel overwrote the board's control block"),
                }
            }
        }
    }

    /// Carries out a command, unless it makes no sense.
    fn serve(&self, record: &[u8], current: &mut Option<Arc<Instance>>) -> Option<()> {
        match message::decode(record)? {
            Command::Launch { kernel, invocation, args } => {
                current.as_ref()?.launch(kernel, &invocation, args)?;
            }
            Command::Select { slot } => {
                let code = Arc::clone(self.loaded.lock().get(&slot)?);
                if let Some(old) = current.replace(Arc::new(Instance::new(code))) {
                    old.retire();
                }
                self.instance.lock().clone_from(current);
            }
            Command::StartAutorun => current.as_ref()?.start_autorun(),
            Command::ResumePrintf { kernel } => current.as_ref()?.running(kernel)?.printf.resume(),
            Command::Attach { channel, address, capacity } => {
                // SAFETY: the card keeps the stream, which is in the arena, until we have ended.
                let stream = unsafe { Stream::at(address, capacity) };
                current.as_ref()?.channels.get(channel as usize)?.attach(stream);
            }
            Command::Notice { channel } => current.as_ref()?.channels.get(channel as usize)?.wake(),
            Command::Note(allocation) => self.allocations.note(allocation),
        }
        Some(())
    }
}
