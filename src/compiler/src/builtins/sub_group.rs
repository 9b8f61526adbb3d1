//! The sub-group functions, and those of Intel's that SYCL's compiler calls.

use super::Call;
use super::body::{Body, PURE};
use super::types::{BOOL, Kind, LONG, Type};
use super::value::{Operand, Val};
use crate::sub_group::{Combiner, FULL_SIZE, LANE, NUMBER, Operation, Span};

const UINT: Kind = Kind::Unsigned(32);
const MASK: Kind = Kind::Unsigned(64);

pub fn define<'b>(call: &Call<'b>) -> Option<Val<'b>> {
    let group = SubGroup(call.body);
    let result = match call.name.split_once("sub_group")? {
        ("", name) => group.function(name.strip_prefix('_')?, call.args)?,
        ("intel_", name) => group.intel(name.strip_prefix('_')?, call)?,
        (_, _) if call.args.is_empty() => group.query(call.name)?,
        _ => return None,
    };
    Some(if result.ty.is_number() { result.to(call.returns.kind) } else { result })
}

/// The caller's sub-group.
#[derive(Clone, Copy)]
struct SubGroup<'b>(&'b Body);

impl<'b> SubGroup<'b> {
    fn uint(self, value: i128) -> Val<'b> {
        self.0.integer(UINT.scalar(), value)
    }

    fn yes(self) -> Val<'b> {
        self.0.integer(BOOL.scalar(), 1)
    }

    fn ask(self, query: &str) -> Val<'b> {
        self.0.call(query, PURE, UINT.scalar(), &[])
    }

    /// The product of what a work-item function gives for each dimension.
    fn items(self, query: &str) -> Val<'b> {
        let size = |d| self.0.call(query, "memory(none) nounwind", LONG.scalar(), &[self.uint(d)]);
        (size(0) * size(1) * size(2)).to(UINT)
    }

    fn count(self, query: &str) -> Val<'b> {
        (self.items(query) - 1) / self.ask(FULL_SIZE) + 1
    }

    fn size(self) -> Val<'b> {
        let full = self.ask(FULL_SIZE);
        full.min(self.items("_Z14get_local_sizej") - self.ask(NUMBER) * full)
    }

    /// The mask of all lanes of a full sub-group.
    fn lanes(self) -> Val<'b> {
        self.0.integer(MASK.scalar(), -1) >> (self.uint(64) - self.ask(FULL_SIZE)).to(MASK)
    }

    fn own_bit(self) -> Val<'b> {
        self.0.integer(MASK.scalar(), 1) << self.ask(LANE).to(MASK)
    }

    fn before(self) -> Val<'b> {
        self.own_bit() - 1
    }

    fn up_to(self) -> Val<'b> {
        self.before() | self.own_bit()
    }

    fn query(self, name: &str) -> Option<Val<'b>> {
        Some(match name {
            "get_sub_group_local_id" => self.ask(LANE),
            "get_sub_group_id" => self.ask(NUMBER),
            "get_sub_group_size" => self.size(),
            "get_max_sub_group_size" => self.ask(FULL_SIZE),
            "get_num_sub_groups" => self.count("_Z14get_local_sizej"),
            "get_enqueued_num_sub_groups" => self.count("_Z23get_enqueued_local_sizej"),
            "get_sub_group_eq_mask" => words(self.own_bit()),
            "get_sub_group_lt_mask" => words(self.before()),
            "get_sub_group_le_mask" => words(self.up_to()),
            "get_sub_group_ge_mask" => words(self.lanes() & !self.before()),
            "get_sub_group_gt_mask" => words(self.lanes() & !self.up_to()),
            _ => return None,
        })
    }

    fn apply(self, operation: Operation, value: Val<'b>, argument: Val<'b>) -> Val<'b> {
        let returns = if operation.gives_mask() { MASK.scalar() } else { value.ty };
        let arguments = [self.yes(), value, argument.to(UINT)];
        self.0.call(&operation.symbol(&value.ty.suffix()), "", returns, &arguments)
    }

    fn ballot(self, condition: Val<'b>) -> Val<'b> {
        self.apply(Operation::Ballot, condition, self.uint(0))
    }

    fn first(self, value: Val<'b>) -> Val<'b> {
        self.apply(Operation::First, value, self.uint(0))
    }

    fn shuffle(self, value: Val<'b>, lane: Val<'b>) -> Val<'b> {
        self.apply(Operation::Shuffle, value, lane)
    }

    /// An argument that must be the same for all who take part, as a `uint`.
    fn agreed(self, argument: Val<'b>) -> Val<'b> {
        self.apply(Operation::Agreement, self.yes(), argument);
        argument.to(UINT)
    }

    /// A function of OpenCL C, by its name after `sub_group_`.
    fn function(self, name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
        args.iter().all(|arg| arg.ty.is_number()).then_some(())?;
        if let Some(name) = name.strip_prefix("non_uniform_") {
            return self.collective(name, args);
        }
        let lane = || self.ask(LANE);
        Some(match (name, args) {
            ("elect", []) => lane().eq(self.first(lane())),
            ("broadcast_first", &[x]) => self.first(x),
            ("ballot", &[x]) => words(self.ballot(x.ne(zero(x)))),
            ("shuffle", &[x, from]) => self.shuffle(x, from),
            ("shuffle_xor", &[x, mask]) => self.shuffle(x, lane() ^ mask.to(UINT)),
            ("shuffle_up", &[x, delta]) => self.shuffle(x, lane() - delta.to(UINT)),
            ("shuffle_down", &[x, delta]) => self.shuffle(x, lane() + delta.to(UINT)),
            ("rotate", &[x, delta]) => self.rotate(x, delta, self.ask(FULL_SIZE)),
            ("clustered_rotate", &[x, delta, size]) => self.rotate(x, delta, size.to(UINT)),
            (_, &[x, size]) if name.starts_with("clustered_") => {
                self.fold(Span::Cluster, name.strip_prefix("clustered_reduce_")?, x, size)?
            }
            _ if name.contains("ballot") => self.bits(name, args)?,
            _ => {
                self.apply(Operation::RollCall, self.yes(), self.size());
                self.collective(name, args)?
            }
        })
    }

    /// A function that has a form for whole sub-groups.
    fn collective(self, name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
        Some(match (name, args) {
            ("barrier", &[fences, ..]) => {
                self.apply(Operation::Barrier, self.yes(), fences);
                self.0.nothing()
            }
            ("any", &[x]) => self.ballot(x.ne(zero(x))).ne(0),
            ("all", &[x]) => self.ballot(x.eq(zero(x))).eq(0),
            ("all_equal", &[x]) => self.ballot(x.ne(self.first(x)).reduce(|a, b| a | b)).eq(0),
            ("broadcast", &[x, from]) => self.shuffle(x, self.first(self.agreed(from))),
            (_, &[x]) => {
                let spans = [
                    ("reduce_", Span::All),
                    ("scan_inclusive_", Span::Inclusive),
                    ("scan_exclusive_", Span::Exclusive),
                ];
                let (span, name) = spans
                    .into_iter()
                    .find_map(|(word, span)| Some((span, name.strip_prefix(word)?)))?;
                self.fold(span, name, x, self.uint(0))?
            }
            _ => return None,
        })
    }

    fn fold(self, span: Span, name: &str, x: Val<'b>, cluster: Val<'b>) -> Option<Val<'b>> {
        if let Some(name) = name.strip_prefix("logical_") {
            let truth = x.ne(zero(x)).to(Kind::Unsigned(8));
            return Some(self.fold(span, name, truth, cluster)? & 1);
        }
        let is_unsigned = matches!(x.ty.kind, Kind::Unsigned(_));
        let combiner = match name.trim_start_matches("bitwise_") {
            "add" => Combiner::Add,
            "mul" => Combiner::Mul,
            "min" if is_unsigned => Combiner::UnsignedMin,
            "max" if is_unsigned => Combiner::UnsignedMax,
            "min" => Combiner::Min,
            "max" => Combiner::Max,
            _ if x.ty.is_float() => return None,
            "and" => Combiner::And,
            "or" => Combiner::Or,
            "xor" => Combiner::Xor,
            _ => return None,
        };
        Some(self.apply(Operation::Fold(span, combiner), x, cluster))
    }

    fn rotate(self, x: Val<'b>, delta: Val<'b>, cluster: Val<'b>) -> Val<'b> {
        let (lane, within) = (self.ask(LANE), cluster - 1);
        self.shuffle(x, lane & !within | (lane + self.agreed(delta)) & within)
    }

    /// A function that looks at the result of a ballot.
    fn bits(self, name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
        let (&ballot, rest) = args.split_first().filter(|(it, _)| it.ty.components == 4)?;
        let word = |index| ballot.component(index).to(UINT).to(MASK);
        let mask = (word(0) | word(1) << 32) & self.lanes();
        let no = self.0.integer(BOOL.scalar(), 0);
        Some(match (name, rest) {
            ("inverse_ballot", []) => (mask & self.own_bit()).ne(0),
            ("ballot_bit_extract", &[lane]) => (mask >> (lane.to(MASK) & 63) & 1).ne(0),
            ("ballot_bit_count", []) => mask.intrinsic("ctpop", &[]),
            ("ballot_inclusive_scan", []) => (mask & self.up_to()).intrinsic("ctpop", &[]),
            ("ballot_exclusive_scan", []) => (mask & self.before()).intrinsic("ctpop", &[]),
            ("ballot_find_lsb", []) => mask.intrinsic("cttz", &[no]),
            ("ballot_find_msb", []) => mask.intrinsic("ctlz", &[no]) ^ 63,
            _ => return None,
        })
    }

    /// An instruction of `SPV_INTEL_subgroups`, by its name after `intel_sub_group_`.
    fn intel(self, name: &str, call: &Call<'b>) -> Option<Val<'b>> {
        let (lane, full) = (self.ask(LANE), self.ask(FULL_SIZE));
        let element = |block: Val<'b>, ty: Type, index: u32| {
            block.offset(ty.kind.scalar(), (lane + full * i128::from(index)).to(MASK))
        };
        Some(match (name, call.args) {
            ("shuffle" | "shuffle_xor", args) => self.function(name, args)?,
            ("shuffle_down", &[own, next, delta]) => {
                let from = lane + delta.to(UINT);
                self.shuffle(own, from).except(from.ge(full), self.shuffle(next, from - full))
            }
            ("shuffle_up", &[previous, own, delta]) => {
                let from = lane - delta.to(UINT);
                self.shuffle(own, from).except(from.ge(full), self.shuffle(previous, from + full))
            }
            (_, &[block]) if name.starts_with("block_read") && block.ty.is_pointer() => {
                let ty = call.returns;
                self.0.vector(ty.components, |at| element(block, ty, at).load(ty.kind.scalar()))
            }
            (_, &[block, data]) if name.starts_with("block_write") && block.ty.is_pointer() => {
                let store = |at| element(block, data.ty, at).store(data.component(at));
                (0..data.ty.components).map(store).reduce(|_, last| last)?
            }
            _ => return None,
        })
    }
}

fn zero(like: Val) -> Val {
    if like.ty.is_float() { 0.0.like(like) } else { 0.like(like) }
}

/// A mask as a `uint4`.
fn words(mask: Val) -> Val {
    let word = |index| if index < 2 { mask >> i128::from(32 * index) } else { 0.like(mask) };
    mask.body.vector(4, |index| word(index).to(UINT))
}
