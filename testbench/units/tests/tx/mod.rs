mod alarms;
mod framer;
mod header;
mod outgoing;
mod requester;
mod resolver;
mod scheduler;
mod turns;
