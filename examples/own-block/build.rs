fn main() {
    plait_verilate::Block::new("checksum").source("rtl/checksum.sv").parameter("WORDS", 4).compile();
}
