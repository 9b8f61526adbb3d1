//! Calls across lanes.

use super::values::Widener;
use crate::backend::calls::{is_guard, is_probe, is_yield};
use crate::builtins::{self, Primitive};
use crate::ir::{Attribute, Type, Value};

/// The types that an intrinsic's name depends on.
enum Overload {
    Operand,
    ResultAndOperand,
    BothOperands,
}

/// For an intrinsic that works on vectors element by element: how it is overloaded, and how many
/// of its arguments are data. The rest are constants.
fn elementwise(name: &str) -> Option<(Overload, usize)> {
    Some(match name {
        "fabs" | "sqrt" | "floor" | "ceil" | "trunc" | "rint" | "nearbyint" | "round"
        | "roundeven" | "canonicalize" | "abs" | "ctlz" | "cttz" | "ctpop" | "bswap"
        | "bitreverse" | "is.fpclass" => (Overload::Operand, 1),
        "minnum" | "maxnum" | "minimum" | "maximum" | "copysign" | "smin" | "smax" | "umin"
        | "umax" | "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" => (Overload::Operand, 2),
        "fma" | "fmuladd" | "fshl" | "fshr" => (Overload::Operand, 3),
        "fptosi.sat" | "fptoui.sat" => (Overload::ResultAndOperand, 1),
        "ptrmask" => (Overload::BothOperands, 2),
        _ if name.ends_with(".with.overflow") => (Overload::Operand, 2),
        _ => return None,
    })
}

/// Whether an instruction is a call of such an intrinsic.
pub fn is_elementwise(call: Value) -> bool {
    call.intrinsic().is_some_and(|name| elementwise(&name).is_some())
}

impl<'m> Widener<'_, 'm> {
    /// The parts of a call's result.
    pub fn call(&self, call: Value<'m>) -> Vec<Value<'m>> {
        if is_guard(call) {
            self.guard(call);
            return Vec::new();
        }
        if is_probe(call) {
            self.probe(call);
            return Vec::new();
        }
        if is_yield(call) {
            self.copy(call, &call.operands());
            return Vec::new();
        }
        let widened = match call.intrinsic() {
            Some(name) => self.elementwise(call, &name).or_else(|| self.reduction(call, &name)),
            None => self.primitive(call).or_else(|| self.library_call(call)),
        };
        widened.unwrap_or_else(|| self.one_by_one(call))
    }

    fn elementwise(&self, call: Value<'m>, name: &str) -> Option<Vec<Value<'m>>> {
        let (overload, data) = elementwise(name)?;
        let (b, arguments) = (&self.builder, call.arguments());
        let operands: Vec<_> =
            arguments[..data].iter().map(|&argument| self.operand_for(call, argument)).collect();
        let component = |index: usize| {
            let widened: Vec<_> = operands
                .iter()
                .map(|parts| parts[index])
                .chain(arguments[data..].iter().copied())
                .collect();
            let types = match overload {
                Overload::Operand => vec![widened[0].ty()],
                Overload::ResultAndOperand => {
                    vec![call.ty().scalar().vector(self.lanes), widened[0].ty()]
                }
                Overload::BothOperands => vec![widened[0].ty(), widened[1].ty()],
            };
            b.intrinsic(name, &types, &widened).with_math_flags_of(call)
        };
        let results: Vec<_> = (0..operands[0].len()).map(component).collect();
        if results[0].ty().is_vector() {
            return Some(results);
        }
        Some(
            [0, 1]
                .into_iter()
                .flat_map(|field| results.iter().map(move |&pair| b.member(pair, field)))
                .collect(),
        )
    }

    /// A reduction over an OpenCL vector, as `any` and `all` make.
    fn reduction(&self, call: Value<'m>, name: &str) -> Option<Vec<Value<'m>>> {
        let b = &self.builder;
        let combine: &dyn Fn(Value<'m>, Value<'m>) -> Value<'m> =
            match name.strip_prefix("vector.reduce.")? {
                "add" => &|x, y| b.add(x, y),
                "and" => &|x, y| b.and(x, y),
                "or" => &|x, y| b.or(x, y),
                _ => return None,
            };
        Some(vec![self.parts(call.operand(0)).into_iter().reduce(combine)?])
    }

    /// Takes a step of a maths function with its AVX-512 instruction. Other processors never get here.
    fn primitive(&self, call: Value<'m>) -> Option<Vec<Value<'m>>> {
        const ROUND_AS_USUAL: u32 = 4;
        const NAN_IF_NEGATIVE: u32 = 0b1100;
        let (b, module, element) = (&self.builder, self.module, call.ty().scalar());
        let (instruction, mode) = match Primitive::named(&call.callee()?.name())? {
            Primitive::Scale => ("scalef", None),
            Primitive::Exponent => ("getexp", None),
            Primitive::Mantissa => ("getmant", Some(module.i32(NAN_IF_NEGATIVE))),
        };
        let (width, precision) =
            (512 / element.bits(), if element.bits() == 32 { 's' } else { 'd' });
        let name = format!("x86.avx512.mask.{instruction}.p{precision}.512");
        let unmasked =
            [element.vector(width).poison(), module.int(width).int(-1), module.i32(ROUND_AS_USUAL)];
        let operands: Vec<_> = call.arguments().into_iter().map(|it| self.parts(it)).collect();
        let component = |index: usize| {
            let piece = |start| {
                let lanes = || (start..start + width).map(|lane| lane % self.lanes);
                let data = operands.iter().map(|parts| b.pick(parts[index], lanes()));
                b.intrinsic(&name, &[], &data.chain(mode).chain(unmasked).collect::<Vec<_>>())
            };
            let pieces: Vec<_> = (0..self.lanes).step_by(width as usize).map(piece).collect();
            b.pick(b.concatenate(&pieces), 0..self.lanes)
        };
        Some((0..operands[0].len()).map(component).collect())
    }

    /// Calls the widest vector form that the maths library has, as often as it takes.
    fn library_call(&self, call: Value<'m>) -> Option<Vec<Value<'m>>> {
        let (b, scalar) = (&self.builder, call.callee()?);
        let widths = (1..=self.lanes.ilog2()).rev().map(|power| 1 << power);
        let variant =
            |width| Some((width, builtins::vector_variant(&scalar.name(), width, self.cpu.isa())?));
        let (width, name) = widths.into_iter().find_map(variant)?;
        // An idle lane could hold a huge number, and send the whole vector down a slow path.
        let tame = |vector: Value<'m>| b.select(self.mask, vector, vector.ty().zero());
        let arguments: Vec<_> =
            call.arguments().into_iter().map(|argument| tame(self.vector(argument))).collect();
        let types: Vec<Type> =
            arguments.iter().map(|argument| argument.ty().scalar().vector(width)).collect();
        let function = self.module.declare(&name, call.ty().vector(width).function(&types));
        function.add(&[Attribute::NoMemory, Attribute::NoUnwind, Attribute::WillReturn]);
        let piece = |start| {
            let pieces: Vec<_> =
                arguments.iter().map(|&argument| b.pick(argument, start..start + width)).collect();
            b.call(function, &pieces)
        };
        let pieces: Vec<_> = (0..self.lanes).step_by(width as usize).map(piece).collect();
        Some(vec![b.concatenate(&pieces)])
    }

    /// Makes a guard for the first lane that fails it.
    fn guard(&self, call: Value<'m>) {
        let failed = self.running_where(self.vector(call.operand(0)));
        self.builder.when(self.any(failed), || {
            let lane = self.first_lane(self.bits(failed));
            let mut operands: Vec<_> =
                call.operands().into_iter().map(|operand| self.in_lane(operand, lane)).collect();
            operands[0] = self.module.bool(true);
            self.builder.copy(call, &operands);
        });
    }
}
