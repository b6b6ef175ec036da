//! Random cases. The first choice of each kind is the plainest, so that cases shrink towards it.

use plait_fabric::{Faults, Link, Rate, Time};
use plait_testbench::{Setup, Transfer};
use plait_wire::Psn;
use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::{option, sample::select};

use crate::case::{Aim, Case, Connection, Draft, Piece, Share, Size, Spoil, Step};
use crate::harness::{SHORT, setup};
use crate::judge::{Mode, Verb};
use crate::layout::WORDS;

/// What a family of cases dwells on.
#[derive(Clone, Copy)]
pub struct Mix {
    pub modes: &'static [Mode],
    /// Each as often as it is listed.
    pub verbs: &'static [Verb],
    /// The most connections, steps, and packets in a message.
    pub connections: usize,
    pub steps: usize,
    pub packets: usize,
    pub network: Network,
    /// Software makes mistakes, and DMAs fail.
    pub errors: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Network {
    /// Paths that differ in length, and lose nothing.
    Unequal,
    Faulty,
    /// The same, and one of them dies.
    Dying,
    /// Slow paths, whose queues fill and mark.
    Congested,
}

pub fn case(mix: Mix) -> impl Strategy<Value = Case> {
    let stall = prop_oneof![2 => Just(0), 1 => 1..10u32, 1 => 10..60u32];
    let hardware = (any::<u64>().no_shrink(), paths(mix.network), stall)
        .prop_map(|(seed, paths, stall)| Setup { seed, paths, stall: f64::from(stall) / 100.0, ..setup() });
    let vlan = option::of((1..0xfffu16, 0..8u16).prop_map(|(id, priority)| priority << 13 | id));
    let impatient = weighted(if mix.errors { 0.2 } else { 0.0 });
    let connections = vec(connection(mix.modes), 1..=mix.connections);
    (vec(step(mix), 1..=mix.steps), connections, hardware, vlan, impatient, any::<bool>()).prop_map(
        |(steps, connections, setup, vlan, impatient, guarded_cqs)| Case {
            setup,
            vlan,
            impatient,
            guarded_cqs,
            connections,
            steps,
        },
    )
}

fn paths(network: Network) -> BoxedStrategy<Vec<Link>> {
    let link = |(gbps, delay)| Link { rate: Rate::from_gbps(gbps), delay: Time::from_ns(delay), ..SHORT };
    let unequal = (select(&[100, 40, 25]), prop_oneof![2 => 0..400u64, 1 => 0..3000u64]).prop_map(link);
    let faulty = (unequal.clone(), faults()).prop_map(|(link, faults)| Link { faults, ..link });
    let dying = |(mut paths, death): (Vec<Link>, u64)| {
        paths[0].faults.fails_at = Some(Time::from_us(death));
        paths
    };
    match network {
        Network::Unequal => vec(unequal, 1..=4).boxed(),
        Network::Faulty => vec(faulty, 1..=4).boxed(),
        Network::Dying => (vec(faulty, 2..=4), 0..20u64).prop_map(dying).boxed(),
        Network::Congested => vec((20..30u64, 0..500u64).prop_map(link), 1..=2).boxed(),
    }
}

/// Zero, or up to `most` percent.
fn chance(most: u32) -> impl Strategy<Value = f64> {
    prop_oneof![1 => Just(0), 2 => 0..=most].prop_map(|percent| f64::from(percent) / 100.0)
}

prop_compose! {
    fn faults()(
        (loss, duplicate, corrupt) in (chance(7), chance(20), chance(3)),
        jitter_ns in prop_oneof![2 => Just(0), 1 => 0..2000u64],
    ) -> Faults {
        Faults { loss, duplicate, corrupt, jitter: Time::from_ns(jitter_ns), fails_at: None }
    }
}

fn first_psn() -> impl Strategy<Value = u32> {
    prop_oneof![0..Psn::SPACE, (1..40u32).prop_map(|steps| Psn::SPACE - steps)]
}

prop_compose! {
    fn connection(modes: &'static [Mode])(
        mode in select(modes),
        mtu in select(&[1024, 256, 512, 2048, 4096]),
        (bitmap, span) in prop_oneof![
            Just((256, 256)),
            (4..=64u32).prop_map(|both| (both, both)),
            (1..=6u32, 8..=256u32),
            (4..=256u32, 4..=256u32),
        ],
        depth in prop_oneof![3 => Just(64), 1 => 1..=16usize],
        read_limit in prop_oneof![Just(16), 1..=4u8, 1..=40u8],
        domain in 0..2u16,
        first_psns in [first_psn(), first_psn()],
    ) -> Connection {
        // In RC mode the span must hold one piece of a READ.
        let span = span.max(if mode == Mode::Rc { 16 } else { 1 });
        Connection { mode, mtu, bitmap, span, depth, read_limit, domain, first_psns }
    }
}

fn step(mix: Mix) -> impl Strategy<Value = Step> {
    let post =
        (0..2 * mix.connections, vec(draft(mix), 1..8)).prop_map(|(end, drafts)| Step::Post(end, drafts));
    let pause = (0..2usize, 0..1500u64).prop_map(|(host, cycles)| Step::PauseWrites { host, cycles });
    let failure = (0..2usize, select(&[Transfer::RingRead, Transfer::RingWrite]), 0..30usize)
        .prop_map(|(host, transfer, spared)| Step::FailDma { host, transfer, spared });
    let is_faulty = u32::from(matches!(mix.network, Network::Faulty | Network::Dying));
    let steps = [
        (24, post.boxed()),
        (6, (0..1500u64).prop_map(Step::Wait).boxed()),
        (1, Just(Step::Drain).boxed()),
        (is_faulty, (0..2000u64).prop_map(Step::Outage).boxed()),
        (is_faulty, pause.boxed()),
        (3 * u32::from(mix.errors), failure.boxed()),
    ];
    prop::strategy::Union::new_weighted(steps.into_iter().filter(|(weight, _)| *weight > 0).collect())
}

prop_compose! {
    fn draft(mix: Mix)(
        verb in select(mix.verbs),
        (size, copies) in prop_oneof![15 => (size(mix.packets), Just(1)), 1 => (size(1), 1..24usize)],
        local in pieces(),
        remote in aim(),
        [immediate, fenced, unsignalled, informed] in [0.4, 0.25, 0.3, 0.7].map(weighted),
        receive in pieces(),
        slack in prop_oneof![Just(0), 0..4usize, 0..5000usize],
        lateness in prop_oneof![6 => Just(0), 1 => 0..5000u64],
        spoil in (weighted(if mix.errors { 0.1 } else { 0.0 }), spoil()),
    ) -> Draft {
        let spoil = spoil.0.then_some(spoil.1);
        let verb = match spoil {
            Some(Spoil::Misaligned) if !verb.is_atomic() => Verb::FetchAdd,
            Some(Spoil::ReceiveKey { .. } | Spoil::ReceiveShort { .. }) => Verb::Send,
            _ => verb,
        };
        Draft {
            verb, size, local, remote, immediate, fenced, unsignalled, informed,
            receive, slack, lateness, spoil, copies,
        }
    }
}

fn size(packets: usize) -> impl Strategy<Value = Size> + Clone {
    let near = || prop_oneof![Just(0), -4..=4isize];
    let in_packets = |(count, more)| Size::Packets(count, more);
    prop_oneof![
        2 => (0..=4usize).prop_map(Size::Bytes),
        3 => (0..300usize).prop_map(Size::Bytes),
        3 => (1..=packets.min(2), near()).prop_map(in_packets),
        2 => (1..=packets.min(2), near()).prop_map(|(count, more)| Size::Pages(count, more)),
        3 => (1..=packets, prop_oneof![near(), -255..0isize]).prop_map(in_packets),
    ]
}

fn pieces() -> impl Strategy<Value = Vec<Piece>> {
    let share = prop_oneof![(0..=100usize).prop_map(Share::Percent), size(2).prop_map(Share::AtMost)];
    let piece = || (share.clone(), aim()).prop_map(|(share, aim)| Piece { share, aim });
    prop_oneof![5 => vec(piece(), 1..=1), 10 => vec(piece(), 1..=4), 1 => Just(Vec::new())]
}

fn aim() -> impl Strategy<Value = Aim> {
    let near = || (0..4usize, prop_oneof![Just(0), -8..=8isize, -300..=3000isize]);
    prop_oneof![
        5 => (any::<bool>(), weighted(0.3), 0..70usize)
            .prop_map(|(paged, at_page_end, distance)| Aim::Fresh { paged, at_page_end, distance }),
        4 => near().prop_map(|(back, shift)| Aim::Own { back, shift }),
        1 => near().prop_map(|(back, shift)| Aim::Anyone { back, shift }),
        1 => (0..WORDS).prop_map(Aim::Word),
    ]
}

fn spoil() -> impl Strategy<Value = Spoil> {
    prop_oneof![
        Just(Spoil::RemoteKey),
        Just(Spoil::RemoteBounds),
        (0..4usize).prop_map(|segment| Spoil::LocalKey { segment }),
        (0..4usize).prop_map(|segment| Spoil::LocalBounds { segment }),
        Just(Spoil::Misaligned),
        (0..4usize).prop_map(|segment| Spoil::ReceiveKey { segment }),
        prop_oneof![Just(1), 1..5000usize].prop_map(|by| Spoil::ReceiveShort { by }),
    ]
}
