# Each target first installs the tools that it needs and lacks, and says so. After `make setup`,
# plain `cargo test` and `cargo run --release` work.

.PHONY: help setup demo install test lint depth prove soak coverage mutate mutate-model fuzz plain sizes guest interop interop-short \
	programs programs-short examples packages packages-short bench full
.NOTPARALLEL:
SHELL = bash

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 20

setup: ## Install Verilator, Yosys, scapy and tshark, where they are missing
	@scripts/setup.sh verilator yosys scapy tshark

demo: ## Move data between two simulated NICs, RTL and model in lock step
	@scripts/setup.sh verilator
	cargo run --release

install: ## Install `plait` beside cargo
	@scripts/setup.sh verilator
	cargo install --locked --path cli

test: setup ## Run the tests
	cargo test --workspace

lint: ## Check the Rust, SystemVerilog, shell, Lua and Python
	@scripts/setup.sh verilator linters
	@scripts/lint.sh

# With --workspace and the tests, it reuses what `make test` has built.
BUILT = cargo test --workspace --no-run --quiet && $${CARGO_TARGET_DIR:-target}/debug
PLAIT = $(BUILT)/plait
VERIFY = $(BUILT)/verify

depth: ## Synthesise the Corundum block and hold it to constraints/budget.toml
	@scripts/setup.sh verilator yosys
	$(PLAIT) synth --top mqnic_app_block --budget constraints/budget.toml

# For the long checks. The same command on N machines, with SHARD=1/N to N/N, shares the work.
TIME = $(if $(filter --cycles% --episodes% lap,$(FLAGS)),,10min)
SHARD = 1/1

prove: ## Prove the core with Yosys and ABC; FLAGS=--full adds the built sizes
	@scripts/setup.sh verilator yosys abc
	source scripts/find.sh && export YOSYS="$$(find_yosys)" ABC="$$(find_abc)" && $(VERIFY) prove $(FLAGS)

soak: ## Run random episodes in lock step for TIME, on all cores
	@scripts/setup.sh verilator
	$(PLAIT) soak $(if $(TIME),--time $(TIME)) --shard $(SHARD) $(FLAGS)

coverage: ## Measure the lines, toggles and corner cases of the RTL that the tests reach
	@scripts/setup.sh verilator scapy tshark
	$(VERIFY) coverage $(FLAGS)

mutate: ## Plant 150 faults in the RTL, and count those that the tests catch
	@scripts/setup.sh verilator scapy tshark
	$(VERIFY) mutate --shard $(SHARD) $(FLAGS)

mutate-model: ## Run cargo-mutants on plait-wire and plait-transport
	@scripts/setup.sh verilator scapy tshark cargo-mutants
	scripts/mutate-model.sh $(SHARD)

fuzz: ## Run cargo-fuzz on the frame parser and each file reader, for SECONDS each
	@scripts/setup.sh cargo-fuzz
	scripts/fuzz.sh $(SECONDS)

plain: ## Write the small engine as plain Verilog, and test that in lock step
	@scripts/setup.sh verilator yosys
	mkdir -p target
	$(PLAIT) synth --config small --emit-verilog target/plait_engine.v
	PLAIT_PLAIN="$$PWD/target/plait_engine.v" cargo test --workspace --test system short_transfers_of_each_kind

sizes: ## Synthesise every configuration, and check how the engine grows with its QPs
	@scripts/setup.sh verilator yosys
	cargo test --workspace --test sizes -- --ignored --nocapture

guest:
	@scripts/setup.sh verilator scapy tshark
	@scripts/guest.sh

# With this set, the tests fail without a guest, where they would otherwise skip.
interop interop-short full: export PLAIT_GUEST ?= .tools/guest

interop: guest ## Test RoCEv2 against Linux Soft-RoCE in a QEMU guest
	cargo test -p plait-interop -- --ignored

# With --workspace it reuses what `make test` has built.
interop-short: guest ## The same in short, as CI does
	cargo test --workspace --test interop -- --ignored --skip long::

programs programs-short: SKIP = $(if $(findstring short,$@),--skip long::)
programs: ## Run Debian's perftest and pingpong, and a C test of every verb, under `plait exec`
programs programs-short:
	@scripts/setup.sh verilator perftest
	cargo test --workspace --test programs -- --ignored --nocapture $(SKIP)

examples: ## Run the examples that use the crates from outside the workspace
	@scripts/setup.sh verilator
	@scripts/examples.sh test
	@scripts/examples.sh run

packages: ## Install the last commit from git and from its crates, and run it with the sources gone
	@scripts/setup.sh verilator yosys perftest
	scripts/packages.sh git
	scripts/packages.sh crates

packages-short:
	@scripts/setup.sh verilator yosys perftest
	scripts/packages.sh short

bench: ## Measure the speed of the model, the RTL, lock step and the datacentre simulator
	@scripts/setup.sh verilator
	cargo bench -p plait-testbench --bench speed
	cargo bench -p plait --bench datacentre

full: FLAGS = --full
full: setup guest lint depth prove plain examples packages bench ## Run every check, the slow tests too
	@scripts/setup.sh perftest
	cargo test --workspace -- --include-ignored
