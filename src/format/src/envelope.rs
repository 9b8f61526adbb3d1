//! The binary encoding that our own formats share: an 8-byte magic, a version, a CRC-32 of the
//! body, and the body in postcard's encoding. Numbers in the header are little-endian.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Why bytes could not be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The magic is absent.
    #[error("the data is not {what}")]
    Foreign {
        /// What was expected.
        what: &'static str,
    },
    /// Another release of fabricl wrote it.
    #[error("found {what} of format version {found}, expected version {expected}")]
    Version {
        /// What was being read.
        what: &'static str,
        /// The version in the data.
        found: u32,
        /// The version that this release reads.
        expected: u32,
    },
    /// The checksum or the content is wrong.
    #[error("found {what} that is damaged or cut short: {reason}")]
    Damaged {
        /// What was being read.
        what: &'static str,
        /// What gave it away.
        reason: String,
    },
}

/// One format's identity.
pub(crate) struct Envelope {
    /// The format's name in messages, with its article.
    pub what: &'static str,
    pub magic: &'static [u8; 8],
    pub version: u32,
}

const HEADER_BYTES: usize = 16;

impl Envelope {
    pub fn seal(&self, value: &impl Serialize) -> Vec<u8> {
        let header = [&self.magic[..], &self.version.to_le_bytes(), &[0; 4]].concat();
        let mut bytes = postcard::to_io(value, header).expect("plain data always serialises");
        let checksum = crc32fast::hash(&bytes[HEADER_BYTES..]);
        bytes[HEADER_BYTES - 4..HEADER_BYTES].copy_from_slice(&checksum.to_le_bytes());
        bytes
    }

    pub fn open<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, DecodeError> {
        let Self { what, version: expected, .. } = *self;
        let rest = bytes.strip_prefix(self.magic).ok_or(DecodeError::Foreign { what })?;
        let cut = || self.damaged("the header is incomplete");
        let (version, rest) = rest.split_first_chunk().ok_or_else(cut)?;
        let (checksum, body) = rest.split_first_chunk().ok_or_else(cut)?;
        let found = u32::from_le_bytes(*version);
        if found != expected {
            return Err(DecodeError::Version { what, found, expected });
        }
        if u32::from_le_bytes(*checksum) != crc32fast::hash(body) {
            return Err(self.damaged("the checksum does not match"));
        }
        postcard::from_bytes(body).map_err(|error| self.damaged(error))
    }

    pub fn damaged(&self, reason: impl ToString) -> DecodeError {
        DecodeError::Damaged { what: self.what, reason: reason.to_string() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTE: Envelope = Envelope { what: "a note", magic: b"TESTNOTE", version: 2 };

    #[test]
    fn any_damage_or_cut_is_noticed() {
        let sealed = NOTE.seal(&("text", 7_u32));
        assert_eq!(NOTE.open(&sealed), Ok(("text".to_owned(), 7_u32)));
        for at in 0..sealed.len() {
            let mut damaged = sealed.clone();
            damaged[at] ^= 0x10;
            assert!(NOTE.open::<(String, u32)>(&damaged).is_err(), "byte {at}");
            assert!(NOTE.open::<(String, u32)>(&sealed[..at]).is_err(), "length {at}");
        }
    }

    #[test]
    fn another_version_is_named() {
        let sealed = Envelope { version: 9, ..NOTE }.seal(&1_u8);
        let message = NOTE.open::<u8>(&sealed).unwrap_err().to_string();
        assert_eq!(message, "found a note of format version 9, expected version 2");
    }
}
