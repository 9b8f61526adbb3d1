//! `#pragma ivdep`: two trips of a loop must not meet in memory, unless they are `safelen` apart.
//!
//! That is a race between trips, so each pragma has a [`History`] whose time counts them.

use std::ops::Range;

use fabricl_format::abi::check::SiteId;
use fabricl_format::abi::trace::Mode;
use fabricl_format::finding::{Finding, Kind};

use super::caller::{Caller, Incident, WorkItem, at};
use super::history::{Access, Conflict, History, MAX_BYTES, Maker, Past, Record, Stamp};

/// What earlier runs of a loop have left cannot conflict any more, and is dropped once it takes so much.
const STALE_BYTES: usize = 4 << 20;

/// The pragmas of a kernel, by their numbers, as one task has run their loops.
#[derive(Default)]
pub struct Promises {
    all: Vec<Promise>,
    /// For each pragma and each later access, the shortest dependence so far.
    shortest: Vec<Dependence>,
    /// How many of those have been reported.
    reported: usize,
}

/// A pragma whose loop is being run.
#[derive(Clone, Copy, Default)]
pub struct Pragma {
    pub site: SiteId,
    /// The least distance that it allows, or 0 for none at all.
    pub safelen: u64,
    /// The global linear id of the work-item that is in the loop.
    pub item: u64,
}

#[derive(Default)]
struct Promise {
    pragma: Pragma,
    /// The member of a structure that it names, if it does.
    member: Option<Range<u64>>,
    /// The trips made before the loop was last entered, and in all.
    earlier_trips: u64,
    trips: u64,
    /// The trip with which the loop's own latest began. Those of loops coalesced with it count too.
    own_trip: u64,
    /// Whether the latest trip began as an inner one ended, and has done nothing yet.
    is_between: bool,
    history: History,
}

/// A dependence that a pragma denies.
#[derive(Clone, Copy)]
struct Dependence {
    pragma: Pragma,
    /// The earlier access and the later.
    accesses: [Use; 2],
}

/// One end of a dependence.
#[derive(Clone, Copy)]
struct Use {
    site: SiteId,
    /// Counted from 0.
    trip: u64,
    is_write: bool,
}

impl Promises {
    /// A work-item enters the loop of a pragma.
    pub fn enter(&mut self, number: usize, pragma: Pragma) {
        self.all.resize_with(self.all.len().max(number + 1), Promise::default);
        let promise = &mut self.all[number];
        (promise.pragma, promise.earlier_trips, promise.is_between) =
            (pragma, promise.trips, false);
        promise.history.limit(STALE_BYTES);
    }

    /// It begins a trip.
    #[inline]
    pub fn begin_trip(&mut self, number: usize, member: Option<Range<u64>>) {
        if let Some(promise) = self.all.get_mut(number) {
            promise.trips += u64::from(!std::mem::take(&mut promise.is_between));
            (promise.own_trip, promise.member) = (promise.trips, member);
            promise.history.limit(MAX_BYTES);
        }
    }

    /// It ends a trip of an inner loop that is coalesced with that one.
    #[inline]
    pub fn end_inner_trip(&mut self, number: usize) {
        if let Some(promise) = self.all.get_mut(number) {
            (promise.trips, promise.is_between) = (promise.trips + 1, true);
        }
    }

    /// It has made an access that the pragma covers. `data` is what a write has stored. A read that
    /// `is_awaited` by all later writes is tested, but leaves no record.
    #[inline]
    pub fn access(
        &mut self,
        number: usize,
        (address, len): (u64, u64),
        site: SiteId,
        data: Option<&[u8]>,
        is_awaited: bool,
    ) {
        let covers = |it: &&mut Promise| it.member.as_ref().is_none_or(|it| it.contains(&address));
        let Some(promise) = self.all.get_mut(number).filter(covers) else { return };
        promise.is_between = false;
        let Promise { pragma, earlier_trips, trips, own_trip, .. } = *promise;
        let safelen = if pragma.safelen == 0 { u64::MAX } else { pragma.safelen };
        let stamp = Stamp::new(if is_awaited { 0 } else { trips }, 0);
        let record = Record { stamp, maker: Maker::new(0, site, Mode::Plain) };
        let access = Access { address, len, record, is_write: data.is_some() };
        let past = Past::new(earlier_trips, |earlier: Record| {
            let trip = earlier.stamp.time();
            trip >= own_trip || trips - trip >= safelen
        });
        let end =
            |site, trip: u64, is_write| Use { site, trip: trip - earlier_trips - 1, is_write };
        promise.history.access(&access, data.unwrap_or_default(), past, |conflict| {
            let Conflict { earlier, earlier_is_write, later_is_write, .. } = conflict;
            // One store keeps its own writes in order.
            if earlier_is_write && earlier.maker.site() == site {
                return;
            }
            let accesses = [
                end(earlier.maker.site(), earlier.stamp.time(), earlier_is_write),
                end(site, trips, later_is_write),
            ];
            let new = Dependence { pragma, accesses };
            match self.shortest.iter_mut().find(|it| it.sites() == new.sites()) {
                Some(old) if new.distance() < old.distance() => *old = new,
                Some(_) => {}
                None => self.shortest.push(new),
            }
        });
    }

    /// Reports the dependences that are new, the shortest first.
    #[inline]
    pub fn report(&mut self, caller: &Caller<'_>) {
        let start = std::mem::replace(&mut self.reported, self.shortest.len());
        let new = &mut self.shortest[start..];
        new.sort_by_key(Dependence::distance);
        new.iter().for_each(|dependence| dependence.report(caller));
    }
}

impl Dependence {
    fn sites(&self) -> [SiteId; 2] {
        [self.pragma.site, self.accesses[1].site]
    }

    fn distance(&self) -> u64 {
        self.accesses[1].trip - self.accesses[0].trip
    }

    /// Reports it, unless one has been for the same pragma and variable.
    #[cold]
    fn report(&self, caller: &Caller<'_>) {
        let (Pragma { site, safelen, item }, [earlier, later]) = (self.pragma, self.accesses);
        let (item, variable) =
            (WorkItem(caller.run.ids().global_id(item)), &caller.site(later.site).variable);
        let finding = || {
            let words = |end: Use| {
                let (verb, site) =
                    (if end.is_write { "wrote" } else { "read" }, caller.site(end.site));
                let what = site.variable.as_deref().unwrap_or("memory");
                format!("trip {} {verb} {what}{}", end.trip, at(site))
            };
            let limit =
                if safelen == 0 { String::new() } else { format!(", and safelen is {safelen}") };
            let text = format!(
                "{} has a false ivdep{}\n  in {item}, {},\n  and {}, the same bytes:\n  the distance is {}{limit}",
                caller.name(),
                at(caller.site(site)),
                words(earlier),
                words(later),
                self.distance()
            );
            let places = [
                (site, "the pragma"),
                (later.site, "the later access"),
                (earlier.site, "the earlier access"),
            ];
            let places =
                places.map(|(site, what)| caller.place(Incident { site, item }, what)).into();
            Finding { variable: variable.clone(), places, ..Finding::new(Kind::FalseIvdep, text) }
        };
        // The first site of that variable stands for it.
        let mut sites = (0..).zip(&caller.code.manifest.instrumentation.sites);
        let first = sites.find(|(_, it)| it.variable == *variable).map_or(0, |(id, _)| id);
        caller.report(Kind::FalseIvdep, [site, first], finding);
    }
}
