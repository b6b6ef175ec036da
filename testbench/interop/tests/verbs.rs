//! Every verb at every size, in both directions.

use plait_driver::{Action, Counter};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::harness::{Bench, Pair, Terms, seed};
use crate::plan::{Plan, Step, psn_before_wrap};

const TRANSFERS: [Action; 5] =
    [Action::Write, Action::WriteImmediate, Action::Send, Action::SendImmediate, Action::Read];
const ATOMICS: [Action; 2] = [Action::FetchAdd, Action::CompareSwap];
/// 1 MiB, which is a whole number of packets at every MTU.
const LARGE: usize = 1 << 20;
const LOSS: f64 = 0.02;
/// RC's opcodes are all those below this, but for SEND with invalidate.
const RC_OPCODES: u8 = 0x15;

/// Each has counted after a run with loss, and none after a clean one.
const SIGNS_OF_LOSS: [Counter; 5] =
    [Counter::TxResends, Counter::GoBacks, Counter::RxDuplicates, Counter::RxReplays, Counter::RxOutOfOrder];

/// Runs the steps on a new connection, across the PSN wrap.
fn run(pair: &mut Pair, terms: &Terms, case: &str, steps: &[Step], rng: &mut Pcg64Mcg) {
    pair.connect(&Terms { first_psn: psn_before_wrap(steps, terms.mtu), ..*terms }, case);
    Plan::new(pair, steps, rng).carry_out(pair);
}

fn small_sizes(terms: &Terms) -> [usize; 7] {
    let mtu = terms.mtu.bytes() as usize;
    [0, 1, 3, mtu - 1, mtu, mtu + 1, 2 * mtu]
}

/// Small messages go many at a time, so that most batches meet a loss.
pub fn each_verb(pair: &mut Pair, terms: &Terms, rng: &mut Pcg64Mcg) {
    for action in TRANSFERS {
        for (len, count) in small_sizes(terms).map(|len| (len, 32)).into_iter().chain([(LARGE, 1)]) {
            run(pair, terms, &format!("{action:?} of {len} bytes"), &vec![(0, action, len); count], rng);
        }
    }
    for action in ATOMICS {
        run(pair, terms, &format!("{action:?}"), &[(0, action, 8); 200], rng);
    }
}

/// Both sides ask at once, for verbs and sizes drawn at random.
pub fn mixture(pair: &mut Pair, terms: &Terms, rng: &mut Pcg64Mcg) {
    let (actions, sizes) = ([TRANSFERS.as_slice(), &ATOMICS].concat(), small_sizes(terms));
    let step = |index: usize| match *actions.choose(rng).unwrap() {
        action if ATOMICS.contains(&action) => (index % 2, action, 8),
        action if rng.random_ratio(1, 8) => (index % 2, action, rng.random_range(0..20 * sizes[4])),
        action => (index % 2, action, *sizes.choose(rng).unwrap()),
    };
    let steps: Vec<_> = (0..300).map(step).collect();
    run(pair, terms, "a mixture, both ways at once", &steps, rng);
}

fn rng_for(mtu: u32) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(seed() << 16 | u64::from(mtu))
}

/// Neither side may retry, but in the mixture: there, atomics among data at line rate are more than the
/// engine can take.
pub fn clean(mtu: u32, vlan: Option<u16>) {
    let Some(mut bench) = Bench::boot(vlan) else { return };
    let rng = &mut rng_for(mtu);
    bench.both_ways(|pair| each_verb(pair, &Terms::clean(mtu), rng));
    for counter in SIGNS_OF_LOSS {
        assert_eq!(bench.count(counter), 0, "{counter:?}");
    }
    bench.both_ways(|pair| mixture(pair, &Terms::lossy(mtu), rng));
    assert_eq!(bench.finish(), (0..RC_OPCODES).collect());
}

pub fn lossy(mtu: u32, vlan: Option<u16>) {
    let Some(mut bench) = Bench::boot(vlan) else { return };
    bench.engine.port.set_loss(LOSS).unwrap();
    let (terms, rng) = (Terms::lossy(mtu), &mut rng_for(mtu));
    bench.both_ways(|pair| each_verb(pair, &terms, rng));
    bench.both_ways(|pair| mixture(pair, &terms, rng));
    let stats = bench.engine.port.stats();
    for (lost, all) in
        [(stats.lost_outward, stats.sent), (stats.lost_inward, stats.lost_inward + stats.received)]
    {
        assert!((lost as f64 / all as f64 - LOSS).abs() < LOSS / 2.0, "{stats:?}");
    }
    for counter in SIGNS_OF_LOSS {
        assert_ne!(bench.count(counter), 0, "{counter:?}");
    }
    assert_eq!(bench.finish(), (0..RC_OPCODES).collect());
}
