//! Rewrites that let an old translator read a new module.

use std::collections::HashSet;

use fabricl_format::spirv::{Instruction, Module, op, string};

const DEBUG_SETS: [&str; 3] = ["DebugInfo", "OpenCL.DebugInfo.100", "SPIRV.debug"];

/// Removes what cannot change a result, but that an older translator would refuse: the names of
/// extensions, debug information and other instruction sets without semantics, hints on how to build
/// memories, and the promise that a function does not use a pointer.
pub fn drop_remarks(module: &mut Module) {
    const FUNC_PARAM_ATTR: u32 = 38;
    const NO_READ_WRITE: u32 = 7;
    let imports = module.all(op::EXT_INST_IMPORT).filter_map(<[u32]>::split_first);
    let is_remark = |name: String| name.starts_with("NonSemantic.") || DEBUG_SETS.contains(&&*name);
    let remarks = imports.filter(|(_, name)| is_remark(string(name)));
    // `UserSemantic`, then Intel's FPGA memory attributes and accesses.
    let is_hint = |kind: &u32| matches!(kind, 5635 | 5825..=5836 | 5899..=5902);
    let sets: HashSet<_> = remarks.map(|(&set, _)| set).collect();
    module.instructions.retain(|instruction| {
        match (instruction.opcode, &instruction.operands[..]) {
            (op::EXTENSION, _) | (op::DECORATE, [_, FUNC_PARAM_ATTR, NO_READ_WRITE]) => false,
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
pub fn settle_barriers(module: &mut Module) {
    const DEVICE: u32 = 1;
    const SEQUENTIAL_IN_ALL_MEMORY: u32 = 0x310;
    let is_int = |it: &Instruction| it.opcode == op::TYPE_INT && it.operands.get(1) == Some(&32);
    let Some(at) = module.instructions.iter().position(is_int) else { return };
    let (int, first_new) = (module.instructions[at].operands[0], module.bound);
    let constants: HashSet<_> =
        module.all(op::CONSTANT).filter_map(|it| it.get(1).copied()).collect();
    for Instruction { opcode, operands } in &mut module.instructions {
        if let (op::CONTROL_BARRIER | op::MEMORY_BARRIER, [.., scope, order]) =
            (*opcode, &mut operands[..])
            && !(constants.contains(scope) && constants.contains(order))
        {
            (*scope, *order) = (first_new, first_new + 1);
            module.bound = first_new + 2;
        }
    }
    for (id, value) in (first_new..module.bound).zip([DEVICE, SEQUENTIAL_IN_ALL_MEMORY]) {
        module
            .instructions
            .insert(at + 1, Instruction { opcode: op::CONSTANT, operands: vec![int, id, value] });
    }
}
