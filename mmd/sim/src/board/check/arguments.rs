//! Accesses that break a promise about an argument: its buffer's flags and mappings, or `restrict`.

use std::ops::Range;

use fabricl_format::abi::ADDRESS_MASK;
use fabricl_format::abi::check::{Role, Site, forbidden};
use fabricl_format::finding::{Kind, Place};

use super::caller::{Caller, Incident, at, verb};
use crate::touches::Touch;

/// What the flags of an argument's buffer forbid, and what its mappings do.
fn restrictions(caller: &Caller<'_>, argument: u64) -> (u32, u32) {
    let argument = u32::try_from(argument).ok().and_then(|it| caller.run.argument(it));
    argument.map_or((0, 0), |it| (it.forbidden, it.mapped))
}

/// All that may not be done through an argument.
pub fn forbidden(caller: &Caller<'_>, argument: u64) -> u32 {
    let (flags, mapped) = restrictions(caller, argument);
    flags | mapped
}

/// An access is about to do that.
pub fn forbidden_access(caller: &Caller<'_>, incident: Incident, [argument, ..]: [u64; 4]) {
    let (site, (flags, mapped)) = (caller.site(incident.site), restrictions(caller, argument));
    let report = |kind, did, state| {
        caller.report(kind, [incident.site, 0], || {
            let (verb, name) = (verb(site.role), name(site, argument));
            caller.finding(kind, incident, did, format!("{verb} {name}, whose buffer is {state}"))
        });
    };
    let needed = forbidden::needed_by(site.role);
    if flags & needed & forbidden::WRITE != 0 {
        report(Kind::AccessMode, "wrote to a read-only buffer", "CL_MEM_READ_ONLY");
    } else if flags & needed != 0 {
        report(Kind::AccessMode, "read a write-only buffer", "CL_MEM_WRITE_ONLY");
    }
    if mapped & needed != 0 {
        let state = match mapped & forbidden::READ {
            0 => "still mapped for reading",
            _ => "still mapped for writing",
        };
        report(Kind::MappedAccess, "used a buffer that the host has mapped", state);
    }
}

fn name(site: &Site, argument: u64) -> String {
    site.variable.clone().unwrap_or_else(|| format!("argument {argument}"))
}

/// The global memory that an argument leads to.
fn reach(caller: &Caller<'_>, argument: u32) -> Option<Range<u64>> {
    let argument = caller.run.argument(argument)?;
    match argument.len {
        0 => caller.board.allocations.holding(argument.address).map(|object| object.range),
        len => Some(argument.address..argument.address.saturating_add(len)),
    }
}

/// Whether an argument overlaps one of those whose bits are set in `rivals`.
pub fn overlaps(caller: &Caller<'_>, argument: u64, rivals: u64) -> bool {
    let Some(own) = u32::try_from(argument).ok().and_then(|it| reach(caller, it)) else {
        return false;
    };
    let mut others =
        (0..u64::BITS).filter(|it| rivals >> it & 1 != 0).filter_map(|it| reach(caller, it));
    others.any(|other| own.start < other.end && other.start < own.end)
}

/// An access is about to go through such an argument. It is wrong if a rival has used the same bytes,
/// and either writes.
pub fn overlapping_access(
    caller: &Caller<'_>,
    incident: Incident,
    [argument, address, len, rivals]: [u64; 4],
) {
    let (site, address) = (caller.site(incident.site), address & ADDRESS_MASK);
    let Ok(argument) = u8::try_from(argument) else { return };
    let touch = Touch { site: incident.site, argument, writes: site.role != Role::Read };
    let earlier = caller.run.touches.add(address..address.saturating_add(len), touch);
    let clashes =
        |other: &Touch| rivals >> other.argument & 1 != 0 && (other.writes || touch.writes);
    let Some(other) = earlier.filter(clashes) else { return };
    let pair = [touch.site.min(other.site), touch.site.max(other.site)];
    caller.report(Kind::Restrict, pair, || {
        let other_site = caller.site(other.site);
        let details = format!(
            "{} {address:#x} through {},\n  which the launch also {} through {}{}",
            verb(site.role),
            name(site, argument.into()),
            verb(other_site.role),
            name(other_site, other.argument.into()),
            at(other_site)
        );
        let place = caller.place(Incident { site: other.site, ..incident }, "the other access");
        caller
            .finding(Kind::Restrict, incident, "has restrict arguments that overlap", details)
            .at(Place { work_item: None, ..place })
    });
}
