//! Sub-group functions that only a part of a sub-group reaches, or whose arguments differ where they must not.

use fabricl_format::finding::Kind;

use super::caller::{Caller, Incident};

/// A work-item has made such a call with its `own` argument where the first that takes part has
/// another. If the two are alike, it has made it without the one whose id in the sub-group is `missing`.
pub fn misused(caller: &Caller<'_>, incident: Incident, [missing, own, first, _]: [u64; 4]) {
    caller.report(Kind::DivergentBarrier, [incident.site, u32::from(own != first)], || {
        let (did, details) = if own == first {
            (
                "has a sub-group function that not all of a sub-group reach",
                format!("called it without the one whose sub-group local id is {missing}"),
            )
        } else {
            (
                "has a broadcast or rotation whose argument differs within a sub-group",
                format!("passed {own} and another passed {first}; only a shuffle allows that"),
            )
        };
        caller.finding(Kind::DivergentBarrier, incident, did, details)
    });
}
