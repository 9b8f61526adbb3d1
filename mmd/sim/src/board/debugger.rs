//! Letting a debugger attach before the first kernel runs.

use std::sync::Once;
use std::time::Duration;
use std::{fs, process, thread};

use rustix::process::{PTracer, set_ptracer};

/// Says how to attach, and returns when a debugger has. Later calls return at once.
pub fn wait() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Where Yama is on, only an ancestor could attach otherwise.
        set_ptracer(PTracer::Any).ok();
        eprintln!("fabricl: the simulated board waits for a debugger: gdb -p {}", process::id());
        while !is_traced() {
            thread::sleep(Duration::from_millis(20));
        }
    });
}

fn is_traced() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter_map(|line| line.strip_prefix("TracerPid:")).any(|id| id.trim() != "0")
}
