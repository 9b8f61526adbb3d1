//! A SPIR-V module as a list of instructions.
//!
//! The translator trusts its input: it aborts on some damage and silently accepts a module that is
//! cut short. So the structure is checked here first.

use std::collections::HashSet;

use crate::error::{Error, Result};

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
/// The word of the header that exceeds every id.
const BOUND: usize = 3;
const NEWEST_VERSION: u32 = 0x0001_0400;
/// The specification's limit on ids.
const MAX_BOUND: u32 = 0x3F_FFFF;

/// The opcodes that we look at.
pub mod op {
    pub const NAME: u16 = 5;
    pub const EXTENSION: u16 = 10;
    pub const EXT_INST_IMPORT: u16 = 11;
    pub const EXT_INST: u16 = 12;
    pub const MEMORY_MODEL: u16 = 14;
    pub const ENTRY_POINT: u16 = 15;
    pub const CAPABILITY: u16 = 17;
    pub const TYPE_INT: u16 = 21;
    pub const CONSTANT: u16 = 43;
    pub const SPEC_CONSTANT_TRUE: u16 = 48;
    pub const SPEC_CONSTANT_FALSE: u16 = 49;
    pub const SPEC_CONSTANT: u16 = 50;
    pub const FUNCTION: u16 = 54;
    pub const FUNCTION_END: u16 = 56;
    pub const FUNCTION_CALL: u16 = 57;
    pub const DECORATE: u16 = 71;
    pub const MEMBER_DECORATE: u16 = 72;
    pub const CONTROL_BARRIER: u16 = 224;
    pub const MEMORY_BARRIER: u16 = 225;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: u16,
    pub operands: Vec<u32>,
}

#[derive(Debug)]
pub struct Binary {
    header: [u32; HEADER_WORDS],
    pub instructions: Vec<Instruction>,
}

fn invalid(reason: impl std::fmt::Display) -> Error {
    Error::new(format!("the SPIR-V module is not valid: {reason}"))
}

impl Binary {
    /// Reads a module of either byte order.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let (words, []) = bytes.as_chunks() else {
            return Err(invalid(format!("its {} bytes are not whole words", bytes.len())));
        };
        let is_swapped = bytes.starts_with(&MAGIC.to_be_bytes());
        let read = if is_swapped { u32::from_be_bytes } else { u32::from_le_bytes };
        let words: Vec<_> = words.iter().copied().map(read).collect();
        let Some((&header @ [MAGIC, version, _, bound, _], mut rest)) = words.split_first_chunk()
        else {
            return Err(invalid("it lacks the header"));
        };
        if !(0x0001_0000..=NEWEST_VERSION).contains(&version) {
            let [_, major, minor, _] = version.to_be_bytes();
            return Err(Error::new(format!(
                "SPIR-V {major}.{minor} is not supported; 1.0 to 1.4 are"
            )));
        }
        if bound > MAX_BOUND {
            return Err(invalid(format!("it claims {bound} ids, and the limit is {MAX_BOUND}")));
        }

        let mut instructions = Vec::new();
        while let Some(&first) = rest.first() {
            let [a, b, c, d] = first.to_le_bytes();
            let length = usize::from(u16::from_le_bytes([c, d]));
            let Some(([_, operands @ ..], after)) = rest.split_at_checked(length) else {
                let at = words.len() - rest.len();
                return Err(invalid(format!(
                    "the instruction at word {at} cannot be {length} words long"
                )));
            };
            instructions.push(Instruction {
                opcode: u16::from_le_bytes([a, b]),
                operands: operands.into(),
            });
            rest = after;
        }
        let binary = Self { header, instructions };
        binary.check_model()?;
        binary.check_functions()?;
        Ok(binary)
    }

    /// The operands of each instruction with this opcode.
    pub fn all(&self, opcode: u16) -> impl Iterator<Item = &[u32]> {
        self.instructions.iter().filter(move |it| it.opcode == opcode).map(|it| &it.operands[..])
    }

    /// The target and values of each decoration of this kind.
    pub fn decorations(&self, kind: u32) -> impl Iterator<Item = (u32, &[u32])> {
        self.all(op::DECORATE).filter_map(move |operands| match *operands {
            [target, found, ref values @ ..] if found == kind => Some((target, values)),
            _ => None,
        })
    }

    fn check_model(&self) -> Result<()> {
        const PHYSICAL_32: u32 = 1;
        const PHYSICAL_64: u32 = 2;
        match self.all(op::MEMORY_MODEL).next() {
            Some([PHYSICAL_64, _]) => Ok(()),
            Some([PHYSICAL_32, _]) => {
                Err(Error::new("the SPIR-V module has 32-bit pointers; compile it for spirv64"))
            }
            Some(_) => {
                Err(Error::new("the SPIR-V module holds graphics shaders, not OpenCL kernels"))
            }
            None => Err(invalid("it has no memory model")),
        }
    }

    /// Checks that every function is whole, and that those referred to are there.
    fn check_functions(&self) -> Result<()> {
        let mut defined = HashSet::new();
        let mut open = None;
        for Instruction { opcode, operands } in &self.instructions {
            match (*opcode, open) {
                (op::FUNCTION, None) => open = operands.get(1),
                (op::FUNCTION_END, Some(id)) => {
                    defined.insert(id);
                    open = None;
                }
                (op::FUNCTION | op::FUNCTION_END, _) => {
                    return Err(invalid("its functions overlap"));
                }
                _ => {}
            }
        }
        let entries = self.all(op::ENTRY_POINT).filter_map(|operands| operands.get(1));
        let callees = self.all(op::FUNCTION_CALL).filter_map(|operands| operands.get(2));
        match open.into_iter().chain(entries).chain(callees).find(|id| !defined.contains(id)) {
            Some(id) => Err(invalid(format!("function %{id} is missing or cut short"))),
            None => Ok(()),
        }
    }

    /// Removes what cannot change a result, but that an older translator would refuse: the names of
    /// extensions, instruction sets without semantics, and hints on how to build memories.
    pub fn drop_remarks(&mut self) {
        let imports = self.all(op::EXT_INST_IMPORT).filter_map(<[u32]>::split_first);
        let remarks = imports.filter(|(_, name)| string(name).starts_with("NonSemantic."));
        // `UserSemantic`, then Intel's FPGA memory attributes and accesses.
        let is_hint = |kind: &u32| matches!(kind, 5635 | 5825..=5836 | 5899..=5902);
        let sets: HashSet<_> = remarks.map(|(&set, _)| set).collect();
        self.instructions.retain(|instruction| {
            match (instruction.opcode, &instruction.operands[..]) {
                (op::EXTENSION, _) => false,
                (op::DECORATE, [_, kind, ..]) | (op::MEMBER_DECORATE, [_, _, kind, ..]) => {
                    !is_hint(kind)
                }
                (op::EXT_INST_IMPORT, [set, ..]) | (op::EXT_INST, [_, _, set, ..]) => {
                    !sets.contains(set)
                }
                _ => true,
            }
        });
    }

    /// Gives the strongest ordering to each barrier that chooses its own at run time, as those of
    /// unoptimised SYCL do. Translator 15 aborts on them.
    pub fn settle_barriers(&mut self) {
        const DEVICE: u32 = 1;
        const SEQUENTIAL_IN_ALL_MEMORY: u32 = 0x310;
        let is_int =
            |it: &Instruction| it.opcode == op::TYPE_INT && it.operands.get(1) == Some(&32);
        let Some(at) = self.instructions.iter().position(is_int) else { return };
        let (int, first_new) = (self.instructions[at].operands[0], self.header[BOUND]);
        let constants: HashSet<_> =
            self.all(op::CONSTANT).filter_map(|it| it.get(1).copied()).collect();
        for Instruction { opcode, operands } in &mut self.instructions {
            if let (op::CONTROL_BARRIER | op::MEMORY_BARRIER, [.., scope, order]) =
                (*opcode, &mut operands[..])
                && !(constants.contains(scope) && constants.contains(order))
            {
                (*scope, *order) = (first_new, first_new + 1);
                self.header[BOUND] = first_new + 2;
            }
        }
        for (id, value) in (first_new..self.header[BOUND]).zip([DEVICE, SEQUENTIAL_IN_ALL_MEMORY]) {
            self.instructions.insert(
                at + 1,
                Instruction { opcode: op::CONSTANT, operands: vec![int, id, value] },
            );
        }
    }

    /// Gives specialisation constants the values with their ids. A module may lack some ids.
    pub fn specialise(&mut self, values: &[(u32, Vec<u8>)]) -> Result<()> {
        const SPEC_ID: u32 = 1;
        for (id, value) in values {
            let marked = self.decorations(SPEC_ID).filter(|(_, marks)| marks == &[*id]);
            let targets: HashSet<_> = marked.map(|(target, _)| target).collect();
            for Instruction { opcode, operands } in &mut self.instructions {
                match (*opcode, &mut operands[..]) {
                    (_, [_, result, ..]) if !targets.contains(result) => {}
                    (op::SPEC_CONSTANT_TRUE | op::SPEC_CONSTANT_FALSE, _) => {
                        let is_true = value.iter().any(|&byte| byte != 0);
                        *opcode =
                            if is_true { op::SPEC_CONSTANT_TRUE } else { op::SPEC_CONSTANT_FALSE };
                    }
                    (op::SPEC_CONSTANT, [_, _, literal @ ..]) => {
                        let words = to_words(value);
                        if words.len() != literal.len() {
                            let size = value.len();
                            return Err(Error::new(format!(
                                "specialisation constant {id} cannot take {size} bytes"
                            )));
                        }
                        literal.copy_from_slice(&words);
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// The module, little-endian.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut words = self.header.to_vec();
        for Instruction { opcode, operands } in &self.instructions {
            let length = u16::try_from(operands.len() + 1).unwrap_or(u16::MAX);
            words.push(u32::from(length) << 16 | u32::from(*opcode));
            words.extend(operands);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

/// Bytes as words, padded with zeros.
fn to_words(bytes: &[u8]) -> Vec<u32> {
    let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    bytes.chunks(4).map(word).collect()
}

/// A literal string as operands.
pub fn string_words(text: &str) -> Vec<u32> {
    to_words(&[text.as_bytes(), &[0]].concat())
}

/// The literal string that these operands start with.
pub fn string(operands: &[u32]) -> String {
    let bytes = operands.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}
