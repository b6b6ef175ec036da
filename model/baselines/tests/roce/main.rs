//! DCQCN, IRN and the load balancers that are made for them, on small networks.

mod conweave;
mod recovery;
mod rig;
mod routing;
mod survival;
mod throughput;
