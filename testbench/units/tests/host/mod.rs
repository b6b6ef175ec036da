mod bus;
mod counters;
mod dma_reader;
mod dma_writer;
mod regions;
