//! Experiments on small networks.

use plait_fabric::sim::{Fate, Run, Simulation};
use plait_fabric::{Framing, Rate, Time, packet};
use plait_lab::{
    Bitmap, Choice, Experiment, Headers, LinkFailure, PathChoice, Preset, Routing, SlowSpines, State,
    Summary, Traffic, Transport, mechanisms,
};

/// Twelve hosts, three leaves (12 to 14) and two spines (15 and 16).
fn small(pattern: &str, size: u64) -> Experiment {
    Experiment {
        topology: Some("leaf-spine:3x4x2".to_owned()),
        traffic: Traffic::Pattern { pattern: pattern.to_owned(), size },
        ..Experiment::default()
    }
}

fn busy() -> Experiment {
    let duration = Time::from_us(300);
    let traffic = Traffic::Poisson { workload: "solar".to_owned(), size_unit: None, load: 0.4, duration };
    Experiment { traffic, ..small("", 0) }
}

/// Runs it, and checks that every flow finishes.
#[track_caller]
fn run(experiment: &Experiment) -> Summary {
    let summary = experiment.run().unwrap();
    assert!(summary.verified && summary.finished > 0, "{summary:#?}");
    summary
}

/// Those that do not need a Dragonfly.
fn general_routings() -> impl Iterator<Item = Routing> {
    Routing::ALL.iter().copied().filter(|&routing| routing < Routing::Minimal)
}

#[test]
fn every_transport_finishes_with_every_routing_on_a_dragonfly_and_with_credits() {
    for &transport in Transport::ALL {
        for &routing in Routing::ALL {
            for (pfc, credits) in [(false, false), (true, false), (false, true)] {
                let topology = Some("dragonfly:2x3x1".to_owned());
                let base =
                    Experiment { transport, routing, topology, pfc, credits, ..small("incast:20", 200_000) };
                match transport == Transport::Ib && pfc
                    || matches!(routing, Routing::Reroute | Routing::ConWeave)
                        && (credits || transport == Transport::Ib)
                {
                    true => assert!(base.run().is_err()),
                    false => assert!(run(&base).dropped == 0 || !pfc && !credits),
                }
            }
        }
    }
}

#[test]
fn every_transport_finishes_with_every_routing_on_every_kind_of_switch() {
    for &transport in Transport::ALL.iter().filter(|&&transport| transport != Transport::Ib) {
        for routing in general_routings() {
            for preset in [None, Some(Preset::Htsim), Some(Preset::Conweave)] {
                for (pfc, trim) in [(false, false), (true, false), (false, true), (true, true)] {
                    let buffer = Some(if preset == Some(Preset::Conweave) { 300_000 } else { 60_000 });
                    let base = small("incast:9", 100_000);
                    let summary = run(&Experiment { transport, routing, preset, pfc, trim, buffer, ..base });
                    let effects = [summary.pauses, summary.trimmed, summary.dropped].map(|count| count > 0);
                    assert_eq!(effects, [pfc, trim && !pfc, !trim && !pfc], "{summary:#?}");
                }
            }
        }
    }
}

#[test]
fn every_transport_recovers_from_loss_on_three_tiers() {
    for &transport in Transport::ALL {
        for routing in general_routings().filter(|&it| (transport, it) != (Transport::Ib, Routing::ConWeave))
        {
            let (topology, loss) = (Some("fat-tree:4".to_owned()), Some(0.01));
            let summary =
                run(&Experiment { transport, routing, topology, loss, ..small("permutation", 100_000) });
            assert!(summary.dropped_by_links > 0 && summary.retransmits > 0, "{summary:#?}");
        }
    }
}

#[test]
fn every_option_changes_the_results() {
    let base = Experiment {
        mtu: Some(1024),
        loss: Some(0.01),
        degrade_spines: Some(SlowSpines { count: 1, rate: Rate::from_gbps(10) }),
        ..small("permutation", 1_000_000)
    };
    let with = |transport, change: &dyn Fn(&mut Experiment)| {
        let mut experiment = Experiment { transport, ..base.clone() };
        let before = run(&experiment).fct_us;
        change(&mut experiment);
        assert_ne!(run(&experiment).fct_us, before, "{experiment:#?}");
    };
    for routing in general_routings().skip(1) {
        with(Transport::Irn, &|experiment| experiment.routing = routing);
    }
    with(Transport::Plait, &|experiment| experiment.span = Some(32));
    with(Transport::Plait, &|experiment| experiment.bitmap = Some(Bitmap::Bdp));
    with(Transport::Plait, &|experiment| experiment.without = mechanisms().next().map(str::to_owned));
    with(Transport::Irn, &|experiment| experiment.bitmap = Some(Bitmap::Packets(32)));
    with(Transport::MpRdma, &|experiment| experiment.bitmap = Some(Bitmap::Packets(32)));
    with(Transport::MpRdma, &|experiment| experiment.bitmap = Some(Bitmap::Bdp));
    with(Transport::Nscc, &|experiment| experiment.bitmap = Some(Bitmap::Packets(32)));
    with(Transport::Nscc, &|experiment| experiment.bitmap = Some(Bitmap::Bdp));
    with(Transport::Nscc, &|experiment| experiment.path_choice = Some(PathChoice::Reps));
    with(Transport::Irn, &|experiment| experiment.ooo_congestion = Some(false));
    with(Transport::Dcqcn, &|experiment| experiment.ooo_congestion = Some(false));
}

#[test]
fn plait_finishes_without_any_one_mechanism() {
    for mechanism in mechanisms() {
        run(&Experiment { without: Some(mechanism.to_owned()), loss: Some(0.01), ..busy() });
    }
    let unknown = Experiment { without: Some("magic".to_owned()), ..busy() };
    assert_eq!(unknown.run().unwrap_err().name, "without");
}

#[test]
fn summary_survives_json_and_its_settings_repeat_the_run() {
    let fail_link = vec![LinkFailure { nodes: [12, 15], at: Time(100_000_001) }];
    let (bitmap, path_choice) = (Some(Bitmap::Bdp), Some(PathChoice::Reps));
    for &transport in Transport::ALL {
        let until = Some(Time::from_us(400));
        let experiment =
            Experiment { transport, bitmap, path_choice, until, fail_link: fail_link.clone(), ..busy() };
        let summary = experiment.run().unwrap();
        let read: Summary = serde_json::from_str(&serde_json::to_string(&summary).unwrap()).unwrap();
        assert_eq!(read, summary);
        assert_eq!(Summary { assumptions: read.assumptions, ..read.settings.run().unwrap() }, summary);
    }
}

#[test]
fn watching_a_run_does_not_change_it() {
    let (mut trial, mut looks) = (busy().prepare().unwrap(), Vec::new());
    let summary = trial.run(|trial| looks.push((trial.now(), trial.share_done())));
    assert!(looks.len() > 300 && looks.is_sorted() && looks.last().unwrap().1 == 1.0, "{looks:?}");

    let options = packet::Options::default();
    let mut unwatched = Simulation::<packet::Plait>::new(trial.setup(), trial.workload(), options).unwrap();
    unwatched.run_until(Time::NEVER);
    assert!(summary.verified && unwatched.flows() == trial.simulation().flows());
}

#[test]
fn idle_time_is_skipped() {
    let duration = Time::from_us(1_000_000_000);
    let traffic = Traffic::Poisson { workload: "solar".to_owned(), size_unit: None, load: 1e-8, duration };
    let mut looks = 0;
    let summary = Experiment { traffic, ..busy() }.prepare().unwrap().run(|_| looks += 1);
    assert!(
        summary.verified && summary.elapsed_us > 5e8 && looks < 100 * summary.flows,
        "{looks}: {summary:#?}"
    );
}

#[test]
fn warm_up_leaves_early_flows_out_of_the_figures_but_not_the_counts() {
    let mut trial = Experiment { warmup: Time::from_us(200), ..busy() }.prepare().unwrap();
    let (warm, all) = (trial.run(|_| ()), run(&busy()));
    let late = trial.flows().filter(|(_, result)| result.start >= trial.first_start() + Time::from_us(200));
    let slowdowns = Vec::from_iter(late.map(|(_, result)| result.slowdown()));
    assert!(warm.measured == slowdowns.len() && warm.measured < all.measured / 2);
    assert!(
        (warm.slowdown.unwrap().mean - slowdowns.iter().sum::<f64>() / warm.measured as f64).abs() < 1e-9
    );
    assert_eq!((warm.finished, warm.data_packets), (all.finished, all.data_packets));
    assert_eq!(run(&Experiment { warmup: Time::from_us(300), ..busy() }).slowdown, None);
}

#[test]
fn goodput_is_size_over_completion_time() {
    let [large, small] = [2_000_000, 1_000_000].map(|size| run(&small("incast:1", size)));
    let gbps = 16e3 / large.fct_us.unwrap().max;
    for figure in
        [large.goodput_gbps, large.flow_goodput_gbps.unwrap(), large.large_flow_goodput_gbps.unwrap()]
    {
        assert!((figure - gbps).abs() < 1e-9, "{figure} is not {gbps}");
    }
    assert_eq!(small.large_flow_goodput_gbps, None);
}

#[test]
fn go_back_n_resends_more_than_was_lost() {
    let lossy = Experiment { transport: Transport::Dcqcn, loss: Some(0.01), ..small("incast:1", 2_000_000) };
    let summary = run(&lossy);
    assert!(summary.needless_retransmits > summary.dropped && summary.throughput_gbps > summary.goodput_gbps);
    assert_eq!(summary.retransmits, summary.needless_retransmits + summary.dropped);
}

#[test]
fn dma_adds_two_reads_and_two_writes_to_a_flow_of_one_packet() {
    for &transport in Transport::ALL {
        let [without, with] = [Time::ZERO, Time::from_us(1)].map(|dma_latency| {
            run(&Experiment { transport, dma_latency, ..small("incast:1", 100) }).fct_us.unwrap().max
        });
        assert!((with - without - 2.6).abs() < 1e-9, "{transport}: {without} and {with}");
    }
}

#[test]
fn htsim_queues_follow_the_frames_and_not_the_damage() {
    let htsim = Experiment { preset: Some(Preset::Htsim), ..Experiment::default() };
    let buffer = |experiment: Experiment| experiment.prepare().unwrap().settings().buffer.unwrap();
    let degrade_spines = Some(SlowSpines { count: 8, rate: Rate::from_gbps(1) });
    assert_eq!(buffer(Experiment { degrade_spines, ..htsim.clone() }), 29 * 4160);
    assert_eq!(buffer(Experiment { mtu: Some(936), ..htsim }), 105 * 1000);
}

#[test]
fn flags_override_the_conweave_preset_and_leave_the_rest() {
    let (preset, headers) = (Some(Preset::Conweave), Some(Headers::Plait));
    let trial =
        Experiment { preset, headers, buffer: Some(1 << 20), ..Experiment::default() }.prepare().unwrap();
    assert_eq!(trial.settings().topology.as_deref(), Some("leaf-spine:8x16x8"));
    assert_eq!(trial.setup().framing, Framing { mtu: 1000, ..Framing::PLAIT });
    assert_eq!(trial.setup().switches.shared_buffer, Some(1 << 20));
    assert_eq!(trial.setup().topology.queues.mark_from, 100_000);
}

#[test]
fn dead_link_leaves_single_path_flows_stuck_and_plait_goes_round_it() {
    let fail_link = vec![LinkFailure { nodes: [15, 12], at: Time::from_us(20) }];
    let experiment = Experiment { fail_link, ..small("permutation", 1_000_000) };
    assert!(run(&experiment).dropped_by_links > 0);

    let mut trial = Experiment { transport: Transport::Irn, ..experiment }.prepare().unwrap();
    let summary = trial.run(|_| ());
    assert!(!summary.verified && summary.unfinished > 0 && summary.finished > 0, "{summary:#?}");
    assert_eq!(summary.unfinished_flows.len(), summary.flows - summary.finished);
    for flow in summary.unfinished_flows {
        assert!(flow.state == State::Stuck && flow.source.min(flow.destination) < 4, "{flow:?}");
        assert_eq!(trial.simulation().flows()[flow.flow].fate, Fate::Stuck);
    }
}

#[test]
fn list_of_unfinished_flows_is_bounded_and_starts_with_the_gravest() {
    let (topology, until) = (Some("leaf-spine:5x6x2".to_owned()), Some(Time::from_us(20)));
    let summary = Experiment { topology, until, ..small("ring-allreduce", 1 << 30) }.run().unwrap();
    assert_eq!((summary.unfinished, summary.unfinished_flows.len()), (30 * 58, Summary::LISTED));
    let states = Vec::from_iter(summary.unfinished_flows.iter().map(|flow| (flow.state, flow.start_us)));
    assert_eq!(states[29..31], [(State::Running, Some(0.0)), (State::Waiting, None)]);
    assert_eq!(summary.elapsed_us, 20.0);
}

#[test]
fn slow_port_holds_a_frame_however_small_its_share_of_the_buffer() {
    let degrade_spines = Some(SlowSpines { count: 2, rate: Rate::from_gbps(25) });
    run(&Experiment { degrade_spines, mtu: Some(9000), buffer: Some(20_000), ..small("incast:1", 9000) });
}

#[test]
fn run_says_when_it_has_no_flow_or_can_mark_nothing() {
    let notes = |experiment: Experiment| experiment.prepare().unwrap().assumptions().concat();
    let traffic =
        Traffic::Poisson { workload: "solar".to_owned(), size_unit: None, load: 0.1, duration: Time(1) };
    assert!(notes(Experiment { traffic, ..busy() }).contains("has no flow"));
    assert!(notes(Experiment { buffer: Some(25_000), ..busy() }).contains("Nothing is marked"));
    assert_eq!(notes(Experiment { buffer: Some(50_000), ..busy() }), "");
}
