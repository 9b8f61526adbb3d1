//! The ELF32 file, as a list of named sections.

use std::borrow::Cow;
use std::collections::HashSet;

use object::elf::{self, FileHeader32};
use object::read::elf::{FileHeader as _, SectionHeader as _};
use object::write::elf::{FileHeader, SectionHeader, Writer};
use object::{Endianness, LittleEndian};

/// The largest image, in bytes. ELF32 offsets reach no further.
pub const MAX_LEN: usize = u32::MAX as usize;

/// Board libraries are handed the bitstream in place, and some want it aligned to this.
const SECTION_ALIGN: usize = 128;

/// The longest section name that is read.
const MAX_NAME_LEN: usize = 1024;

/// Bytes that are not a container, or sections that do not make one.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ContainerError {
    /// The file is something else.
    #[error("found {0}, expected an .aocx image, which is a 32-bit little-endian ELF file")]
    Foreign(&'static str),
    /// A part of the file lies past its end.
    #[error("the image is cut off: found {len} bytes, but {part} ends at byte {end}")]
    CutOff {
        /// The part that is incomplete.
        part: String,
        /// Where it should end.
        end: u64,
        /// The file's length.
        len: usize,
    },
    /// The ELF structures make no sense.
    #[error("the image is damaged: {0}")]
    Damaged(String),
    /// Two sections have one name.
    #[error("the image has two sections named {0:?}")]
    Repeated(String),
    /// The file is over [`MAX_LEN`].
    #[error("the image has {0} bytes, and the limit is {MAX_LEN}")]
    TooLarge(usize),
}

fn damaged(reason: impl ToString) -> ContainerError {
    ContainerError::Damaged(reason.to_string())
}

/// Whether `bytes` begin as an ELF file does.
pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG)
}

/// The named sections of an image, in the file's order.
#[derive(Debug, Clone)]
pub struct Container<'a> {
    sections: Vec<(&'a str, &'a [u8])>,
}

impl<'a> Container<'a> {
    /// Reads the section table, and checks that every section lies inside the file.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ContainerError> {
        check_identity(bytes)?;
        let within_file = |part: &dyn Fn() -> String, start: u64, size: u64| match start + size {
            end if end > bytes.len() as u64 => {
                Err(ContainerError::CutOff { part: part(), end, len: bytes.len() })
            }
            _ => Ok(()),
        };
        within_file(&|| "its header".into(), 0, size_of::<FileHeader32<LittleEndian>>() as u64)?;
        let header = FileHeader32::<LittleEndian>::parse(bytes).map_err(damaged)?;
        let table_size =
            u64::from(header.e_shnum(LittleEndian)) * u64::from(header.e_shentsize(LittleEndian));
        within_file(
            &|| "its section table".into(),
            header.e_shoff(LittleEndian).into(),
            table_size,
        )?;

        let table = header.sections(LittleEndian, bytes).map_err(damaged)?;
        let mut sections = Vec::new();
        let mut names = HashSet::new();
        for section in table.iter() {
            let Some((start, size)) = section.file_range(LittleEndian) else { continue };
            if matches!(section.sh_type(LittleEndian), elf::SHT_NULL | elf::SHT_STRTAB) {
                continue;
            }
            let name = table.section_name(LittleEndian, section).map_err(damaged)?;
            if name.len() > MAX_NAME_LEN {
                return Err(damaged(format_args!(
                    "a section's name is over {MAX_NAME_LEN} bytes long"
                )));
            }
            let name = str::from_utf8(name).map_err(|_| damaged("a section's name is not text"))?;
            within_file(&|| format!("section {name:?}"), start, size)?;
            if name.is_empty() {
                continue;
            }
            if !names.insert(name) {
                return Err(ContainerError::Repeated(name.to_owned()));
            }
            sections.push((name, section.data(LittleEndian, bytes).map_err(damaged)?));
        }
        Ok(Self { sections })
    }

    /// Every section's name and bytes.
    pub fn sections(&self) -> &[(&'a str, &'a [u8])] {
        &self.sections
    }

    /// The bytes of the section with this name.
    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.sections.iter().find(|(known, _)| *known == name).map(|&(_, bytes)| bytes)
    }

    /// The text of the section with this name, up to its first NUL.
    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        self.section(name)?.split(|&byte| byte == 0).next().map(String::from_utf8_lossy)
    }
}

fn check_identity(bytes: &[u8]) -> Result<(), ContainerError> {
    let found = match bytes {
        [] => "an empty file",
        _ if bytes.len() > MAX_LEN => return Err(ContainerError::TooLarge(bytes.len())),
        _ if !has_magic(bytes) => "a file that is not ELF",
        [_, _, _, _, elf::ELFCLASS64, ..] => {
            "a 64-bit ELF file (such as an image for Intel's emulator or a CPU)"
        }
        [_, _, _, _, _, elf::ELFDATA2MSB, ..] => "a big-endian ELF file",
        _ => return Ok(()),
    };
    Err(ContainerError::Foreign(found))
}

/// The file that holds these sections.
pub fn write(sections: &[(&str, &[u8])]) -> Result<Vec<u8>, ContainerError> {
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, false, &mut file);
    writer.reserve_file_header();
    writer.reserve_null_section_index();
    writer.reserve_shstrtab_section_index();

    let mut names = HashSet::new();
    let mut name_ids = Vec::with_capacity(sections.len());
    for &(name, _) in sections {
        if name.is_empty() || name.len() > MAX_NAME_LEN || name.contains('\0') {
            return Err(damaged(format_args!("{name:?} cannot name a section")));
        }
        if !names.insert(name) {
            return Err(ContainerError::Repeated(name.to_owned()));
        }
        writer.reserve_section_index();
        name_ids.push(writer.add_section_name(name.as_bytes()));
    }
    writer.reserve_shstrtab();
    let offsets: Vec<_> =
        sections.iter().map(|(_, bytes)| writer.reserve(bytes.len(), SECTION_ALIGN)).collect();
    writer.reserve_section_headers();
    if writer.reserved_len() > MAX_LEN {
        return Err(ContainerError::TooLarge(writer.reserved_len()));
    }

    let header = FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 0,
        e_type: elf::ET_NONE,
        e_machine: elf::EM_X86_64,
        e_entry: 0,
        e_flags: 0,
    };
    writer.write_file_header(&header).map_err(damaged)?;
    writer.write_shstrtab();
    for ((_, bytes), &offset) in sections.iter().zip(&offsets) {
        writer.pad_until(offset);
        writer.write(bytes);
    }
    writer.write_null_section_header();
    writer.write_shstrtab_section_header();
    for (((_, bytes), offset), name) in sections.iter().zip(offsets).zip(name_ids) {
        writer.write_section_header(&SectionHeader {
            name: Some(name),
            sh_type: elf::SHT_PROGBITS,
            sh_flags: 0,
            sh_addr: 0,
            sh_offset: offset as u64,
            sh_size: bytes.len() as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: SECTION_ALIGN as u64,
            sh_entsize: 0,
        });
    }
    Ok(file)
}
