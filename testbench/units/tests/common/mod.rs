mod conveyor;
mod fifo;
mod first_one;
mod icrc;
mod pacer;
mod reorder;
mod row_buffer;
mod tally;
