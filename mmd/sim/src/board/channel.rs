//! Channels: bounded queues between kernels, or between a kernel and the host or a file.

use std::sync::Arc;

use fabricl_format::abi::{self, DepthModel, Link};
use fabricl_sim::shared::Stream;
use fabricl_sim::{Result, bail};

use crate::lock::SpinLock;
use crate::port::Port;
use crate::task::Task;

/// The depth of a channel that declares none, unless depths are strict.
const UNDECLARED_DEPTH: u32 = 1024;
/// The least depth of any channel when depths are ignored.
const IGNORED_DEPTH: u32 = 1 << 16;

/// A kernel's use of a channel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Access {
    /// The channel's index in the manifest.
    pub channel: u32,
    /// Whether it writes.
    pub is_write: bool,
}

/// The kernel's side of a transfer.
pub enum Item<'a> {
    /// What it writes.
    Write(&'a [u8]),
    /// Where it wants what it reads.
    Read(&'a mut [u8]),
}

/// See the module's description.
pub struct Channel {
    /// The size of an item.
    pub width: usize,
    /// Whether it leads to a file, which wakes no one.
    pub is_port: bool,
    state: SpinLock<State>,
}

struct State {
    store: Store,
    /// Tasks to wake when an item comes or goes. Some may have stopped waiting.
    waiters: Vec<Arc<Task>>,
    moves: u64,
}

enum Store {
    Queue(Queue),
    /// `None` until the host has opened its end.
    Host(Option<Stream>),
    Port(Box<Port>),
}

/// How a channel stands.
pub struct Level {
    /// The items in it, and how many it holds. `None` for a file, or a pipe that the host has not opened.
    pub fill: Option<(usize, usize)>,
    /// A count that changes whenever an item comes or goes.
    pub moves: u64,
}

impl Channel {
    /// An empty channel.
    pub fn new(declared: &abi::Channel, model: DepthModel) -> Self {
        let width = declared.width as usize;
        let depth = match (model, declared.depth) {
            (DepthModel::Ignore, depth) => depth.unwrap_or(0).max(IGNORED_DEPTH),
            (DepthModel::Declared, None) => UNDECLARED_DEPTH,
            (_, depth) => depth.unwrap_or(0).max(1),
        };
        let store = match &declared.link {
            Link::Kernels => Store::Queue(Queue::new(depth as usize)),
            Link::Io(path) => Store::Port(Box::new(Port::new(path))),
            Link::Host(_) | Link::Registers(_) => Store::Host(None),
        };
        let is_port = matches!(store, Store::Port(_));
        Self {
            width,
            is_port,
            state: SpinLock::new(State { store, waiters: Vec::new(), moves: 0 }),
        }
    }

    /// Moves an item if it can. If not, `waiter` is woken when that may have changed.
    #[inline(always)]
    pub fn transfer(&self, mut item: Item<'_>, waiter: Option<&Arc<Task>>) -> Result<bool> {
        let mut state = self.state.lock();
        let moved = match (&mut state.store, &mut item) {
            (Store::Queue(queue), Item::Write(item)) => queue.push(item)?,
            (Store::Queue(queue), Item::Read(item)) => queue.pop(item),
            (store, item) => store.transfer_outside(item, waiter.is_some())?,
        };
        if moved {
            state.moves += 1;
            state.wake();
        } else if let Some(waiter) = waiter {
            state.enlist(waiter);
        }
        Ok(moved)
    }

    /// Has `waiter` woken when an access may succeed. Says whether it may already.
    pub fn watch(&self, is_write: bool, waiter: &Arc<Task>) -> bool {
        let mut state = self.state.lock();
        state.enlist(waiter);
        if let Store::Host(Some(stream)) = &state.store {
            stream.ask_for_notice();
        }
        let fill = self.fill(&state.store);
        fill.is_some_and(|(items, depth)| if is_write { items < depth } else { items > 0 })
    }

    fn fill(&self, store: &Store) -> Option<(usize, usize)> {
        let items = |bytes: usize| bytes / self.width.max(1);
        match store {
            Store::Queue(queue) => Some((queue.len, queue.depth)),
            Store::Host(stream) => {
                stream.map(|stream| (items(stream.fill()), items(stream.capacity())))
            }
            Store::Port(_) => None,
        }
    }

    /// How it stands.
    pub fn level(&self) -> Level {
        let state = self.state.lock();
        Level { fill: self.fill(&state.store), moves: state.moves }
    }

    /// Gives it the stream that the card keeps for it.
    pub fn attach(&self, stream: Stream) {
        let mut state = self.state.lock();
        match &mut state.store {
            Store::Queue(_) => {}
            Store::Host(slot) => *slot = Some(stream),
            Store::Port(port) => port.attach(stream),
        }
        state.wake();
    }

    /// Wakes the tasks that wait on it.
    pub fn wake(&self) {
        self.state.lock().wake();
    }

    /// Writes out what an I/O channel has gathered, and says whether nothing is left.
    pub fn flush(&self) -> Result<bool> {
        match &mut self.state.lock().store {
            Store::Port(port) => port.flush(),
            _ => Ok(true),
        }
    }
}

impl Store {
    /// Moves an item to or from the host or a file.
    #[inline(never)]
    fn transfer_outside(&mut self, item: &mut Item<'_>, will_wait: bool) -> Result<bool> {
        match (self, item) {
            (Self::Port(port), Item::Write(item)) => port.write(item),
            (Self::Port(port), Item::Read(item)) => port.read(item),
            (Self::Host(Some(stream)), item) => {
                let mut attempt = || match item {
                    Item::Write(item) => stream.push(item),
                    Item::Read(item) => stream.pop(item),
                };
                let moved = attempt();
                if moved || !will_wait {
                    return Ok(moved);
                }
                // The host does not take our lock, so it may move before it sees our request.
                stream.ask_for_notice();
                Ok(attempt())
            }
            (Self::Host(None) | Self::Queue(_), _) => Ok(false),
        }
    }
}

impl State {
    #[inline]
    fn enlist(&mut self, waiter: &Arc<Task>) {
        if !self.waiters.is_empty() {
            self.waiters.retain(|task| !Arc::ptr_eq(task, waiter) && !task.has_ended());
        }
        self.waiters.push(Arc::clone(waiter));
    }

    #[inline]
    fn wake(&mut self) {
        while let Some(task) = self.waiters.pop() {
            task.wake();
        }
    }
}

/// A ring of items. It grows with use, so a deep channel costs only what it holds.
struct Queue {
    bytes: Vec<u8>,
    /// The offsets of the oldest item and of the next one to come.
    head: usize,
    tail: usize,
    len: usize,
    depth: usize,
}

impl Queue {
    fn new(depth: usize) -> Self {
        Self { bytes: Vec::new(), head: 0, tail: 0, len: 0, depth }
    }

    #[inline(always)]
    fn push(&mut self, item: &[u8]) -> Result<bool> {
        if self.len == self.depth {
            return Ok(false);
        }
        if self.len * item.len() == self.bytes.len() {
            self.grow(item.len())?;
        }
        let end = self.tail + item.len();
        copy_item(item, &mut self.bytes[self.tail..end]);
        self.tail = if end == self.bytes.len() { 0 } else { end };
        self.len += 1;
        Ok(true)
    }

    #[inline(always)]
    fn pop(&mut self, item: &mut [u8]) -> bool {
        if self.len == 0 {
            return false;
        }
        let end = self.head + item.len();
        copy_item(&self.bytes[self.head..end], item);
        self.head = if end == self.bytes.len() { 0 } else { end };
        self.len -= 1;
        true
    }

    #[cold]
    fn grow(&mut self, width: usize) -> Result<()> {
        let (used, size) = (self.bytes.len(), (2 * self.len).max(16).min(self.depth) * width);
        if self.bytes.try_reserve_exact(size - used).is_err() {
            bail!("there is no memory for {size} bytes of items");
        }
        self.bytes.rotate_left(self.head);
        self.bytes.resize(size, 0);
        (self.head, self.tail) = (0, used);
        Ok(())
    }
}

/// Copies the usual sizes without a call.
#[inline(always)]
fn copy_item(from: &[u8], to: &mut [u8]) {
    match from.len() {
        4 => to[..4].copy_from_slice(&from[..4]),
        8 => to[..8].copy_from_slice(&from[..8]),
        _ => to.copy_from_slice(from),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_queue_is_first_in_first_out_and_exactly_as_deep_as_declared(
            depth in 1..70usize,
            width in 1..10usize,
            steps in prop::collection::vec(prop::option::weighted(0.6, any::<u8>()), 0..400),
        ) {
            let (mut queue, mut model) = (Queue::new(depth), VecDeque::new());
            for step in steps {
                if let Some(byte) = step {
                    prop_assert_eq!(queue.push(&vec![byte; width]).unwrap(), model.len() < depth);
                    model.push_back(vec![byte; width]);
                    model.truncate(depth);
                } else {
                    let mut item = vec![0; width];
                    prop_assert_eq!(queue.pop(&mut item).then_some(item), model.pop_front());
                }
            }
        }
    }
}
