//! The operations of instructions.

use llvm_sys::{LLVMAtomicRMWBinOp, LLVMIntPredicate, LLVMOpcode};

/// Declares an enum that stands for some variants of one of LLVM's.
macro_rules! mirror {
    ($(#[$doc:meta])* $name:ident for $raw:ident { $($variant:ident = $original:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            const ALL: &[(Self, $raw)] = &[$((Self::$variant, $raw::$original),)*];

            pub(super) fn from_raw(raw: $raw) -> Option<Self> {
                Self::ALL.iter().find(|&&(_, original)| original == raw).map(|&(own, _)| own)
            }
        }

        impl From<$name> for $raw {
            fn from(own: $name) -> Self {
                $name::ALL[own as usize].1
            }
        }
    };
}

mirror! {
    /// What an instruction or a constant expression does, as in LLVM's language reference. Those for
    /// exceptions and indirect branches, which no kernel has, are left out.
    Opcode for LLVMOpcode {
        Call = LLVMCall,
        Load = LLVMLoad,
        Store = LLVMStore,
        GetElementPtr = LLVMGetElementPtr,
        Phi = LLVMPHI,
        Br = LLVMBr,
        Switch = LLVMSwitch,
        Ret = LLVMRet,
        Unreachable = LLVMUnreachable,
        Add = LLVMAdd,
        Sub = LLVMSub,
        Mul = LLVMMul,
        UDiv = LLVMUDiv,
        SDiv = LLVMSDiv,
        URem = LLVMURem,
        SRem = LLVMSRem,
        Shl = LLVMShl,
        LShr = LLVMLShr,
        AShr = LLVMAShr,
        And = LLVMAnd,
        Or = LLVMOr,
        Xor = LLVMXor,
        FNeg = LLVMFNeg,
        FAdd = LLVMFAdd,
        FSub = LLVMFSub,
        FMul = LLVMFMul,
        FDiv = LLVMFDiv,
        FRem = LLVMFRem,
        Trunc = LLVMTrunc,
        ZExt = LLVMZExt,
        SExt = LLVMSExt,
        FPToUI = LLVMFPToUI,
        FPToSI = LLVMFPToSI,
        UIToFP = LLVMUIToFP,
        SIToFP = LLVMSIToFP,
        FPTrunc = LLVMFPTrunc,
        FPExt = LLVMFPExt,
        PtrToInt = LLVMPtrToInt,
        IntToPtr = LLVMIntToPtr,
        BitCast = LLVMBitCast,
        AddrSpaceCast = LLVMAddrSpaceCast,
        ICmp = LLVMICmp,
        FCmp = LLVMFCmp,
        Select = LLVMSelect,
        Freeze = LLVMFreeze,
        ExtractElement = LLVMExtractElement,
        InsertElement = LLVMInsertElement,
        ShuffleVector = LLVMShuffleVector,
        ExtractValue = LLVMExtractValue,
        InsertValue = LLVMInsertValue,
        Alloca = LLVMAlloca,
        Fence = LLVMFence,
        AtomicCmpXchg = LLVMAtomicCmpXchg,
        AtomicRmw = LLVMAtomicRMW,
    }
}

impl Opcode {
    /// Whether it takes two integers of one type, and gives a third.
    pub fn is_integer_arithmetic(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor) || self.is_division()
    }

    /// Whether it is an integer division or remainder, which may trap.
    pub fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    /// Whether it takes two floating-point numbers of one type, and gives a third.
    pub fn is_float_arithmetic(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FRem)
    }
}

mirror! {
    /// What an `icmp` asks.
    Predicate for LLVMIntPredicate {
        Eq = LLVMIntEQ,
        Ne = LLVMIntNE,
        Ugt = LLVMIntUGT,
        Uge = LLVMIntUGE,
        Ult = LLVMIntULT,
        Ule = LLVMIntULE,
        Sgt = LLVMIntSGT,
        Sge = LLVMIntSGE,
        Slt = LLVMIntSLT,
        Sle = LLVMIntSLE,
    }
}

impl Predicate {
    /// The one that holds where this does not.
    pub fn inverse(self) -> Self {
        use Predicate::*;
        self.partner(&[(Eq, Ne), (Ult, Uge), (Ule, Ugt), (Slt, Sge), (Sle, Sgt)])
    }

    /// The one that asks the same of swapped operands.
    pub fn swapped(self) -> Self {
        use Predicate::*;
        self.partner(&[(Ult, Ugt), (Ule, Uge), (Slt, Sgt), (Sle, Sge)])
    }

    fn partner(self, pairs: &[(Self, Self)]) -> Self {
        let mut both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        both_ways.find(|&(own, _)| own == self).map_or(self, |(_, partner)| partner)
    }
}

mirror! {
    /// What an `atomicrmw` does, among the operations on integers that OpenCL has.
    AtomicOp for LLVMAtomicRMWBinOp {
        Xchg = LLVMAtomicRMWBinOpXchg,
        Add = LLVMAtomicRMWBinOpAdd,
        Sub = LLVMAtomicRMWBinOpSub,
        And = LLVMAtomicRMWBinOpAnd,
        Or = LLVMAtomicRMWBinOpOr,
        Xor = LLVMAtomicRMWBinOpXor,
        Max = LLVMAtomicRMWBinOpMax,
        Min = LLVMAtomicRMWBinOpMin,
        UMax = LLVMAtomicRMWBinOpUMax,
        UMin = LLVMAtomicRMWBinOpUMin,
    }
}
