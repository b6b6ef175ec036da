//! Completion times in the format that ConWeave's analysis scripts read.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use plait_fabric::Time;
use plait_fabric::sim::{Fate, Flow, FlowResult};

/// ConWeave numbers the flows to each host from this port on.
const FIRST_PORT: u16 = 100;

/// Writes a line for each finished flow, in the order they finished. `results[n]` is that of `flows[n]`.
///
/// The fields are source, destination, source port, destination port, bytes, start, completion time and the
/// completion time in an idle network. Times are whole nanoseconds.
pub fn write_fct(out: impl Write, flows: &[Flow], results: &[FlowResult]) -> io::Result<()> {
    let started = flows.iter().zip(results).filter(|(_, result)| result.fate != Fate::Waiting);
    let mut lines = Vec::from_iter(started.map(|(flow, result)| (flow, result, FIRST_PORT)));
    lines.sort_by_key(|(_, result, _)| result.start);
    let mut ports = HashMap::new();
    for (flow, _, port) in &mut lines {
        let next = ports.entry(flow.destination).or_insert(FIRST_PORT);
        *port = std::mem::replace(next, next.wrapping_add(1));
    }
    lines.retain(|(_, result, _)| result.fate == Fate::Finished);
    lines.sort_by_key(|(_, result, _)| result.start + result.duration);

    let mut out = BufWriter::new(out);
    for (Flow { source, destination, size, .. }, result, port) in lines {
        let [start, duration, alone] =
            [result.start, result.duration, result.alone].map(|Time(ps)| ps / 1000);
        writeln!(out, "{source} {destination} {} {port} {size} {start} {duration} {alone}", result.port)?;
    }
    out.flush()
}
