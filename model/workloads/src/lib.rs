//! Topologies and workloads: generated, or read from other simulators' files.
