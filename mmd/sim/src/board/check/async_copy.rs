//! Asynchronous copies: all work-items of a group must start each alike, and wait for it once.
//!
//! Between two barriers the group's first work-item runs first, so the others are held to what it did.
//! While it pauses for its sub-group, whichever gets furthest stands in for it.

use std::collections::BTreeMap;

use fabricl_format::abi::check::SiteId;
use fabricl_format::finding::Kind;

use super::caller::{Caller, Incident, WorkItem};

/// The event of a copy that the first work-item did not start.
const NO_COPY: u64 = u64::MAX;

/// What a work-item asks to have copied.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Request {
    pub site: SiteId,
    pub to: u64,
    pub from: u64,
    pub count: u64,
    pub stride: u64,
    /// The event that it is to share, or 0.
    pub event: u64,
}

/// A misuse.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Misuse {
    pub site: SiteId,
    /// The global linear ids of the work-item at fault, and of its group's first.
    pub item: u64,
    pub first_item: u64,
    pub fault: Fault,
}

/// What a work-item has done wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// It did not start a copy that the first did.
    Missed,
    /// It started one that the first did not.
    Extra,
    /// It gave another value than the first for this argument.
    Differs(&'static str),
    /// It waited for the event 0.
    NoEvent,
    /// It waited for an event that no copy has, or has any more.
    StaleEvent,
    /// Its group ended without a wait for the copy.
    Unwaited,
}

impl Misuse {
    /// Reports it, unless one has been for the same line.
    pub fn report(&self, caller: &Caller<'_>) {
        const UNEVEN: &str = "has an asynchronous copy that not all work-items start";
        const IN_VAIN: &str = "waits for no asynchronous copy";
        let [item, first] =
            [self.item, self.first_item].map(|it| WorkItem(caller.run.ids().global_id(it)));
        let (did, details) = match self.fault {
            Fault::Missed => (UNEVEN, format!("did not start it, and {first} of its group did")),
            Fault::Extra => (UNEVEN, format!("started it, and {first} of its group did not")),
            Fault::Differs(arguments) => (
                "has an asynchronous copy or a wait whose arguments differ within a group",
                format!("gave other {arguments} than {first}"),
            ),
            Fault::NoEvent => (IN_VAIN, "gave the event 0".to_owned()),
            Fault::StaleEvent => (
                IN_VAIN,
                "gave an event that was waited for before, or that no copy returned".to_owned(),
            ),
            Fault::Unwaited => (
                "never waits for an asynchronous copy",
                "and its group ended with no wait_group_events for it".to_owned(),
            ),
        };
        let incident = Incident { site: self.site, item };
        caller.report(Kind::AsyncCopy, [self.site, 0], || {
            caller.finding(Kind::AsyncCopy, incident, did, details)
        });
    }
}

/// The copies of the running group. Each carries a `T` until it is waited for.
pub struct Copies<T> {
    /// The global linear ids of the group's first work-item and of the running one.
    first_item: u64,
    item: u64,
    /// What the first has started since the last barrier, with the events that it got.
    started: Vec<(Request, u64)>,
    /// How many of those the running one has started.
    position: usize,
    /// The same for each work-item that has paused.
    paused: BTreeMap<u64, usize>,
    /// The events that the first waits for at the next barrier.
    awaited: Option<Vec<u64>>,
    pending: Vec<Pending<T>>,
    /// How many events the group has been given.
    events: u64,
    /// One misuse leads to others, so a group has only its first reported.
    has_failed: bool,
    /// What is to be reported.
    pub misuse: Option<Misuse>,
}

struct Pending<T> {
    event: u64,
    site: SiteId,
    payload: Option<T>,
}

impl<T> Default for Copies<T> {
    fn default() -> Self {
        let (first_item, item, position, events, has_failed) = Default::default();
        let (started, paused, awaited, pending, misuse) = Default::default();
        Self {
            first_item,
            item,
            started,
            position,
            paused,
            awaited,
            pending,
            events,
            has_failed,
            misuse,
        }
    }
}

impl<T> Copies<T> {
    #[cold]
    fn blame(&mut self, site: SiteId, fault: Fault) {
        if !std::mem::replace(&mut self.has_failed, true) {
            self.misuse =
                Some(Misuse { site, item: self.item, first_item: self.first_item, fault });
        }
    }

    /// Whether the running work-item is the one that makes the copies.
    pub fn is_first(&self) -> bool {
        self.item == self.first_item
    }

    /// The running work-item has reached a barrier or its end, and `item` runs next.
    #[inline]
    pub fn switch_to(&mut self, item: u64) {
        if let Some((request, _)) = self.started.get(self.position) {
            self.blame(request.site, Fault::Missed);
        }
        (self.item, self.position) = (item, 0);
    }

    /// The running work-item is `item`. It may have taken over unannounced, if no copy had been started.
    pub fn catch_up(&mut self, item: u64) {
        self.item = item;
    }

    /// The running work-item lets others run, and may start more copies later.
    pub fn pause(&mut self) {
        self.paused.insert(self.item, std::mem::replace(&mut self.position, usize::MAX));
    }

    /// One that has paused runs next.
    pub fn go_on(&mut self, item: u64) {
        self.switch_to(item);
        self.position = self.paused.remove(&item).unwrap_or(0);
    }

    /// All have reached a barrier. Returns what the copies carry that they waited for there.
    pub fn pass_barrier(&mut self) -> Vec<T> {
        self.started.clear();
        let Some(events) = self.awaited.take() else { return Vec::new() };
        let complete = self.pending.extract_if(.., |copy| events.contains(&copy.event));
        complete.filter_map(|copy| copy.payload).collect()
    }

    /// The group has ended. The running work-item, if there is one, is the first of the next.
    pub fn end_group(&mut self) {
        let next = std::mem::replace(&mut self.item, self.first_item);
        if let Some(copy) = self.pending.first() {
            self.blame(copy.site, Fault::Unwaited);
        }
        *self = Self { first_item: next, item: next, misuse: self.misuse, ..Self::default() };
    }

    /// The running work-item starts a copy. Returns its event.
    pub fn start(&mut self, mut request: Request) -> u64 {
        // A variable that was never set is often passed for the first copy, and does no harm.
        if request.event > self.events {
            request.event = 0;
        }
        let may_lead = self.is_first() || self.paused.contains_key(&self.first_item);
        if may_lead && self.position == self.started.len() {
            self.events += u64::from(request.event == 0);
            let event = if request.event == 0 { self.events } else { request.event };
            self.started.push((request, event));
            self.pending.push(Pending { event, site: request.site, payload: None });
        }
        let Some(&(model, event)) = self.started.get(self.position) else {
            self.blame(request.site, Fault::Extra);
            return NO_COPY;
        };
        self.position += 1;
        let arguments = [
            ("addresses", (request.to, request.from) == (model.to, model.from)),
            ("sizes", (request.count, request.stride) == (model.count, model.stride)),
            ("events", request.event == model.event || model.event == 0),
        ];
        if request.site != model.site {
            self.blame(model.site, Fault::Missed);
        } else if let Some(&(name, _)) = arguments.iter().find(|(_, is_same)| !is_same) {
            self.blame(request.site, Fault::Differs(name));
        }
        event
    }

    /// Gives the copy that the running work-item has just started what it carries.
    pub fn attach(&mut self, payload: T) {
        let later = self.started.len().saturating_sub(self.position);
        if let Some(copy) = self.pending.iter_mut().nth_back(later) {
            copy.payload = Some(payload);
        }
    }

    /// The running work-item waits for these events.
    pub fn wait(&mut self, site: SiteId, events: &[u64]) {
        match &self.awaited {
            Some(model) if model == events => {}
            Some(_) => self.blame(site, Fault::Differs("events")),
            None => {
                let is_pending = |event| self.pending.iter().any(|copy| copy.event == event);
                match events.iter().find(|&&event| !is_pending(event)) {
                    Some(0) => self.blame(site, Fault::NoEvent),
                    Some(_) => self.blame(site, Fault::StaleEvent),
                    None => {}
                }
                self.awaited = Some(events.to_vec());
            }
        }
    }
}
