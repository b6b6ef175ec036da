//! The flow files of HPCC, PowerTCP and ConWeave: a count, then a flow on each line.

use plait_fabric::Time;
use plait_fabric::sim::{Flow, Workload};

use super::{Hosts, size, start};
use crate::Loaded;
use crate::error::{Flaw, refuse};
use crate::fields::{count, expected, is_number, real, whole};
use crate::text::Text;

const SECOND: Time = Time::from_us(1_000_000);
const LAYOUT: &str = "source, destination, priority, an optional port, size and start";

pub(super) fn parse(text: &mut Text, hosts: &Hosts) -> Result<Loaded<Workload>, Flaw> {
    if text.words().nth(1).is_some_and(is_number) {
        return Err(expected("the number of flows, alone on the first line", text.line()).into());
    }
    let declared =
        count(text.words().next().unwrap_or_default(), "the number of flows", Workload::MAX_FLOWS)?;
    let (mut flows, mut first) = (Vec::new(), None);
    let (mut has_priorities, mut has_empty_flows) = (false, false);
    while flows.len() < declared {
        if !text.advance()? {
            refuse!("the file ends after {} of the {declared} flows that it declares", flows.len());
        }
        let (mut flow, fields, priority) = record(text, hosts)
            .map_err(|reason| format!("flow {} of the {declared} declared: {reason}", flows.len() + 1))?;
        let (first_fields, first_priority) = *first.get_or_insert((fields, priority));
        if fields != first_fields {
            refuse!("this flow has {fields} fields, and the first has {first_fields}");
        }
        has_priorities |= priority != first_priority;
        has_empty_flows |= flow.size == 0;
        flow.size = flow.size.max(1);
        flows.push(flow);
        text.count_record();
    }
    flows.shrink_to_fit();

    text.pass_line();
    let is_flow = |line: &str| line.split_whitespace().take_while(|word| is_number(word)).nth(4).is_some();
    let mut assumptions = Vec::from_iter(text.surplus(declared, "flows", is_flow)?);
    if has_priorities {
        assumptions.push("The flows' priorities are ignored: all data shares one class.".to_owned());
    }
    if has_empty_flows {
        assumptions.push("Flows of 0 bytes carry 1 byte, as in ConWeave.".to_owned());
    }
    Ok(Loaded { value: Workload { flows, triggers: Vec::new() }, assumptions })
}

/// The flow on this line, its number of fields and its priority.
fn record(text: &Text, hosts: &Hosts) -> Result<(Flow, usize, u64), String> {
    let mut words = [""; 7];
    let fields = words.iter_mut().zip(text.words()).map(|(slot, word)| *slot = word).count();
    let (source, destination, priority, port, bytes, seconds) = match words[..fields] {
        [source, destination, priority, bytes, seconds] => {
            (source, destination, priority, "0", bytes, seconds)
        }
        [source, destination, priority, port, bytes, seconds] => {
            (source, destination, priority, port, bytes, seconds)
        }
        _ => return Err(expected(LAYOUT, text.line())),
    };
    let [source, destination] = hosts.pair(source, destination)?;
    let priority = whole(priority, "a priority", u16::MAX.into())?;
    whole(port, "a port", u32::MAX.into())?;
    let flow =
        Flow::new(source, destination, size(bytes)?, start(real(seconds, "a start in seconds")?, SECOND)?);
    Ok((flow, fields, priority))
}
