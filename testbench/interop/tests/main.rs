//! The engine against Linux Soft-RoCE. Each test boots a guest, so none runs unless asked: `make interop`
//! runs them all, and `make interop-short` those outside `long`. docs/interop.md is the manual.

mod errors;
mod harness;
mod pingpong;
mod plan;
mod rnr;
mod verbs;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use harness::{Bench, Linux, Pair, Terms};
use pingpong::Role;

const VLAN: Option<u16> = Some(100);

macro_rules! guest_tests {
    ($($name:ident: $test:expr;)*) => {$(
        #[test]
        #[ignore = "boots a guest; run `make interop`"]
        fn $name() {
            $test
        }
    )*};
}

/// Runs a test with a new guest, and then checks its frames.
fn on_bench(test: impl FnOnce(&mut Bench, &mut Pcg64Mcg)) {
    let Some(mut bench) = Bench::boot(None) else { return };
    test(&mut bench, &mut Pcg64Mcg::seed_from_u64(harness::seed()));
    bench.finish();
}

guest_tests! {
    every_verb_at_mtu_1024_on_a_vlan: verbs::clean(1024, VLAN);
    every_verb_at_mtu_4096_under_loss: verbs::lossy(4096, None);
    refused_requests_fail_both_qps_and_touch_no_memory: on_bench(|bench, rng| {
        bench.both_ways(|pair| errors::access_errors(pair, rng));
        errors::misaligned_atomic(&mut Pair::new(&mut bench.engine, &mut bench.linux), rng);
    });
    send_that_does_not_fit_stops_what_follows_it: on_bench(|bench, rng| {
        bench.both_ways(|pair| errors::oversized_send(pair, rng));
    });
    requester_waits_for_a_receive_until_its_limit: on_bench(|bench, rng| {
        let port = bench.engine.port.clone();
        bench.both_ways(|pair| rnr::gives_up(pair, &port, rng));
        bench.both_ways(|pair| rnr::recovers(pair, &port, rng));
    });
    stock_pingpong_runs_as_server_and_as_client: on_bench(|bench, rng| {
        pingpong::play(bench, Role::Client, 18515, rng);
        pingpong::play(bench, Role::Server, 18516, rng);
    });
}

mod long {
    use super::*;

    guest_tests! {
        every_verb_at_mtu_256: verbs::clean(256, None);
        every_verb_at_mtu_512: verbs::clean(512, None);
        every_verb_at_mtu_1024: verbs::clean(1024, None);
        every_verb_at_mtu_2048: verbs::clean(2048, None);
        every_verb_at_mtu_4096: verbs::clean(4096, None);
        every_verb_at_mtu_256_under_loss: verbs::lossy(256, None);
        every_verb_at_mtu_512_under_loss: verbs::lossy(512, None);
        every_verb_at_mtu_1024_under_loss: verbs::lossy(1024, None);
        every_verb_at_mtu_2048_under_loss: verbs::lossy(2048, None);
        every_verb_at_mtu_4096_on_a_vlan_under_loss: verbs::lossy(4096, VLAN);
        linux_meets_the_same_expectations_against_itself: control();
    }

    /// What the tests expect is Soft-RoCE's behaviour, and not merely the engine's.
    fn control() {
        let Some(mut bench) = Bench::boot(None) else { return };
        let (mut other, rng) = (Linux::new(&bench.guest, 1), &mut Pcg64Mcg::seed_from_u64(harness::seed()));
        let (pair, terms) = (&mut Pair::new(&mut bench.linux, &mut other), Terms::clean(1024));
        verbs::each_verb(pair, &terms, rng);
        verbs::mixture(pair, &terms, rng);
        errors::access_errors(pair, rng);
        errors::oversized_send(pair, rng);
    }
}
