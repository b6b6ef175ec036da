//! The rules of standard RoCEv2, held against a foreign peer that the tests play.

mod congestion;
mod replays;
mod requester;
mod responder;
