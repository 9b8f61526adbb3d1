//! As much of SPIR-V as the API needs before a build: the framing, and the specialisation constants.

use std::collections::HashMap;

use fabricl_format::build::MAX_SOURCE_BYTES;
use opencl_sys::CL_INVALID_VALUE;

use crate::{Result, bail, ensure};

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

const OP_TYPE_BOOL: u32 = 20;
const OP_TYPE_INT: u32 = 21;
const OP_TYPE_FLOAT: u32 = 22;
const OP_SPEC_CONSTANT_TRUE: u32 = 48;
const OP_SPEC_CONSTANT: u32 = 50;
const OP_DECORATE: u32 = 71;
const SPEC_ID: u32 = 1;

pub(super) struct Module {
    bytes: Vec<u8>,
    /// The size of each specialisation constant, by its id.
    constants: HashMap<u32, usize>,
}

impl Module {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let size = bytes.len();
        ensure!(
            size <= MAX_SOURCE_BYTES,
            CL_INVALID_VALUE,
            "the module takes {size} bytes, over the limit of {MAX_SOURCE_BYTES}"
        );
        let (words, tail) = bytes.as_chunks::<4>();
        let words: Vec<u32> = match words.first() {
            Some(&first) if u32::from_le_bytes(first) == MAGIC => {
                words.iter().copied().map(u32::from_le_bytes).collect()
            }
            Some(&first) if u32::from_be_bytes(first) == MAGIC => {
                words.iter().copied().map(u32::from_be_bytes).collect()
            }
            _ => bail!(
                CL_INVALID_VALUE,
                "the module does not begin with SPIR-V's magic number {MAGIC:#010x}"
            ),
        };
        ensure!(
            tail.is_empty() && words.len() > HEADER_WORDS,
            CL_INVALID_VALUE,
            "the SPIR-V module is cut off after {size} bytes"
        );

        let (mut spec_ids, mut type_sizes, mut constants) =
            (HashMap::new(), HashMap::new(), HashMap::new());
        let mut at = HEADER_WORDS;
        while let Some(&first) = words.get(at) {
            let length = (first >> 16) as usize;
            let Some([_, operands @ ..]) = words.get(at..at + length) else {
                bail!(
                    CL_INVALID_VALUE,
                    "the SPIR-V instruction at word {at} claims {length} words, and {} remain",
                    words.len() - at
                );
            };
            match (first & 0xffff, operands) {
                (OP_DECORATE, &[target, SPEC_ID, id]) => _ = spec_ids.insert(target, id),
                (OP_TYPE_BOOL, &[result]) => _ = type_sizes.insert(result, 1),
                (OP_TYPE_INT | OP_TYPE_FLOAT, &[result, bits, ..]) => {
                    _ = type_sizes.insert(result, bits as usize / 8)
                }
                (OP_SPEC_CONSTANT_TRUE..=OP_SPEC_CONSTANT, [kind, result, ..]) => {
                    constants
                        .extend(spec_ids.get(result).copied().zip(type_sizes.get(kind).copied()));
                }
                _ => {}
            }
            at += length;
        }
        Ok(Self { bytes: bytes.to_vec(), constants })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The size of the value that the constant takes. A boolean takes one byte.
    pub fn constant_size(&self, id: u32) -> Option<usize> {
        self.constants.get(&id).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rustfmt::skip]
    const WORDS: [u32; 27] = [
        0x0723_0203, 0x0001_0000, 0, 9, 0,
        0x0004_0047, 3, 1, 101, // OpDecorate %3 SpecId 101
        0x0004_0047, 4, 1, 102, // OpDecorate %4 SpecId 102
        0x0002_0014, 1,         // %1 = OpTypeBool
        0x0004_0015, 2, 64, 0,  // %2 = OpTypeInt 64 0
        0x0003_0031, 1, 3,      // %3 = OpSpecConstantFalse %1
        0x0005_0032, 2, 4, 7, 0, // %4 = OpSpecConstant %2 7
    ];

    #[test]
    fn constants_are_found_in_either_byte_order() {
        for order in [u32::to_le_bytes, u32::to_be_bytes] {
            let module = Module::parse(WORDS.map(order).as_flattened()).unwrap();
            assert_eq!([101, 102, 3].map(|id| module.constant_size(id)), [Some(1), Some(8), None]);
        }
    }

    #[test]
    fn bad_framing_is_refused() {
        let bytes = WORDS.map(u32::to_le_bytes);
        let bytes = bytes.as_flattened();
        for bad in [
            &bytes[..20],
            &bytes[..bytes.len() - 1],
            &bytes[..bytes.len() - 4],
            &bytes[4..],
            &[bytes, &[0; 4]].concat(),
        ] {
            assert_eq!(Module::parse(bad).err().map(|error| error.code()), Some(CL_INVALID_VALUE));
        }
    }
}
