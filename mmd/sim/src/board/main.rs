//! `fabricl-board`: the process in which a simulated board's kernels run.
//!
//! `libfabricl_sim.so` starts it, and it ends with the application. A module uses only those in
//! its own row and the rows below.
//!
//! | Layer | Modules |
//! |---|---|
//! | Threads, and the card's commands | [`worker`], [`monitor`], [`server`], [`crash`] |
//! | Finding and explaining standstills | [`watchdog`], [`launch_clocks`], [`report`], [`chain`], [`graph`], [`host_polls`], [`application`] |
//! | Launches | [`dispatch`], [`rtl_kernel`] |
//! | What a kernel calls | [`services`], [`trace_services`], [`profile_services`], [`transfer`], [`library`], [`jitter`], [`context`], [`polling`], [`cycle`], [`check`], [`arbitrary`] |
//! | A design | [`run`], [`groups`], [`shuffle`], [`printf`], [`touches`], [`instance`], [`code`], [`item_clocks`], [`item_shadows`], [`rtl`], [`profile`], [`channel`], [`fifo`], [`rendezvous`], [`io_file`], [`view`] |
//! | What any design runs on | [`spinner`], [`board`], [`host`], [`allocations`], [`exit`], [`profile_part`], [`debugger`] |
//! | Fibers and their scheduling | [`task`], [`wait`], [`workspace`], [`pool`], [`thread_clock`], [`queue`], [`lock`], [`pointer`](mod@pointer) |
//!
//! Work-groups run in tasks, which are fibers, so that a kernel that waits on a channel costs a
//! switch of stacks and no system call. A task that is woken goes to the thread that woke it, so
//! kernels that talk much gather on one core. The monitor moves waiting tasks to other threads, and
//! starts more of those, so that every kernel makes progress whatever the others do.

mod allocations;
mod application;
mod arbitrary;
mod board;
mod chain;
mod channel;
mod check;
mod code;
mod context;
mod crash;
mod cycle;
mod debugger;
mod dispatch;
mod exit;
mod fifo;
mod graph;
mod groups;
mod host;
mod host_polls;
mod instance;
mod io_file;
mod item_clocks;
mod item_shadows;
mod jitter;
mod launch_clocks;
mod library;
mod lock;
mod monitor;
mod pointer;
mod polling;
mod pool;
mod printf;
mod profile;
mod profile_part;
mod profile_services;
mod queue;
mod rendezvous;
mod report;
mod rtl;
mod rtl_kernel;
mod run;
mod server;
mod services;
mod shuffle;
mod spinner;
mod task;
mod thread_clock;
mod touches;
mod trace_services;
mod transfer;
mod view;
mod wait;
mod watchdog;
mod worker;
mod workspace;

use std::os::fd::AsFd;
use std::process::ExitCode;

use fabricl_os::process::{self, Parent};
use fabricl_sim::shared::message::{self, Reply, Request, Setup};
use fabricl_sim::shared::{Control, Mapping, to_usize};
use fabricl_sim::{Context, Error, Result, bail};

use self::board::Board;
use self::server::Server;

fn main() -> ExitCode {
    match Parent::take().context("cannot start").and_then(|parent| serve(&parent)) {
        Ok(()) => {
            clean_up();
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("fabricl-board: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Completes the files that the process leaves.
fn clean_up() {
    rtl::clean_up();
    profile_part::complete();
}

/// Answers the card's requests until it hangs up.
fn serve(parent: &Parent) -> Result<()> {
    let receive = || process::receive(parent.socket(), message::MAX_REQUEST).ok().flatten();
    let answer = |reply: Reply| process::send(parent.socket(), &message::encode(&reply)).ok();
    let failed = |error: Error| Reply::Failed(message::clip(&error.0).to_owned());

    let Some(setup) = receive() else { return Ok(()) };
    let started = start(parent, &setup);
    answer(match &started {
        Ok(Some(_)) => Reply::Done,
        Ok(None) => Reply::Collision,
        Err(error) => failed(error.clone()),
    });
    let Ok(Some(server)) = started else { return Ok(()) };
    while let Some(request) = receive() {
        answer(match message::decode(&request) {
            Some(Request::Load { slot, bitstream, probes }) => {
                server.load(slot, bitstream, probes).map_or_else(failed, |()| Reply::Done)
            }
            Some(Request::Access(access)) => Reply::Races(server.host_access(access)),
            Some(Request::Forget(range)) => {
                server.races.forget(range);
                Reply::Done
            }
            None => bail!("a request from the board library is damaged"),
        });
    }
    Ok(())
}

/// Maps the board's memory and starts its threads. `None` if an address is taken.
fn start(parent: &Parent, setup: &[u8]) -> Result<Option<&'static Server>> {
    let setup = message::decode::<Setup>(setup).filter(|setup| setup.release == message::RELEASE);
    let mut files = parent.descriptors().into_iter();
    let (Some(setup), Some(control), Some(line)) = (setup, files.next(), files.next()) else {
        bail!("it is of release {}, and the board library of another", message::RELEASE);
    };
    // Before any thread, whose stack could take one of the addresses.
    for (region, file) in setup.regions.iter().zip(files.by_ref()) {
        match Mapping::shared_at(file.as_fd(), to_usize(region.len), to_usize(region.address)) {
            Err(error) if error.kind() == std::io::ErrorKind::AddrInUse => return Ok(None),
            mapping => {
                std::mem::forget(mapping.context(format_args!("cannot map {}", region.name))?)
            }
        }
    }
    let mut shadows = Vec::new();
    for (region, file) in setup.regions.iter().zip(files).take(setup.shadows) {
        let shadow = Mapping::shared(file.as_fd(), to_usize(region.len), 0);
        shadows.push(
            Box::leak(Box::new(shadow.context("cannot map the record of unset memory")?))
                .range()
                .start as u64,
        );
    }
    let control = Mapping::shared(control.as_fd(), size_of::<Control>(), 0)
        .context("cannot map the control block")?;
    if let Some(folder) = setup.settings.modelling.as_ref().and_then(|it| it.folder.as_ref()) {
        profile_part::create(folder)?;
    }
    // Threads use these until the process ends.
    let control = Control::of(Box::leak(Box::new(control)));
    let board = &*Box::leak(Box::new(Board::new(control, line, setup, shadows)));
    let server = &*Box::leak(Box::new(Server::new(board)));
    crash::install(&board.exit);
    parent.end_with_it(clean_up).context("cannot watch the application")?;
    board.pool.start(server).context("cannot start a thread")?;
    monitor::start(server).context("cannot start a thread")?;
    Ok(Some(server))
}
