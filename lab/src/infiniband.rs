//! The settings of InfiniBand's congestion control.

use std::ops::RangeInclusive;

use plait_baselines::infiniband::Options;
use plait_fabric::Fecn;
use serde::{Deserialize, Serialize};

use crate::Error;

const LONGEST_TABLE: u32 = 16_384;
const LONGEST_GAP: f64 = 16_384.0;

/// Each has the name that InfiniBand gives it. [`Fecn`] and [`Options`] say what they do, and have the defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Infiniband {
    /// From 0, which marks nothing, to 15.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<u32>,
    /// Packets between marks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub marking_rate: Option<u32>,
    /// In credits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packet_size: Option<u32>,
    /// A bit for each port.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub victim_mask: Option<u64>,
    /// Gaps, in packet times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cct: Option<Vec<f64>>,
    /// For each BECN.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ccti_increase: Option<u32>,
    /// By default 127, or the last index of the table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ccti_limit: Option<u32>,
    /// The lowest index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ccti_min: Option<u32>,
    /// In units of 1.024 µs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ccti_timer: Option<u32>,
}

/// Fills in a setting, and checks it.
fn settle(
    name: &'static str,
    value: &mut Option<u32>,
    usual: u32,
    range: RangeInclusive<u32>,
) -> Result<u32, Error> {
    let refusal = || Error::setting(name, format!("it must be from {} to {}", range.start(), range.end()));
    Some(*value.get_or_insert(usual)).filter(|value| range.contains(value)).ok_or_else(refusal)
}

impl Infiniband {
    /// What the switches do. It fills in their defaults.
    pub(crate) fn fecn(&mut self) -> Result<Fecn, Error> {
        let usual = Fecn::default();
        Ok(Fecn {
            threshold: settle("threshold", &mut self.threshold, usual.threshold.into(), 0..=15)? as u8,
            marking_rate: settle("marking-rate", &mut self.marking_rate, usual.marking_rate, 0..=0xffff)?,
            packet_size: settle("packet-size", &mut self.packet_size, usual.packet_size, 0..=0xff)?,
            victim_mask: *self.victim_mask.get_or_insert(usual.victim_mask),
        })
    }

    /// The same for the hosts.
    pub(crate) fn options(&mut self) -> Result<Options, Error> {
        let entries = self.cct.as_ref().map(|table| table.len() as u32);
        let is_sane = self.cct.iter().flatten().all(|gap| (0.0..=LONGEST_GAP).contains(gap));
        if !is_sane || entries.is_some_and(|entries| !(1..=LONGEST_TABLE).contains(&entries)) {
            return Err(Error::setting(
                "cct",
                "it has from 1 to 16,384 gaps, each of 0 to 16,384 packet times",
            ));
        }
        let usual = entries.map_or(Options::default().limit, |entries| entries - 1);
        let limit =
            settle("ccti-limit", &mut self.ccti_limit, usual, 0..=entries.unwrap_or(LONGEST_TABLE) - 1)?;
        let mut options = Options::up_to(limit);
        options.table = self.cct.as_deref().map_or(options.table, Into::into);
        options.increase = settle("ccti-increase", &mut self.ccti_increase, options.increase, 0..=0xff)?;
        options.min = settle("ccti-min", &mut self.ccti_min, options.min, 0..=limit)?;
        options.timer = settle("ccti-timer", &mut self.ccti_timer, options.timer, 0..=0xffff)?;
        Ok(options)
    }
}
