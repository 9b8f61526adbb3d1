//! Makes expressions that have no side effects and cannot overflow.

use super::{Feature, Generator};
use crate::program::*;

const ROUNDINGS: [Rounding; 4] = [Rounding::Even, Rounding::Zero, Rounding::Up, Rounding::Down];

/// A floating-point number, kept within a limit.
pub fn limited(value: Expr, limit: i32) -> Expr {
    let (least, most) = (value.like(-limit), value.like(limit));
    builtin("fmin", [builtin("fmax", [value, least]), most])
}

impl Generator {
    pub(super) fn constant(&mut self, ty: &Type) -> Expr {
        let Type::Number(scalar, _) = *ty else {
            let members: Vec<_> = ty.members().iter().map(|(ty, _)| self.constant(ty)).collect();
            return Expr::new(ty.clone(), Op::Compose, members);
        };
        if scalar.is_float() {
            return Expr::real(ty.clone(), f64::from(self.random.i32(-40..40)) / 8.0);
        }
        let narrow = Scalar { bits: scalar.bits.min(63 + u32::from(!scalar.arbitrary)), ..scalar };
        let value = match self.below(8) {
            0 => self.pick(&[-1, narrow.min(), narrow.max()]),
            1 => (1 << self.below(narrow.bits)) - i128::from(self.below(2)),
            2 => self.random.u64(..).into(),
            _ => self.between(1, 40).into(),
        };
        Expr::integer(ty.clone(), narrow.wrap(value))
    }

    /// A value of any type. That of an array is good only as an initialiser.
    pub(super) fn value(&mut self, ty: &Type, depth: u32) -> Expr {
        if ty.is_number() {
            return self.number(ty, depth);
        }
        if !ty.is_array() && !self.one_in(5) {
            if depth > 0 && self.one_in(6) {
                return self.condition(depth - 1).choose(self.value(ty, 0), self.value(ty, 0));
            }
            if let Some(place) = self.source_of(ty, depth) {
                return place;
            }
        }
        let mut members = ty.members();
        members.truncate(self.pick(&[0, 2, 4, 4]));
        let member = |(ty, _): &(Type, usize)| match self.one_in(2) {
            true => self.constant(ty),
            false => self.value(ty, 0),
        };
        Expr::new(ty.clone(), Op::Compose, members.iter().map(member).collect::<Vec<_>>())
    }

    pub(super) fn number(&mut self, ty: &Type, depth: u32) -> Expr {
        if depth == 0 || self.one_in(5) {
            return self.leaf(ty, depth);
        }
        let (scalar, inner) = (ty.scalar(), depth - 1);
        let made = match self.below(16) {
            0 | 1 => Some(self.choice(ty, inner)),
            2 => {
                let other = self.number_type();
                let value = self.number(&other, inner);
                Some(self.coerce(value, ty))
            }
            3 if !scalar.is_float() => Some(self.comparison(ty, inner)),
            4 if !scalar.arbitrary => self.reinterpreted(ty, inner),
            5 | 6 if self.has(Feature::Calls) && !self.uniform => self.pure_call(ty, inner),
            7 | 8 if ty.lanes() > 1 => self.rearranged(ty, inner),
            9..=11 if self.has(Feature::Builtins) && !scalar.arbitrary => {
                Some(match scalar.is_float() {
                    true => self.float_builtin(ty, inner),
                    false => self.integer_builtin(ty, inner),
                })
            }
            _ => None,
        };
        made.unwrap_or_else(|| {
            let left = self.number(ty, inner);
            let right = if self.one_in(4) { self.constant(ty) } else { self.number(ty, inner) };
            self.combine(left, right)
        })
    }

    fn leaf(&mut self, ty: &Type, depth: u32) -> Expr {
        let depth = depth.max(1) - self.below(2);
        let place = match self.below(12) {
            0 => None,
            1 if self.is_launched() => Some(self.work_item_function()),
            2..=4 if ty.lanes() > 1 => self.vector_load(ty, depth),
            2..=6 => self.source_of(ty, depth).or_else(|| self.source(depth)),
            _ => self.source(depth),
        };
        match place {
            Some(place) => self.coerce(place, ty),
            None => self.constant(ty),
        }
    }

    fn work_item_function(&mut self) -> Expr {
        let mut names = vec!["get_global_size", "get_global_offset"];
        names.extend((!self.uniform).then_some(["get_global_id"; 3]).into_iter().flatten());
        if self.launch().group.is_some() {
            names.extend(["get_group_id", "get_num_groups", "get_local_size"]);
            names.extend(self.is_modern().then_some("get_enqueued_local_size"));
            names.extend((!self.uniform).then_some("get_local_id"));
        }
        let dimensions = self.launch().range.dimensions;
        query(self.pick(&names), self.random.usize(..=dimensions.min(2)))
    }

    /// Makes any number into one of this type.
    pub(super) fn coerce(&mut self, value: Expr, ty: &Type) -> Expr {
        let (from, to) = (value.ty.lanes(), ty.lanes());
        if from == to {
            self.convert(value, ty.scalar())
        } else if from == 1 {
            Expr::new(ty.clone(), Op::Compose, [self.convert(value, ty.scalar())])
        } else {
            let (start, step) = self.pick(&[(0, 1), (from / 2, 1), (0, 2), (1, 2)]);
            let is_regular = to > 1 && self.one_in(2);
            let lane = |i| if is_regular { (start + i * step) % from } else { self.below(from) };
            let picked = value.swizzle((0..to).map(lane).collect());
            self.convert(picked, ty.scalar())
        }
    }

    fn convert(&mut self, mut value: Expr, to: Scalar) -> Expr {
        let from = value.ty.scalar();
        if from == to {
            return value;
        }
        if from.arbitrary || to.arbitrary {
            return match from.is_float() || to.is_float() {
                true => {
                    let between = self.convert(value, INT);
                    self.convert(between, to)
                }
                false => value.to(to),
            };
        }
        let mut saturate = !to.is_float() && self.has(Feature::Builtins) && self.one_in(6);
        match (from.is_float(), to.is_float()) {
            (false, true) if to == HALF && from.bits > 8 => value = value.to(CHAR),
            (true, true) if to.bits < from.bits => value = limited(value, 1000),
            (true, false) if to.is_signed() && self.one_in(2) => value = limited(value, 100),
            (true, false) => saturate = true,
            _ => {}
        }
        let rounds = (from.is_float() || to.is_float()) && self.one_in(3);
        let rounding = rounds.then(|| self.pick(&ROUNDINGS));
        Expr::new(to.vector(value.ty.lanes()), Op::Convert { saturate, rounding }, [value])
    }

    /// An `int` that is true or false.
    pub(super) fn condition(&mut self, depth: u32) -> Expr {
        match self.below(12) {
            0 if depth > 0 => {
                let op = self.pick(&[Op::AndAlso, Op::OrElse]);
                Expr::new(INT, op, [self.condition(depth - 1), self.condition(depth - 1)])
            }
            1 | 2 if self.is_launched() && !self.uniform && self.launch().range.items() > 1 => {
                let (items, me) = (self.launch().range.items(), self.launch().me.clone());
                let (scalar, limit) = (me.ty.scalar(), self.between(1, items));
                match self.one_in(2) {
                    true => me.below(self.known(limit, scalar)),
                    false => (me % self.pick(&[2, 3, 16, 32])).equals(self.below(2)),
                }
            }
            3 | 4 => self.number(&INT.into(), depth) & (1 << self.below(6)),
            5 => (self.number(&UINT.into(), depth) % self.between(2, 7)).equals(0).negated(),
            6 | 7 if self.has(Feature::Vectors) => {
                let ty = self.number_type();
                let test = self.compare(&ty, depth);
                let name = self.pick(&["any", "all"]);
                if ty.lanes() == 1 { test } else { Expr::new(INT, Op::Builtin(name), [test]) }
            }
            _ => {
                let ty = self.number_type().element();
                self.compare(&ty, depth)
            }
        }
    }

    fn compare(&mut self, ty: &Type, depth: u32) -> Expr {
        let ordered = [Binary::Lt, Binary::Le, Binary::Gt, Binary::Ge];
        let operator =
            if self.one_in(4) { self.pick(&Binary::COMPARISONS) } else { self.pick(&ordered) };
        self.number(ty, depth).binary(operator, self.number(ty, 0))
    }

    fn comparison(&mut self, ty: &Type, depth: u32) -> Expr {
        let test = if ty.lanes() == 1 { self.condition(depth) } else { self.compare(ty, depth) };
        test.to(ty.scalar())
    }

    fn choice(&mut self, ty: &Type, depth: u32) -> Expr {
        let (yes, no) = (self.number(ty, depth), self.number(ty, 0));
        let mask = ty.scalar().signed().vector(ty.lanes());
        match self.below(4) {
            0 if ty.lanes() > 1 => self.compare(ty, 0).choose(yes, no),
            1 if !ty.scalar().arbitrary => builtin("select", [no, yes, self.number(&mask, 0)]),
            _ => self.condition(depth).choose(yes, no),
        }
    }

    /// An operator on two numbers, guarded as its type needs.
    pub(super) fn combine(&mut self, left: Expr, right: Expr) -> Expr {
        use Binary::*;
        let (ty, scalar) = (left.ty.clone(), left.ty.scalar());
        if scalar.is_float() {
            return match self.below(6) {
                0 if scalar == HALF => limited(left, 30) * limited(right, 30),
                0 => limited(left * right, 1000),
                1 => left * Expr::real(ty, self.pick(&[0.5, -0.375, 0.875])),
                2 if scalar == DOUBLE => left / (builtin("fabs", [right]) + 1),
                3 => left - right,
                4 => Expr::new(ty, Op::Negate, [left]) + right,
                _ => left + right,
            };
        }
        let choices = [Add, Add, Add, Sub, Sub, Mul, Mul, Div, Rem, And, Or, Xor, Xor, Shl, Shr];
        let operator = self.pick(&choices);
        let promoted = scalar.is_promoted() && ty.lanes() == 1;
        let left = match self.below(12) {
            0 => Expr::new(ty.clone(), Op::Complement, [left]),
            1 if promoted || !scalar.is_signed() || scalar.arbitrary => {
                Expr::new(ty, Op::Negate, [left])
            }
            _ => left,
        };
        match operator {
            Mul if promoted && scalar == USHORT => (left.to(UINT) * right.to(UINT)).to(scalar),
            Add | Sub | Mul if scalar.is_signed() && !promoted && !scalar.arbitrary => {
                // Either form is safe. Only the first lets the compiler assume that nothing wraps.
                let spare = if operator == Mul { scalar.bits / 2 } else { 1 };
                let unsigned = scalar.unsigned();
                match self.one_in(2) {
                    true => (left >> spare).binary(operator, right >> spare),
                    false => left.to(unsigned).binary(operator, right.to(unsigned)).to(scalar),
                }
            }
            Div | Rem => self.divide(operator, left, right),
            Shl | Shr if scalar.arbitrary => {
                left.binary(operator, right.to(UINT) % (scalar.bits + self.pick(&[0, 9])))
            }
            Shl | Shr if self.one_in(2) => {
                let count = left.like(self.below(scalar.bits));
                left.binary(operator, count)
            }
            _ => left.binary(operator, right),
        }
    }

    fn divide(&mut self, operator: Binary, left: Expr, right: Expr) -> Expr {
        let scalar = left.ty.scalar();
        let one = |value: Expr| match scalar.arbitrary {
            true => value.binary(Binary::Shr, uint(1)),
            false => value >> 1,
        };
        // The lowest number has no quotient by -1.
        let left = if scalar.is_signed() { one(left) } else { left };
        match self.below(4) {
            0 if left.ty.lanes() == 1 => {
                right.clone().equals(0).choose(right.like(1), left.binary(operator, right))
            }
            1 => {
                let ty = left.ty.clone();
                left.binary(operator, self.uniformly(true, |this| this.number(&ty, 0)) | 1)
            }
            2 => left.binary(operator, right & 63 | 1),
            _ => left.binary(operator, right | 1),
        }
    }

    fn reinterpreted(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let (scalar, lanes) = (ty.scalar(), ty.lanes());
        if scalar.is_float() {
            // The sign and the fraction of a number from 1 to 2.
            let (one, fraction) = match scalar {
                HALF => (0x3c00_u64, 0x83ff_u64),
                FLOAT => (0x3f80 << 16, 0x807f_ffff),
                _ => (0x3ff << 52, 0x800f_ffff_ffff_ffff),
            };
            let bits = self.number(&scalar.unsigned().vector(lanes), depth);
            let (one, fraction) = (bits.like(one), bits.like(fraction));
            return Some((bits & fraction | one).reinterpret(ty.clone()));
        }
        let element =
            if self.one_in(2) { self.integer_scalar() } else { self.number_type().scalar() };
        let count = (ty.size() / element.size()) as u32;
        let count = match count {
            _ if element.arbitrary || count > 1 && !self.has(Feature::Vectors) => return None,
            4 if lanes == 1 && self.one_in(2) => 3,
            1..=16 if lanes != 3 || count == 4 => count,
            _ => return None,
        };
        (count == 1 || self.has(Feature::Vectors))
            .then(|| self.number(&element.vector(count), depth).reinterpret(ty.clone()))
    }

    /// A vector that is put together from others, or loaded.
    fn rearranged(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let (scalar, lanes) = (ty.scalar(), ty.lanes());
        Some(match self.below(5) {
            0 => {
                let piece = self.pick(&[lanes.div_ceil(4), lanes.div_ceil(2)]);
                let sizes = (0..lanes).step_by(piece as usize).map(|at| piece.min(lanes - at));
                let pieces: Vec<_> =
                    sizes.map(|size| self.number(&scalar.vector(size), 0)).collect();
                Expr::new(ty.clone(), Op::Compose, pieces)
            }
            1 => self.number(ty, depth).swizzle((0..lanes).map(|_| self.below(lanes)).collect()),
            2 if lanes != 3 => {
                let source = scalar.vector(self.pick(&[2, 4, lanes]));
                let (name, count) = self.pick(&[("shuffle", 1), ("shuffle2", 2)]);
                let mut operands: Vec<_> = (0..count).map(|_| self.number(&source, 0)).collect();
                operands.push(self.number(&scalar.unsigned().vector(lanes), 0));
                Expr::new(ty.clone(), Op::Builtin(name), operands)
            }
            _ => self.vector_load(ty, depth)?,
        })
    }

    fn float_builtin(&mut self, ty: &Type, depth: u32) -> Expr {
        let (a, b) = (self.number(ty, depth), self.number(ty, 0));
        match self.below(5) {
            0 if ty.scalar() != HALF => builtin("fma", [limited(a, 30), self.constant(ty), b]),
            1 if ty.scalar() == DOUBLE => builtin("sqrt", [builtin("fabs", [a])]),
            2 => builtin(self.pick(&["fmin", "fmax", "copysign"]), [a, b]),
            _ => builtin(self.pick(&["fabs", "floor", "ceil", "trunc", "rint", "round"]), [a]),
        }
    }

    fn integer_builtin(&mut self, ty: &Type, depth: u32) -> Expr {
        let (scalar, lanes) = (ty.scalar(), ty.lanes());
        let (a, b) = (self.number(ty, depth), self.number(ty, 0));
        let unsigned = scalar.unsigned().vector(lanes);
        match self.below(14) {
            0 => Expr::new(unsigned, Op::Builtin("abs"), [a | 1]).to(scalar),
            1 => Expr::new(unsigned, Op::Builtin("abs_diff"), [a, b]).to(scalar),
            2 => builtin(
                "clamp",
                [a, builtin("min", [b.clone(), b.like(9)]), builtin("max", [b.like(9), b])],
            ),
            3 if self.is_modern() => builtin("ctz", [a]),
            3 | 4 => builtin(self.pick(&["clz", "popcount"]), [a]),
            5 => builtin(self.pick(&["bitselect", "mad_sat"]), [a, b, self.number(ty, 0)]),
            6 if !scalar.is_signed() => builtin("mad_hi", [a, b, self.number(ty, 0)]),
            7 if scalar.bits == 32 => builtin("mul24", [a >> 18, b >> 16]),
            8 if scalar.bits == 32 => builtin("mad24", [a >> 12, b & 255, self.number(ty, 0) >> 4]),
            9 if scalar.bits > 8 => {
                let half = Scalar { bits: scalar.bits / 2, ..scalar };
                Expr::new(ty.clone(), Op::Builtin("upsample"), [a.to(half), b.to(half.unsigned())])
            }
            _ => {
                let names =
                    ["min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate"];
                builtin(self.pick(&names), [a, b])
            }
        }
    }
}
