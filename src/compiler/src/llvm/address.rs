//! Where a pointer comes from.

use inkwell::llvm_sys::core::LLVMGetGEPSourceElementType;
use inkwell::targets::TargetData;
use inkwell::types::BasicTypeEnum;

use super::{Opcode, Value};

/// A pointer as a distance from a value that is no cast and no address computation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address<'ctx> {
    /// That value.
    pub base: Value<'ctx>,
    /// The distance in bytes, with wrap-around, if it is a constant.
    pub offset: Option<u64>,
}

impl<'ctx> Address<'ctx> {
    /// Traces a pointer, or an integer made from one, through instructions and constants alike.
    pub fn of(pointer: Value<'ctx>, layout: &TargetData) -> Self {
        use Opcode::*;
        let mut address = Self { base: pointer, offset: Some(0) };
        loop {
            let operands = address.base.operands();
            let step = match address.base.opcode() {
                Some(LLVMBitCast | LLVMAddrSpaceCast | LLVMIntToPtr | LLVMPtrToInt) => Some(0),
                Some(LLVMGetElementPtr) => element_offset(address.base, &operands[1..], layout),
                Some(LLVMAdd) => signed(operands[1]),
                _ => return address,
            };
            let offset = address.offset.zip(step).map(|(offset, step)| offset.wrapping_add(step));
            address = Self { base: operands[0], offset };
        }
    }

    /// The bytes from here up to a NUL, if this is an address in a constant string.
    pub fn text(self) -> Option<Vec<u8>> {
        let content = self
            .base
            .global()
            .filter(|global| global.is_constant())
            .and(self.base.initializer())?;
        let bytes = if content.is_blank() { Vec::new() } else { content.data()? };
        let rest = bytes.get(usize::try_from(self.offset?).ok()?..).unwrap_or_default();
        Some(rest.iter().copied().take_while(|&byte| byte != 0).collect())
    }
}

/// An integer constant, extended by its sign.
fn signed(value: Value) -> Option<u64> {
    value.integer()?;
    value.basic()?.into_int_value().get_sign_extended_constant().map(i64::cast_unsigned)
}

fn element_offset(pointer: Value, indices: &[Value], layout: &TargetData) -> Option<u64> {
    // SAFETY: the value is a getelementptr, whose source type has a size and so is a basic one.
    let mut current = unsafe { BasicTypeEnum::new(LLVMGetGEPSourceElementType(pointer.raw())) };
    let Some((&first, rest)) = indices.split_first() else { return Some(0) };
    let mut offset = signed(first)?.wrapping_mul(layout.get_abi_size(&current));
    for &index in rest {
        let index = signed(index)?;
        current = match current {
            BasicTypeEnum::StructType(fields) => {
                let index = u32::try_from(index).ok()?;
                offset = offset.wrapping_add(layout.offset_of_element(&fields, index)?);
                current = fields.get_field_type_at_index(index)?;
                continue;
            }
            BasicTypeEnum::ArrayType(array) => array.get_element_type(),
            BasicTypeEnum::VectorType(vector) => vector.get_element_type(),
            _ => return None,
        };
        offset = offset.wrapping_add(index.wrapping_mul(layout.get_abi_size(&current)));
    }
    Some(offset)
}
