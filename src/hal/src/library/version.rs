//! The version of the interface that a library speaks.

use std::fmt;

/// The last two digits of the year, and the release in that year.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(u32, u32);

impl Version {
    pub const OLDEST: Self = Self(14, 0);
    /// Says whether it needs `yield`, and which kinds of memory it has.
    pub const YIELD: Self = Self(14, 1);
    /// Has `program` in place of `reprogram`.
    pub const PROGRAM: Self = Self(18, 1);
    /// Allocates host and shared memory.
    pub const USM: Self = Self(20, 3);
    /// Takes a buffer location for those allocations.
    pub const LOCATIONS: Self = Self(24, 2);
    pub const NEWEST: Self = Self::LOCATIONS;

    /// Reads `MAJOR.MINOR[.PATCH]`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim().split('.');
        let (major, minor) = (parts.next()?, parts.next()?);
        (major.len() >= 2).then_some(Self(major.parse::<u32>().ok()? % 100, minor.parse().ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let century = if self.0 > 21 { "20" } else { "" };
        write!(f, "{century}{}.{}", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_of_the_year_compare_alike() {
        assert_eq!(Version::parse("2024.2.1"), Some(Version::LOCATIONS));
        assert_eq!(Version::parse("20.3"), Some(Version::USM));
        assert!(Version::parse("2022.1") > Version::parse("20.3"));
        assert_eq!(Version::NEWEST.to_string(), "2024.2");
        for bad in ["", "20", "9.1", "twenty.3", "20.x"] {
            assert_eq!(Version::parse(bad), None, "{bad}");
        }
    }
}
