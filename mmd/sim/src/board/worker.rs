//! The life of a thread that runs kernels.

use crate::pool::{Duties, Thread};
use crate::server::Server;
use crate::spinner::{self, Spinner};
use crate::{crash, monitor};

impl Duties for Server {
    fn work(&'static self, thread: &'static Thread) -> ! {
        crash::prepare_thread();
        monitor::wake(self);
        let mut spinner = Spinner::default();
        loop {
            thread.pool.listen();
            self.serve_commands(thread);
            if thread.run_next() || self.do_chores(thread) {
                continue;
            }
            if thread.take_has_shared()
                && spinner::is_spare(self.board)
                && thread.stand_by(|has_work| spinner.yield_until(self.board, has_work))
            {
                continue;
            }
            let slept = thread.idle(|has_work| spinner.until(self.board, has_work));
            if slept {
                monitor::wake(self);
            }
        }
    }

    fn before_long_work(&self, thread: &'static Thread) {
        self.board.host.interrupt_if_uncollected();
        thread.pool.stop_listening();
        self.serve_commands(thread);
    }
}
