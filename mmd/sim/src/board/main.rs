//! `fabricl-board`: the process in which a simulated board's kernels run.
//!
//! `libfabricl_sim.so` starts it, and it ends with the application.
//!
//! A launch is a [`run::Run`]. Its work-groups run in [`task::Task`]s, which are fibers, so that a
//! kernel that waits on a channel costs a switch of stacks and no system call. The threads of the
//! [`pool`] run tasks until they wait or end. A task that is woken goes to the thread that woke it,
//! so kernels that talk much gather on one core. The [`monitor`] moves waiting tasks to other
//! threads, and starts more of those, so that every kernel makes progress whatever the others do.

mod board;
mod channel;
mod check;
mod code;
mod crash;
mod deadlock;
mod debugger;
mod host;
mod idle;
mod instance;
mod lock;
mod monitor;
mod polling;
mod pool;
mod port;
mod printf;
mod run;
mod services;
mod task;
mod workspace;

use std::os::fd::AsFd;
use std::process::ExitCode;

use fabricl_os::process::{self, Parent};
use fabricl_sim::shared::message::{self, Load, Reply, Setup};
use fabricl_sim::shared::{Control, Mapping, to_usize};
use fabricl_sim::{Context, Error, Result, bail};

use self::board::Board;

fn main() -> ExitCode {
    match Parent::take().context("cannot start").and_then(|parent| serve(&parent)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("fabricl-board: {error}");
            ExitCode::FAILURE
        }
    }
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
    let Ok(Some(board)) = started else { return Ok(()) };
    while let Some(request) = receive() {
        let Some(Load { slot, bitstream }) = message::decode(&request) else {
            bail!("a request from the board library is damaged");
        };
        answer(board.load(slot, bitstream).map_or_else(failed, |()| Reply::Done));
    }
    Ok(())
}

/// Maps the board's memory and starts its threads. `None` if an address is taken.
fn start(parent: &Parent, setup: &[u8]) -> Result<Option<&'static Board>> {
    let setup = message::decode::<Setup>(setup).filter(|setup| setup.release == message::RELEASE);
    let mut files = parent.descriptors().into_iter();
    let (Some(setup), Some(control), Some(line)) = (setup, files.next(), files.next()) else {
        bail!("it is of release {}, and the board library of another", message::RELEASE);
    };
    // Before any thread, whose stack could take one of the addresses.
    for (region, file) in setup.regions.iter().zip(files) {
        match Mapping::shared_at(file.as_fd(), to_usize(region.len), to_usize(region.address)) {
            Err(error) if error.kind() == std::io::ErrorKind::AddrInUse => return Ok(None),
            mapping => {
                std::mem::forget(mapping.context(format_args!("cannot map {}", region.name))?)
            }
        }
    }
    let control = Mapping::shared(control.as_fd(), size_of::<Control>(), 0)
        .context("cannot map the control block")?;
    let board = Board::install(Control::of(Box::leak(Box::new(control))), line, setup);
    crash::install();
    parent.end_with_it(|| ()).context("cannot watch the application")?;
    board.pool.add_worker().context("cannot start a thread")?;
    monitor::start().context("cannot start a thread")?;
    Ok(Some(board))
}
