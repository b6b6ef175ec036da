mod alarms;
mod framer;
mod header;
mod outgoing;
mod turns;
