mod acknowledger;
mod parser;
mod placer;
mod responder;
