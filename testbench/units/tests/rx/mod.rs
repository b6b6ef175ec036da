mod acknowledger;
mod atomic_gate;
mod atomics;
mod bench;
mod parser;
mod placer;
mod responder;
