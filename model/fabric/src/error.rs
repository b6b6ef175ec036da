//! What the simulator refuses.

/// A network or a workload that cannot be simulated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("there are too many {what}: the limit is {limit}")]
    TooMany { what: &'static str, limit: u64 },
    #[error("there is no node {node}; the topology has {nodes}, numbered from 0")]
    NoSuchNode { node: usize, nodes: usize },
    #[error("a link joins node {0} to itself")]
    Loop(usize),
    #[error("the link cannot be simulated: {0}")]
    Link(&'static str),
    #[error("switch {node} has {buffer} bytes of buffer, and its ports need over {needed} in reserve")]
    Buffer { node: usize, buffer: u64, needed: u64 },
    #[error("{0}")]
    Setting(String),
    /// The flow is counted from 0, in the order of the workload.
    #[error("flow {flow}: {reason}")]
    Flow { flow: usize, reason: String },
}
