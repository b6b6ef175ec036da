//! Published transports and load balancers, to compare plait with.
