//! Times and rates as they are serialised: in microseconds and gigabits a second.

use plait_fabric::{Rate, Time};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

fn whole<E: Error>(value: f64, factor: f64) -> Result<u64, E> {
    if value >= 0.0 { Ok((value * factor).round() as u64) } else { Err(E::custom("it must not be negative")) }
}

pub mod micros {
    use super::*;

    pub fn serialize<S: Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
        time.as_us().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Time, D::Error> {
        whole(f64::deserialize(deserializer)?, 1e6).map(Time)
    }
}

pub mod optional_micros {
    use super::*;

    pub fn serialize<S: Serializer>(time: &Option<Time>, serializer: S) -> Result<S::Ok, S::Error> {
        time.map(Time::as_us).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Time>, D::Error> {
        Option::deserialize(deserializer)?.map(|us| whole(us, 1e6).map(Time)).transpose()
    }
}

pub mod gbps {
    use super::*;

    pub fn serialize<S: Serializer>(rate: &Rate, serializer: S) -> Result<S::Ok, S::Error> {
        rate.as_gbps().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Rate, D::Error> {
        whole(f64::deserialize(deserializer)?, 1e9).map(Rate)
    }
}
