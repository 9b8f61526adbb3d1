//! An image whose design can be read, and the check that it fits a board.

use super::{Container, ContainerError, section};
use crate::autodiscovery::{Design, Memory, MemoryKind, ParseError, Problem, VERSION};

/// Why an image cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    /// The file is not a whole container.
    #[error(transparent)]
    Container(#[from] ContainerError),
    /// The image is for one of Intel's tools.
    #[error("found an image for Intel's {0}, expected one for a board; compile its source again")]
    NotForABoard(&'static str),
    /// A section that every image has is not there.
    #[error("found an image with no {0} section, expected one in every image for a board")]
    MissingSection(&'static str),
    /// The autodiscovery string is of another version.
    #[error(
        "found an image of format version {0}, expected version {VERSION}, which SDK 20.1 and later write"
    )]
    Version(u32),
    /// The autodiscovery string is malformed.
    #[error("the image has a bad {0}")]
    Design(ParseError),
    /// The image is for another board.
    #[error("found an image for board {found:?}, expected one for {expected:?}")]
    OtherBoard {
        /// The board that the image names.
        found: String,
        /// The board at hand.
        expected: String,
    },
    /// The image lays out memory differently from the board.
    #[error("found an image with the memories [{found}], expected the board's [{expected}]")]
    OtherMemories {
        /// The image's memories, in words.
        found: String,
        /// The board's.
        expected: String,
    },
    /// The image is for a big-endian device.
    #[error("found a big-endian image, expected a little-endian one like the host")]
    BigEndian,
}

impl From<ParseError> for ImageError {
    fn from(error: ParseError) -> Self {
        match error.problem {
            Problem::Version(version) => Self::Version(version),
            _ => Self::Design(error),
        }
    }
}

/// An image for a board, with a design of the present format.
#[derive(Debug, Clone)]
pub struct Image<'a> {
    /// Its sections.
    pub container: Container<'a>,
    /// The board that it is for.
    pub board: String,
    /// What it holds.
    pub design: Design,
}

impl<'a> Image<'a> {
    /// Reads an image. The bitstream is the board library's business, and may be absent.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ImageError> {
        let container = Container::parse(bytes)?;
        let markers = [
            (section::EMULATOR_OBJECT, "emulator"),
            (section::WINDOWS_EMULATOR_OBJECT, "emulator"),
            (section::SIMULATOR_OBJECT, "RTL simulator"),
        ];
        if let Some((_, tool)) =
            markers.into_iter().find(|(marker, _)| container.section(marker).is_some())
        {
            return Err(ImageError::NotForABoard(tool));
        }
        let board = container
            .text(section::BOARD)
            .ok_or(ImageError::MissingSection(section::BOARD))?
            .into_owned();
        let string = container
            .section(section::AUTODISCOVERY)
            .ok_or(ImageError::MissingSection(section::AUTODISCOVERY))?;
        Ok(Self { design: Design::parse(string)?, board, container })
    }

    /// Checks that the image may be loaded on the board whose ROM holds `board`.
    pub fn check_fits(&self, board: &Design, check_name: bool) -> Result<(), ImageError> {
        if check_name && self.board != board.board {
            return Err(ImageError::OtherBoard {
                found: self.board.clone(),
                expected: board.board.clone(),
            });
        }
        let (found, expected) = (describe(&self.design.memories), describe(&board.memories));
        if found != expected || self.design.memories.is_empty() {
            return Err(ImageError::OtherMemories { found, expected });
        }
        if self.design.big_endian { Err(ImageError::BigEndian) } else { Ok(()) }
    }
}

/// Exactly what image and board must agree on. Interleaving and ids may differ.
fn describe(memories: &[Memory]) -> String {
    let one = |memory: &Memory| {
        let kind = match memory.kind {
            MemoryKind::SharedVirtual => "shared virtual",
            MemoryKind::SharedPhysical => "shared physical",
            MemoryKind::DevicePrivate => "private",
        };
        let banks = match memory.banks.len() {
            1 => "1 bank".to_owned(),
            banks => format!("{banks} banks configured at {:#x}", memory.config_addr),
        };
        format!("{}: {kind}, {:#x?}, {banks}", memory.name, memory.range())
    };
    memories.iter().map(one).collect::<Vec<_>>().join("; ")
}
