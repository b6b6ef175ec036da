//! A few episodes of `plait soak`.

use std::ops::ControlFlow;

use plait_testbench::{Engine, Episode, Evidence, Tally, Theme};

use crate::harness::{engine, folder};

fn play(theme: Theme, seeds: &[u64]) -> Tally {
    let mut total = Tally::default();
    for &seed in seeds {
        let episode = Episode::generate(theme, seed, engine(Engine::Cosim));
        let (tally, failure) = episode.run(&mut |_| ControlFlow::Continue(()));
        assert!(failure.is_none(), "{}", Evidence::gather(&episode.save(&folder()).unwrap(), None).unwrap());
        total += tally;
    }
    total
}

#[test]
fn mixed_traffic_survives_wraps_teardowns_and_resets() {
    let it = play(Theme::Mixed, &[2, 3, 4]);
    let wraps = [it.psn_wraps, it.send_index_wraps, it.receive_index_wraps, it.clock_wraps];
    assert!(!wraps.contains(&0) && it.stopped_under_traffic > 0 && it.resets_in_mid_frame > 0, "{it:?}");
}

#[test]
fn hostile_peer_and_process_stay_in_their_memory_and_harm_no_other_qp() {
    let it = play(Theme::Siege, &[1, 2]);
    assert!(it.hostile_frames >= 20_000 && it.garbage_entries > 1000 && it.garbage_writes > 1000, "{it:?}");
    for depth in
        ["RxMalformed", "RxStale", "RxRefused", "RxReplays", "RxUnasked", "StaleFeedback", "TxFaults"]
    {
        assert!(it.counters[depth] > 20, "{depth} in {it:?}");
    }
    assert_eq!(it.counters["RxBadIcrc"], 0);
}

#[test]
fn siege_fails_if_a_bystander_stands_still() {
    let mut episode = Episode::generate(Theme::Siege, 1, Engine::Model);
    episode.setup.paths.iter_mut().for_each(|path| path.faults.loss = 1.0);
    let (_, failure) = episode.run(&mut |_| ControlFlow::Continue(()));
    assert!(failure.unwrap().to_string().contains("a bystander, has completed nothing"));
}
