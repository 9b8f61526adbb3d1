//! Tests of the generator, the oracle and the shrinker together. They need no driver.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::case::{self, Case, Setup};
use crate::program::*;
use crate::{generate, oracle, shrink};

fn pruned(seed: u64) -> Rc<Program> {
    let mut program = generate::program(seed, &[], 1);
    shrink::prune(&mut program);
    Rc::new(program)
}

#[test]
fn programs_are_valid_in_any_order_unless_they_overflow_or_run_long() {
    let mut refusals = BTreeMap::<_, Vec<_>>::new();
    for seed in 0..200 {
        if let Err(reason) = oracle::run_in_any_order(&pruned(seed)) {
            refusals.entry(reason).or_default().push(seed);
        }
    }
    assert!(refusals.values().flatten().count() < 6, "{refusals:?}");
    refusals.retain(|reason, _| !reason.contains("not finite") && !reason.contains("too long"));
    assert!(refusals.is_empty(), "{refusals:?}");
}

#[test]
fn two_thousand_programs_have_every_construct() {
    let all: String = (0..2000).map(|seed| pruned(seed).to_string()).collect();
    let constructs = "packed union as_ char3 long16 double8 half vload3 vstore aligned( unroll ap_int ap_uint \
        _sat _rtp mul_hi shuffle2 switch goto continue; return; do noinline barrier local atomic_inc atom_ \
        atomic_fetch_ atomic_cmpxchg work_group_scan constant *global get_global_offset reqd_work_group_size \
        read_channel_intel read_channel_nb_intel write_channel_nb_intel autorun \
        sub_group_shuffle sub_group_reduce sub_group_non_uniform_scan intel_reqd_sub_group_size";
    let missing: Vec<_> = constructs.split_whitespace().filter(|it| !all.contains(it)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

/// What the oracle makes of a kernel of two work-items, given `out` and the global id.
fn verdict(body: impl FnOnce(Expr, Expr) -> Block) -> Result<oracle::Buffers, oracle::Invalid> {
    let ty = Type::from(INT).pointer(Space::Global, Qualifier::None);
    let out =
        Rc::new(Declared { id: 0, name: "out".into(), ty, space: Space::Private, attribute: None });
    let kernel = Kernel {
        name: "test".into(),
        body: body(Expr::from(&out), query("get_global_id", 0).to(INT)),
        parameters: vec![(out, Argument::Zeros)],
        locals: Vec::new(),
        range: Range { global: [2, 1, 1], local: Some([2, 1, 1]), ..Range::TASK },
        requires_size: false,
        sub_group_size: None,
        autorun: None,
    };
    oracle::run_in_any_order(&Rc::new(Program {
        kernels: vec![kernel],
        ids: 2,
        ..Program::default()
    }))
}

#[test]
fn the_oracle_refuses_what_is_not_defined() {
    let refusal = |body: fn(Expr, Expr) -> Block| verdict(body).unwrap_err();
    assert!(refusal(|out, id| vec![out.at(0).assign(id)]).contains("race"));
    assert!(refusal(|out, id| vec![out.index(id.clone() - 1).assign(id)]).contains("bounds"));
    assert!(
        refusal(|out, id| vec![out.index(id.clone()).assign(id + 0x7fff_ffff)])
            .contains("overflows")
    );
    assert!(
        refusal(|out, id| vec![out.index(id.clone()).assign(id.like(1) / id)]).contains("zero")
    );
    assert!(
        refusal(|_, id| vec![only_if(id, vec![Statement::Barrier { global: true }])])
            .contains("barrier")
    );
    let draws = |out: Expr, id: Expr| {
        let ticket = Expr::new(INT, Op::Atomic("inc", None), [out.clone().at(2).address()]);
        vec![out.index(id).assign(ticket)]
    };
    assert!(refusal(draws).contains("schedule"));
}

#[test]
fn only_a_barrier_with_the_right_fence_orders_accesses() {
    let swap = |global| {
        verdict(|out, id| {
            let at = |index: Expr| out.clone().index(index);
            let (write, read) =
                (at(id.clone()).assign(id.clone() + 5), at(id.clone() + 2).assign(at(id ^ 1)));
            vec![write, Statement::Barrier { global }, read]
        })
    };
    assert!(swap(false).unwrap_err().contains("race"));
    let expected: Vec<_> =
        [5_i32, 6, 6, 5].iter().flat_map(|it| it.to_le_bytes().map(Some)).collect();
    assert_eq!(swap(true).unwrap()[&0], expected);
}

#[test]
fn the_shrinker_keeps_little_but_the_cause() {
    let fails = |program: &Program| {
        program.to_string().contains("mul_hi") && oracle::run(&Rc::new(program.clone())).is_ok()
    };
    // A pipeline needs all its kernels, however little each does.
    let mut lone = (0..).map(pruned).filter(|it| !it.has_channels());
    let large = lone.find(|it| it.to_string().lines().count() > 30 && fails(it)).unwrap();
    let small = shrink::shrink((*large).clone(), |it| Ok(fails(it))).unwrap();
    assert!(fails(&small) && small.to_string().lines().count() < 15, "{small}");
}

#[test]
fn a_saved_case_reads_back() {
    let (program, setup) = (pruned(1), Setup { options: "-w".into(), check: true, light: false });
    let new = || Case::new(&program, &oracle::run(&program).unwrap(), &setup);
    let read = Case::from_file(&new().into_file().unwrap()).unwrap();
    assert_eq!(format!("{read:?}"), format!("{:?}", new()));
}

#[test]
fn only_padding_may_differ() {
    assert_eq!(case::difference("out", "01-- 03--", &[1, 9, 3, 9]), None);
    let message = case::difference("out", "01-- 03-- 05--", &[1, 9, 4, 9, 6, 9]).unwrap();
    assert_eq!(message, "out[1] is 0409, not 03--, and 1 more are wrong");
}
