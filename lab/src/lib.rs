//! Datacentre experiments and studies, described as data.
