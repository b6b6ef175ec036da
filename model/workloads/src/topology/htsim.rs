//! htsim's `.topo` files: a header, then the ports and speeds of each tier.

use plait_fabric::{Link, Rate, Time, Topology};

use super::clos::Clos;
use crate::Loaded;
use crate::error::{Flaw, refuse};
use crate::fields::{expected, is_number, quoted, whole};
use crate::text::Text;

/// Each key, with its largest value.
type Keys = [(&'static str, u64)];

const NODES: u64 = Topology::MAX_NODES as u64;
const PORTS: u64 = Topology::MAX_LINKS as u64;
const LATENCY_NS: u64 = 100_000_000;
const HEADER_KEYS: &Keys = &[("Nodes", NODES), ("Tiers", 3), ("Podsize", NODES)];
const TIER_KEYS: &Keys = &[
    ("Tier", 2),
    ("Downlink_speed_Gbps", 10_000),
    ("Downlink_Latency_ns", LATENCY_NS),
    ("Switch_Latency_ns", LATENCY_NS),
    ("Radix_Down", PORTS),
    ("Radix_Up", PORTS),
    ("Oversubscribed", PORTS),
    ("Bundle", PORTS),
    ("Queue_Up", u64::MAX),
    ("Queue_Down", u64::MAX),
];

/// The header, or the settings of one tier.
struct Block {
    name: String,
    line: u64,
    /// Key, value and line.
    settings: Vec<(&'static str, u64, u64)>,
}

impl Block {
    fn get(&self, key: &str) -> Option<u64> {
        self.settings.iter().find(|setting| setting.0 == key).map(|setting| setting.1)
    }

    /// A flaw at the line of `key`, or else at the block's first.
    fn flaw(&self, key: &str, reason: &str) -> Flaw {
        let line = self.settings.iter().find(|setting| setting.0 == key).map_or(self.line, |found| found.2);
        Flaw::at(line, format!("{key} in {} {reason}", self.name))
    }

    fn required(&self, key: &str) -> Result<u64, Flaw> {
        self.get(key).ok_or_else(|| self.flaw(key, "is missing"))
    }

    /// A number of things, which cannot be zero.
    fn count(&self, key: &str) -> Result<usize, Flaw> {
        match self.get(key) {
            Some(0) => Err(self.flaw(key, "cannot be 0")),
            None if ["Bundle", "Oversubscribed"].contains(&key) => Ok(1),
            _ => Ok(self.required(key)? as usize),
        }
    }

    /// How many `what`, each of `part`, make up the value of `key`.
    fn divided(&self, key: &str, part: usize, what: &str) -> Result<usize, Flaw> {
        match self.count(key)? {
            value if value % part == 0 => Ok(value / part),
            _ => Err(self.flaw(key, &format!("must be a multiple of {part}, {what}"))),
        }
    }

    fn must_be(&self, key: &str, value: usize, why: &str) -> Result<(), Flaw> {
        if self.count(key)? == value {
            Ok(())
        } else {
            Err(self.flaw(key, &format!("must be {value}, {why}")))
        }
    }
}

pub(super) fn parse(text: &mut Text) -> Result<Loaded<Topology>, Flaw> {
    let (header, tiers) = blocks(text)?;
    let value = clos(&header, &tiers)?.build().map_err(|error| Flaw::at(header.line, error.to_string()))?;
    let is_set = |key| tiers.iter().any(|tier| tier.get(key).is_some_and(|value| value > 0));
    let mut assumptions = Vec::new();
    if is_set("Queue_Up") || is_set("Queue_Down") {
        assumptions.push("Queue_Up and Queue_Down are ignored, as htsim_uec ignores them.".to_owned());
    }
    if is_set("Switch_Latency_ns") {
        assumptions.push("Half of a switch's latency is added to the delay of each of its links.".to_owned());
    }
    Ok(Loaded { value, assumptions })
}

/// The header, and the tiers from the leaves up.
fn blocks(text: &mut Text) -> Result<(Block, Vec<Block>), Flaw> {
    let block = |name, line| Block { name, line, settings: Vec::new() };
    let (mut header, mut tiers) = (block("the header".to_owned(), text.number()), [None, None, None]);
    let (mut present, mut prose) = (None, None);
    while !text.line().is_empty() {
        let setting = setting(text)?;
        if let Some(flaw) = prose.take_if(|_| setting.is_some()) {
            return Err(flaw);
        }
        match setting {
            None if header.settings.is_empty() => {}
            None => _ = prose.get_or_insert_with(|| Flaw::at(text.number(), expected("a key", text.line()))),
            Some(("Tier", tier)) => {
                present = Some(tier as usize);
                if tiers[tier as usize].replace(block(format!("tier {tier}"), text.number())).is_some() {
                    refuse!("tier {tier} is described twice");
                }
            }
            Some((key, value)) => {
                let block = match present.and_then(|tier| tiers[tier].as_mut()) {
                    _ if HEADER_KEYS.iter().any(|known| known.0 == key) => &mut header,
                    Some(tier) => tier,
                    None => refuse!("{key} must follow a Tier line"),
                };
                if block.get(key).is_some() {
                    refuse!("{key} is given twice in {}", block.name);
                }
                block.settings.push((key, value, text.number()));
            }
        }
        text.advance()?;
    }
    if header.settings.is_empty() {
        let reason = "this is not a topology: expected counts of nodes, switches and links, or htsim's Nodes";
        return Err(Flaw::at(header.line, reason));
    }
    let count = header.count("Tiers")?;
    if count < 2 {
        return Err(header.flaw("Tiers", "must be 2 or 3"));
    } else if let Some(tier) = (0..3).find(|&tier| tiers[tier].is_some() != (tier < count)) {
        let state = if tier < count { "is not described" } else { "is described" };
        return Err(header.flaw("Tiers", &format!("is {count}, but tier {tier} {state}")));
    }
    Ok((header, tiers.into_iter().flatten().collect()))
}

/// The key and value on this line; `None` if it is prose.
fn setting(text: &Text) -> Result<Option<(&'static str, u64)>, Flaw> {
    let words = Vec::from_iter(text.words().take(4));
    let known = HEADER_KEYS.iter().chain(TIER_KEYS).find(|known| known.0.eq_ignore_ascii_case(words[0]));
    match (known, &words[1..]) {
        (Some(&(key, limit)), [value]) => {
            Ok(Some((key, whole(value, &format!("the value of {key}"), limit)?)))
        }
        (Some(("Tier", _)), [_, _, _]) => Ok(None),
        (Some(_), [value, _, ..]) if !is_number(value) => Ok(None),
        (Some((key, _)), _) => refuse!("expected {key} and one whole number"),
        (None, [value, rest @ ..]) if is_number(value) && (rest.is_empty() || words[0].contains('_')) => {
            refuse!("{} is not a key of a topology", quoted(words[0]))
        }
        (None, _) => Ok(None),
    }
}

/// The file gives more numbers than the shape needs, and they must agree.
fn clos(header: &Block, tiers: &[Block]) -> Result<Clos, Flaw> {
    let (leaf, aggregation, core) = (&tiers[0], &tiers[1], tiers.get(2));
    let hosts = leaf.count("Radix_Down")?;
    let leaves = header.divided("Podsize", hosts, "the hosts on a leaf")?;
    let pods = header.divided("Nodes", leaves * hosts, "the hosts in a pod")?;
    let bundles = [aggregation.count("Bundle")?, core.map_or(Ok(1), |core| core.count("Bundle"))?];
    leaf.must_be("Bundle", 1, "since a host has one link")?;
    let aggregators = leaf.divided("Radix_Up", bundles[0], "the Bundle of tier 1")?;
    aggregation.must_be("Radix_Down", leaves * bundles[0], "the leaves in a pod times Bundle")?;
    let cores = match core {
        None => {
            header.must_be("Podsize", pods * leaves * hosts, "all the hosts, with two tiers").map(|()| 0)?
        }
        Some(core) if core.get("Radix_Up").is_some() => return Err(core.flaw("Radix_Up", "leads nowhere")),
        Some(core) => {
            core.must_be("Radix_Down", pods * bundles[1], "the pods times Bundle")?;
            aggregation.divided("Radix_Up", bundles[1], "the Bundle of tier 2")?
        }
    };
    for (tier, above) in tiers.iter().zip(&tiers[1..]) {
        let down = tier.count("Radix_Down")? * tier.count("Downlink_speed_Gbps")?;
        let up = tier.count("Radix_Up")? * above.count("Downlink_speed_Gbps")?;
        if down != up * tier.count("Oversubscribed")? {
            let reason = format!("must be the ratio of a switch's {down} Gb/s down to its {up} Gb/s up");
            return Err(tier.flaw("Oversubscribed", &reason));
        }
    }

    let (mut links, mut half_below) = ([Link::EDGE; 3], Time::ZERO);
    for (tier, link) in tiers.iter().zip(&mut links) {
        let half = Time(Time::from_ns(tier.get("Switch_Latency_ns").unwrap_or(0)).0 / 2);
        let delay = half + Time::from_ns(tier.required("Downlink_Latency_ns")?) + half_below;
        *link = Link::new(Rate::from_gbps(tier.required("Downlink_speed_Gbps")?), delay);
        link.check().map_err(|error| Flaw::at(tier.line, error.to_string()))?;
        half_below = half;
    }
    Ok(Clos { pods, leaves, hosts, aggregators, cores, links, bundles })
}
