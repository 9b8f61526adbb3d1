//! An open board.

mod allocation;
mod channel;
mod impersonation;
mod order;
mod programming;
mod registers;
mod transfer;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use fabricl_format::autodiscovery::Design;
use fabricl_os::signals::MaskGuard;
use fabricl_os::sync::{Mutex, RwLock};

pub use allocation::{Allocation, ArgumentNote, HostBlock, host_alloc};
pub use channel::{Direction, HostChannel};
pub use programming::{Load, Programmed};

use crate::kernels::Kernels;
use crate::library::{Interrupts, Mmd, accept_board_signals};
use crate::listing::Listing;
use crate::pll::Pll;
use crate::rom::Layout;
use crate::soc::SharedBank;
use crate::{Doorbell, ErrorKind, Exception, Info, Launch, Offer, Report, Result, interface, rank};
use fabricl_os::sparse::SparseMemory;

/// The most calls of `yield` in a row, should a library always claim to have done some work.
const MAX_YIELDS: usize = 16;

/// An open board. Every method may be called from any thread.
pub struct Board {
    mmd: Mmd,
    /// Dropped after `mmd`, which closes the board.
    _slot_guard: Box<dyn Send + Sync>,
    listing: Arc<Listing>,
    layout: Layout,
    interrupts: bool,
    /// Held shared by calls that use the handle outside `kernels`, and exclusively by programming.
    handle_lock: RwLock<rank::Handle, ()>,
    kernels: Mutex<rank::Kernels, Kernels>,
    channels: Mutex<rank::Channels, channel::Channels>,
    /// What stands in for the memory once the board is [detached](Self::detach).
    host_copy: OnceLock<Mutex<rank::HostCopy, SparseMemory>>,
    /// The launches not yet reported, so that polling an idle board takes no lock.
    unreported: AtomicUsize,
    /// The board with its loaded design, then with some earlier ones.
    recent: Mutex<rank::Designs, Vec<Arc<Info>>>,
    /// The threads that sleep until the board has done something.
    waiters: Mutex<rank::Waiters, usize>,
}

impl Board {
    /// Brings a board that has just been opened into a known state. If that succeeds, it keeps
    /// what `slot_guard` gives until it has closed.
    pub(crate) fn start<G: Send + Sync + 'static>(
        mmd: Mmd,
        listing: &Arc<Listing>,
        slot_guard: impl FnOnce() -> G,
    ) -> Result<Self> {
        if let Some(pll) = Pll::find(&mmd)? {
            pll.set_up(None)?;
        }
        let layout = Layout::detect(&mmd)?;
        interface::reset(&mmd)?;
        let info = Arc::new(Info::gather(&mmd, &listing.name, layout.read(&mmd)?));
        interface::organise(&mmd, &info.design.memories)?;
        interface::reset(&mmd)?;
        listing.remember(&info);
        if let Some(range) = &info.shared_bank {
            tracing::debug!("board {} is a SoC, and Linux runs in {range:#x?}", listing.name);
            mmd.shared_bank.get_or_init(|| SharedBank::new(range.clone()));
        }
        tracing::debug!(
            "opened board {}, which holds design {}",
            listing.name,
            info.design.label()
        );
        // Until it is told otherwise, a board must assume a runtime that never says when it waits.
        tell_waiting(&mmd, false);
        let kernels = Mutex::new(Kernels::new(&mmd, Arc::clone(&info.design)));
        Ok(Self {
            interrupts: mmd.connect(),
            mmd,
            _slot_guard: Box::new(slot_guard()),
            listing: Arc::clone(listing),
            layout,
            handle_lock: RwLock::default(),
            kernels,
            channels: Mutex::default(),
            host_copy: OnceLock::new(),
            unreported: AtomicUsize::new(0),
            recent: Mutex::new(vec![info]),
            waiters: Mutex::default(),
        })
    }

    /// What it is and can do.
    pub fn info(&self) -> Arc<Info> {
        Arc::clone(&self.recent.lock()[0])
    }

    /// The design that is loaded now.
    pub fn design(&self) -> Arc<Design> {
        Arc::clone(&self.recent.lock()[0].design)
    }

    /// The program that compiles for it, if its library offers one.
    pub fn compiler(&self) -> Option<&Path> {
        self.listing.compiler()
    }

    /// Its temperature in degrees Celsius.
    pub fn temperature(&self) -> Result<f32> {
        let _open = self.handle_lock.read();
        self.mmd.temperature()
    }

    /// Sets the kernel clock from the nine integers `kHz m n k c0 c1 r cp div`.
    pub fn configure_pll(&self, settings: &str) -> Result<()> {
        let _kernels = self.kernels.lock();
        let pll = Pll::find(&self.mmd)?.ok_or_else(|| {
            self.mmd.error(ErrorKind::Unsupported, "its kernel clock cannot be set")
        })?;
        pll.configure(settings)
    }

    /// How many more launches the kernel with this index takes now.
    pub fn room(&self, kernel: usize) -> usize {
        self.kernels.lock().room(kernel)
    }

    /// Starts the kernel with this index, or queues the launch behind its running one.
    ///
    /// After `Ok`, [`poll`](Self::poll) reports the launch as finished exactly once, whatever happens.
    pub fn launch(&self, kernel: usize, launch: &Launch) -> Result<()> {
        let mut kernels = self.kernels.lock();
        kernels.launch(&self.mmd, kernel, launch)?;
        self.count_unreported(&mut kernels, 1);
        Ok(())
    }

    /// Only whoever has the kernels changes the count, so that needs no atomic addition.
    #[inline]
    fn count_unreported(&self, _held: &mut Kernels, change: isize) {
        let count = self.unreported.load(Ordering::Relaxed).wrapping_add_signed(change);
        self.unreported.store(count, Ordering::Release);
    }

    /// Whether it may take a launch with a prologue.
    pub fn takes_prologues(&self) -> bool {
        self.mmd.library.extension.launch_after.is_some()
    }

    /// As [`launch`](Self::launch), if the kernel has room and the launch is then certain to begin
    /// after all those that the kernel `after` has now. The board runs a `prologue` of launches
    /// between them, each with its kernel's index, and reports those as a part of this one.
    pub fn offer<'a>(
        &self,
        after: Option<usize>,
        prologue: impl ExactSizeIterator<Item = (usize, Launch<'a>)>,
        (kernel, launch): (usize, &Launch),
    ) -> Result<Offer> {
        let mut kernels = self.kernels.lock();
        if kernels.room(kernel) == 0 {
            return Ok(Offer::NoRoom);
        }
        let waits = prologue.len() > 0 || after.is_some_and(|after| after != kernel);
        if waits && !kernels.launch_after(&self.mmd, after, prologue) {
            return Ok(Offer::Refused);
        }
        kernels.launch(&self.mmd, kernel, launch).inspect_err(|_| {
            // No other launch may inherit the prologue.
            kernels.launch_after(&self.mmd, None, std::iter::empty());
        })?;
        self.count_unreported(&mut kernels, 1);
        Ok(Offer::Taken)
    }

    /// The next news of the kernel with this index, oldest launch first.
    pub fn poll(&self, kernel: usize) -> Option<Report> {
        if self.unreported.load(Ordering::Acquire) == 0 {
            return None;
        }
        let mut kernels = self.kernels.lock();
        let report = kernels.poll(&self.mmd, kernel)?;
        if matches!(report, Report::Finished(_)) {
            self.count_unreported(&mut kernels, -1);
        }
        Some(report)
    }

    /// Stops the profiler's counters of the kernel with this index, reads them, and starts them again.
    pub fn read_counters(&self, kernel: usize) -> Result<Vec<u64>> {
        self.kernels.lock().read_counters(&self.mmd, kernel)
    }

    /// The counters of the autorun kernels, if their profiler has taken a sample. It does not wait
    /// for a board that is in use.
    pub fn poll_autorun_counters(&self) -> Option<Vec<u64>> {
        self.kernels.try_lock()?.poll_autorun_counters(&self.mmd)
    }

    /// When the kernels last came out of reset, in nanoseconds of `CLOCK_MONOTONIC`.
    pub fn last_reset(&self) -> u64 {
        self.kernels.lock().last_reset
    }

    /// Resets the kernels. Running launches are then reported as failed.
    pub fn reset_kernels(&self) -> Result<()> {
        let error = self.mmd.error(ErrorKind::Fault, "the kernels were reset while the launch ran");
        self.kernels.lock().reset(&self.mmd, &error)
    }

    /// Whether it raises no interrupts, so that it must be [pumped](Self::pump) and polled.
    pub fn needs_yield(&self) -> bool {
        !self.interrupts
    }

    /// What its interrupts ring.
    pub fn doorbell(&self) -> &Arc<Doorbell> {
        &self.mmd.signals.doorbell
    }

    /// For when work has ended with no interrupt. A kernel driver that has signalled a thread which
    /// never took the signal keeps the interrupt masked until this call.
    pub fn unmask_interrupt(&self) {
        if self.mmd.library.interrupts == Interrupts::Level
            && let Some(_open) = self.handle_lock.try_read()
        {
            self.mmd.set_interrupt_handler();
        }
    }

    /// Lends this thread to a library that has none of its own. Does nothing for others.
    pub fn pump(&self) {
        if self.mmd.library.uses_yield
            && let Some(_open) = self.handle_lock.try_read()
        {
            (0..MAX_YIELDS).take_while(|_| self.mmd.yield_once()).for_each(drop);
        }
    }

    /// The next exception that it has raised.
    pub fn take_exception(&self) -> Option<Exception> {
        self.mmd.signals.take_exception()
    }

    /// Tells the board that a thread sleeps until it has done something, for as long as the guard lives.
    ///
    /// Having polled, the thread may be the one that the board's signal goes to, so it takes that
    /// signal meanwhile even if the application blocks it.
    pub fn host_waiting(&self) -> WaitGuard<'_> {
        self.count_waiter(true);
        let signals = self.mmd.library.interrupts == Interrupts::Level;
        WaitGuard { board: self, _accepting: signals.then(accept_board_signals).flatten() }
    }

    /// Tells the board that the application has found one of its commands unfinished.
    pub fn host_polled(&self) {
        if let Some(tell) = self.mmd.library.extension.host_polled
            && let Some(_open) = self.handle_lock.try_read()
        {
            // SAFETY: it takes only a number.
            self.mmd.call(|handle| unsafe { tell(handle) });
        }
    }

    fn count_waiter(&self, arrives: bool) {
        let _open = self.handle_lock.read();
        let mut waiters = self.waiters.lock();
        *waiters = if arrives { *waiters + 1 } else { *waiters - 1 };
        if *waiters == usize::from(arrives) {
            tell_waiting(&self.mmd, arrives);
        }
    }
}

fn tell_waiting(mmd: &Mmd, is_waiting: bool) {
    if let Some(tell) = mmd.library.extension.host_waiting {
        // SAFETY: it takes only numbers.
        mmd.call(|handle| unsafe { tell(handle, is_waiting.into()) });
    }
}

/// Marks a thread as waiting for a board.
#[must_use = "the wait ends when this is dropped"]
pub struct WaitGuard<'a> {
    board: &'a Board,
    _accepting: Option<MaskGuard>,
}

impl Drop for WaitGuard<'_> {
    fn drop(&mut self) {
        self.board.count_waiter(false);
    }
}
