//! A scenario on the packet engine.

use plait_fabric::packet::{Flow, Latencies, Report, Simulation};
use plait_fabric::{Sample, Time, Topology};
use plait_wire::host::Counter;

use crate::{Failure, Fault, Message, Outcome, Progress, Scenario, Trace, WireStats, trace};

/// Simulated time between two reports of progress.
const STRIDE: Time = Time::from_us(1000);
/// Strides without a new packet after which a run is stuck. No QP takes this long to fail.
const PATIENCE: u32 = 1000;

pub(super) fn run(
    scenario: &Scenario,
    mut trace: Option<&mut Trace>,
    progress: &mut dyn FnMut(Progress),
) -> Result<Outcome, Failure> {
    let mut simulation = build(scenario)?;
    let (mut now, mut sent, mut idle) = (STRIDE, 0, 0);
    while advance(&mut simulation, now, trace.as_deref_mut()) && idle < PATIENCE {
        let report = simulation.report();
        progress(done(scenario, &report, now));
        let before = std::mem::replace(&mut sent, report.counter(Counter::TxData));
        idle = if before == sent { idle + 1 } else { 0 };
        now += STRIDE;
    }
    let outcome = outcome(scenario, simulation.report(), now);
    if let Some(trace) = trace {
        let report = simulation.report();
        trace.history.close(outcome.elapsed, sample(&simulation, &report));
        trace.reordering = simulation.run().reordering().to_vec();
        let whole = report.flows.iter().filter(|flow| flow.error.is_none());
        trace.finished = whole.filter_map(|flow| flow.finished).collect();
    }
    Ok(outcome)
}

/// Runs up to `until`, and stops for samples while a flow is at work. Returns whether there is more to do.
fn advance(simulation: &mut Simulation, until: Time, trace: Option<&mut Trace>) -> bool {
    if let Some(Trace { history, .. }) = trace {
        let mut report = simulation.report();
        while history.due() <= until && report.flows.iter().any(|flow| flow.finished.is_none()) {
            simulation.run_until(history.due());
            report = simulation.report();
            history.observe(history.due(), || sample(simulation, &report));
        }
    }
    simulation.run_until(until)
}

fn sample(simulation: &Simulation, report: &Report) -> Sample {
    let (run, totals) = (simulation.run(), simulation.run().totals());
    Sample {
        arrived_bytes: totals.arrived_bytes,
        placed_bytes: totals.placed_bytes,
        completed: report.flows.iter().map(|flow| flow.completed).sum(),
        carried: trace::carried(report.trunks.len(), |link| run.carried(link)),
    }
}

fn build(Scenario { setup, options, traffic }: &Scenario) -> Result<Simulation, Failure> {
    let [Message { length: size, immediate, .. }] = traffic.messages[..] else {
        return Err(Failure::invalid("engine", "the packet engine sends messages of one size only"));
    };
    let mut simulation =
        Simulation::new(&Topology::parallel_paths(&setup.paths), Latencies::ENGINE, setup.seed);
    let (mut rng, count) = (setup.connection_rng(), traffic.count);
    for _ in 0..traffic.qps {
        let ends = options.draw(&setup.paths, &mut rng)?.into_iter().take(traffic.directions());
        for (source, (settings, first_psn)) in ends.enumerate() {
            simulation.add_flow(Flow {
                source,
                destination: 1 - source,
                settings,
                first_psn,
                size,
                count,
                immediate,
            });
        }
    }
    Ok(simulation)
}

fn done(scenario: &Scenario, report: &Report, now: Time) -> Progress {
    let messages = report.flows.iter().map(|flow| flow.completed).sum();
    Progress {
        cycles: now.cycles(),
        bytes: messages * u64::from(scenario.traffic.messages[0].length),
        messages,
    }
}

fn outcome(scenario: &Scenario, report: Report, now: Time) -> Outcome {
    let elapsed = report.flows.iter().map(|flow| flow.finished.unwrap_or(now)).max().unwrap_or(now);
    let done = done(scenario, &report, elapsed);
    Outcome {
        failure: failure(scenario, &report, done),
        done,
        elapsed,
        directions: scenario.traffic.directions(),
        spurious_retransmits: Some(report.spurious_retransmits),
        counters: Some(Counter::ALL.iter().map(|&counter| report.counter(counter)).collect()),
        wire: WireStats {
            data_packets: report.counter(Counter::TxData),
            retransmits: report.counter(Counter::TxResends),
            dropped: report.dropped,
            copies: report.counter(Counter::RxDuplicates).saturating_sub(report.spurious_retransmits),
            paths: report.trunks,
        },
    }
}

fn failure(scenario: &Scenario, report: &Report, done: Progress) -> Option<Failure> {
    let (cycle, messages) = (done.cycles, scenario.traffic.total_messages());
    if let Some(first) = report.flows.iter().find_map(|flow| flow.error) {
        return Some(Failure::Unfinished { unfinished: messages - done.messages, messages, first });
    }
    if let Some(flow) = report.flows.iter().position(|flow| flow.finished.is_none()) {
        return Some(Failure::Stuck { cycle, reason: format!("flow {flow} neither finished nor failed") });
    }
    let flow = report.flows.iter().position(|flow| !flow.verified)?;
    let fault =
        Fault::Completion(format!("flow {flow} placed a packet twice, or completed early or out of order"));
    Some(Failure::Check { cycle, nic: flow % scenario.traffic.directions(), fault })
}
