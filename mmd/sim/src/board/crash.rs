//! Ending the process with a reason, which the card gives to the launches that were in flight.

use std::ffi::{c_int, c_void};
use std::fmt::Arguments;
use std::io::{Cursor, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::{mem, ptr};

use fabricl_sim::shared::PAGE;

use crate::board::board;
use crate::task::Context;

const SIGNAL_STACK: usize = 64 << 10;

/// Ends the process for this reason.
pub fn end(reason: &str) -> ! {
    end_with(format_args!("{reason}"))
}

/// Safe in a signal handler, if formatting the reason is.
fn end_with(reason: Arguments<'_>) -> ! {
    static ENDING: AtomicBool = AtomicBool::new(false);
    while ENDING.swap(true, SeqCst) {
        // Another thread is giving its own reason, and will end this one too.
        std::thread::yield_now();
    }
    let mut text = Cursor::new([0; 1024]);
    text.write_fmt(reason).ok();
    board().control.set_last_words(text.get_ref());
    // SAFETY: it runs nothing more of this process.
    unsafe { libc::_exit(1) }
}

/// Makes crashes and panics leave a reason.
pub fn install() {
    std::panic::set_hook(Box::new(|panic| end_with(format_args!("the board process {panic}"))));
    // SAFETY: the actions are fully initialised, and the handler is safe in a signal's context.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP] {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
        // An I/O channel's file that passes `ulimit -f` then gives an error like any other.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

/// Gives this thread a stack on which to report that its own has overflowed.
pub fn prepare_thread() {
    let stack = Box::leak(Box::<[u8]>::new_uninit_slice(SIGNAL_STACK));
    let stack =
        libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: SIGNAL_STACK };
    // SAFETY: the memory is never freed.
    unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
}

unsafe extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the system passes valid information, and the interrupted fiber has not ended.
    let (code, address, context) =
        unsafe { ((*info).si_code, (*info).si_addr() as usize, Context::current().as_ref()) };
    let Some(context) = context.filter(|_| code > 0) else {
        if code > 0 {
            end_with(format_args!(
                "the board process crashed, as if a kernel had overwritten its memory"
            ));
        }
        end_with(format_args!("the board process was killed by signal {signal}"));
    };
    let (run, layout) = (context.run, &context.layout);
    let hint = if board().settings.check { "" } else { "; FABRICL_CHECK=1 finds the source line" };
    let crashed = |what: Arguments<'_>| -> ! { end_with(format_args!("{run} crashed: {what}")) };
    match signal {
        libc::SIGFPE => crashed(format_args!("an arithmetic operation trapped")),
        libc::SIGILL | libc::SIGTRAP => {
            crashed(format_args!("it reached a trap, or code whose behaviour is undefined"))
        }
        libc::SIGBUS if code != libc::SI_KERNEL => {
            crashed(format_args!("the host has no memory left for the page at {address:#x}"))
        }
        _ if code == libc::SI_KERNEL => {
            crashed(format_args!("it used an invalid or misaligned pointer{hint}"))
        }
        _ if layout.stack.contains(&address) => crashed(format_args!("it overflowed its stack")),
        _ if layout.local.contains(&address) => {
            crashed(format_args!("it ran off its local memory"))
        }
        _ if layout.scratch.contains(&address) => {
            crashed(format_args!("it ran off its private memory"))
        }
        _ if address < PAGE => {
            crashed(format_args!("it used a null pointer (address {address:#x}){hint}"))
        }
        _ => crashed(format_args!(
            "it accessed {address:#x}, which is outside the memory that it may use{hint}"
        )),
    }
}
