//! DCQCN, IRN and ConWeave against the results of ConWeave's own ns-3 simulator, on the same flows.
//!
//! The flow file is not part of the repository. It is looked for in `../shared/data/bench`.

use std::io::{self, Write};
use std::path::Path;

use plait_baselines::dcqcn::{self, Dcqcn};
use plait_baselines::irn::{self, Irn};
use plait_baselines::routing::{ConWeave, Conga, Drill, LetFlow, Spray};
use plait_fabric::sim::{FlowResult, Preset, Run, Setup, Simulation, Transport, Workload};
use plait_fabric::{Link, Routing, Time, Topology};

const FLOWS: &str = "../../../shared/data/bench/alistorage_128_load50_flow.txt.gz";
const WARMUP: Time = Time::from_us(5000);

/// Makes a load balancer; `None` is ECMP.
type Balancer = Option<fn(&Setup) -> Box<dyn Routing>>;
const CONWEAVE: Balancer = Some(|setup| Box::new(ConWeave::new(setup)));

struct Bench {
    setup: Setup,
    workload: Workload,
}

impl Bench {
    fn load() -> Option<Self> {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(FLOWS);
        if !path.exists() {
            #[allow(clippy::explicit_write, reason = "`eprintln!` is hidden when the test passes")]
            writeln!(io::stderr(), "SKIPPED: there is no {}", path.display()).unwrap();
            return None;
        }
        let topology = Topology::leaf_spine(8, 16, &[Link::EDGE; 8]);
        let workload = plait_workloads::read_flows(path, &topology, None).unwrap().value;
        Some(Self { setup: Setup::new(topology).with_preset(Preset::Conweave).unwrap(), workload })
    }

    fn dcqcn_with_pfc(&self, balancer: Balancer, reordering_is_congestion: bool) -> [f64; 2] {
        let mut setup = self.setup.clone();
        setup.switches.pfc = true;
        self.slowdown::<Dcqcn>(&setup, dcqcn::Options { reordering_is_congestion }, balancer)
    }

    fn irn(&self, balancer: Balancer, reordering_is_congestion: bool) -> [f64; 2] {
        let options = irn::Options { reordering_is_congestion, ..Default::default() };
        self.slowdown::<Irn>(&self.setup, options, balancer)
    }

    /// The mean and the 99th percentile.
    fn slowdown<T: Transport>(&self, setup: &Setup, options: T::Shared, balancer: Balancer) -> [f64; 2] {
        let mut run = Simulation::<T>::new(setup, &self.workload, options).unwrap();
        if let Some(new) = balancer {
            run = run.with_routing(new(setup));
        }
        run.run_until(Time::NEVER);
        assert_eq!(run.totals().finished, self.workload.flows.len() as u64);
        let warm = self.workload.first_start() + WARMUP;
        let counted = run.flows().iter().filter(|flow| flow.start > warm);
        let mut slowdowns = Vec::from_iter(counted.map(FlowResult::slowdown));
        slowdowns.sort_by(f64::total_cmp);
        [slowdowns.iter().sum::<f64>() / slowdowns.len() as f64, slowdowns[slowdowns.len() * 99 / 100]]
    }
}

/// Holds the mean to 10% of ns-3's, and the 99th percentile to 20%.
fn compare(name: &str, [mean, tail]: [f64; 2], measure: fn(&Bench) -> [f64; 2]) {
    let Some([our_mean, our_tail]) = Bench::load().as_ref().map(measure) else { return };
    println!("{name}: mean {our_mean:.2} for {mean}, p99 {our_tail:.2} for {tail}");
    assert!((our_mean / mean - 1.0).abs() <= 0.1 && (our_tail / tail - 1.0).abs() <= 0.2);
}

#[test]
fn dcqcn_with_pfc_matches_ns3() {
    compare("DCQCN", [1.81, 9.13], |bench| bench.dcqcn_with_pfc(None, true));
}

#[test]
#[ignore = "takes 5 s, and the other two rows cover the same schemes"]
fn dcqcn_with_pfc_and_conweave_matches_ns3() {
    compare("DCQCN with ConWeave", [1.44, 5.05], |bench| bench.dcqcn_with_pfc(CONWEAVE, true));
}

#[test]
#[ignore = "takes 5 s, and the other two rows cover the same schemes"]
fn irn_matches_ns3() {
    compare("IRN", [1.53, 6.39], |bench| bench.irn(None, true));
}

#[test]
fn irn_with_conweave_matches_ns3() {
    compare("IRN with ConWeave", [1.33, 3.47], |bench| bench.irn(CONWEAVE, true));
}

/// The order is the one that ConWeave's authors report.
#[test]
#[ignore = "simulates the whole file 14 times"]
fn conweave_has_a_shorter_tail_than_the_other_balancers() {
    let Some(bench) = Bench::load() else { return };
    let others: [(&str, Balancer, &[bool]); 4] = [
        ("LetFlow", Some(|setup| Box::new(LetFlow::new(setup))), &[true]),
        ("CONGA", Some(|setup| Box::new(Conga::new(setup))), &[true]),
        ("DRILL", Some(|_| Box::new(Drill::default())), &[true, false]),
        ("spraying", Some(|_| Box::new(Spray)), &[true, false]),
    ];
    let measures = [Bench::dcqcn_with_pfc, Bench::irn];
    for (transport, measure) in ["DCQCN", "IRN"].into_iter().zip(measures) {
        let [_, shortest] = measure(&bench, CONWEAVE, true);
        for (name, balancer, settings) in others {
            for &slows in settings {
                let [mean, tail] = measure(&bench, balancer, slows);
                println!(
                    "{transport} with {name}, reordering slows it: {slows}; mean {mean:.2}, p99 {tail:.2}"
                );
                assert!(!slows || tail > shortest);
            }
        }
    }
}
