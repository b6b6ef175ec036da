# Each target first installs the tools that it needs and lacks, and says so. After `make setup`,
# plain `cargo test` and `cargo run --release` work.

.PHONY: help setup demo test lint depth bench full
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## /make \1\t/p' Makefile | expand -t 13

setup: ## Install Verilator, Yosys, scapy and tshark, where they are missing
	@scripts/setup.sh verilator yosys scapy tshark

demo: ## Move data between two simulated NICs, RTL and model in lock step
	@scripts/setup.sh verilator
	cargo run --release

test: setup ## Run the tests
	cargo test --workspace

lint: ## Check the Rust, SystemVerilog, shell, Lua and Python
	@scripts/setup.sh verilator linters
	@scripts/lint.sh

depth: ## Synthesise the engine and hold it to constraints/budget.toml
	@scripts/setup.sh verilator yosys
	cargo run -- synth --budget constraints/budget.toml

bench: ## Measure the speed of the model, the RTL, lock step and the datacentre simulator
	@scripts/setup.sh verilator
	cargo bench -p plait-testbench --bench speed
	cargo bench -p plait --bench datacentre

full: setup lint depth bench ## Run every check, the slow tests too
	cargo test --workspace -- --include-ignored
