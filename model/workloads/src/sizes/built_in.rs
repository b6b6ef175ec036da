//! The flow sizes that papers on datacentre transports share, as bytes and cumulative percent.
//!
//! The points are those of the traffic generators of HPCC (alibaba-edu/High-Precision-Congestion-Control
//! at 9f4be2a) and ConWeave (conweave-project/conweave-ns3 at 236a801).

type Percentiles = &'static [(u32, f64)];

pub(super) const NAMES: [&str; 4] = ["websearch", "hadoop", "alistorage", "solar"];

/// HPCC's `traffic_gen/WebSearch_distribution.txt`.
#[rustfmt::skip]
const WEB_SEARCH: Percentiles = &[
    (0, 0.0), (10_000, 15.0), (20_000, 20.0), (30_000, 30.0), (50_000, 40.0), (80_000, 53.0), (200_000, 60.0),
    (1_000_000, 70.0), (2_000_000, 80.0), (5_000_000, 90.0), (10_000_000, 97.0), (30_000_000, 100.0),
];

/// HPCC's `traffic_gen/FbHdp_distribution.txt`.
#[rustfmt::skip]
const HADOOP: Percentiles = &[
    (0, 0.0), (100, 1.0), (200, 2.0), (300, 5.0), (350, 15.0), (400, 20.0), (500, 30.0), (600, 40.0),
    (700, 50.0), (1_000, 60.0), (2_000, 67.0), (7_000, 70.0), (30_000, 72.0), (50_000, 82.0), (80_000, 87.0),
    (120_000, 90.0), (300_000, 95.0), (1_000_000, 97.5), (2_000_000, 99.0), (10_000_000, 100.0),
];

/// ConWeave's `traffic_gen/AliStorage2019.txt`.
#[rustfmt::skip]
const ALI_STORAGE: Percentiles = &[
    (0, 0.0), (4_000, 22.93), (8_000, 69.21), (16_000, 80.61), (32_000, 90.47), (64_000, 93.53),
    (128_000, 96.77), (256_000, 97.53), (2_000_000, 100.0),
];

/// ConWeave's `traffic_gen/Solar2022.txt`.
#[rustfmt::skip]
const SOLAR: Percentiles = &[
    (0, 0.0), (4_095, 0.001), (4_096, 30.0), (16_383, 35.0), (16_384, 50.0), (65_535, 60.0), (65_536, 95.0),
    (262_144, 100.0),
];

pub(super) fn percentiles(name: &str) -> Option<Percentiles> {
    let name = name.to_lowercase().replace(['-', '_'], "");
    NAMES.iter().position(|&known| known == name).map(|index| [WEB_SEARCH, HADOOP, ALI_STORAGE, SOLAR][index])
}
