#!/usr/bin/env bash
# Runs every linter, the quick ones first. `make lint` installs them beforehand.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/find.sh

run() {
  echo "${1##*/} ${*:2}"
  "$@"
}

if ! verilator=$(find_verilator) || ! shellcheck=$(find_shellcheck) || ! selene=$(find_selene); then
  echo "lint: Verilator, shellcheck or selene is missing; run 'make lint'" >&2
  exit 1
fi

run cargo fmt --all --check
run cargo fmt --manifest-path fuzz/Cargo.toml --check
scripts/examples.sh fmt --check
run "$shellcheck" --external-sources scripts/*.sh testbench/interop/guest/*.sh .ci/run
(cd tools/wireshark && run "$selene" --no-summary ./*.lua ../../scripts/*.lua)

mapfile -t python < <(sources '*.py')
if ((${#python[@]} > 0)); then
  run "$VENV/bin/ruff" check "${python[@]}"
  run "$VENV/bin/ruff" format --check "${python[@]}"
  run "$VENV/bin/mypy" "${python[@]}"
fi

lint_rtl() { run "$verilator" --lint-only -Wall --top-module plait_engine -F rtl/plait.f "$@"; }
while read -ra config; do
  lint_rtl "${config[@]:1}"
done < <(grep -v '^#' rtl/configs.txt)
# The ends of the parameters' ranges.
lint_rtl -GQPS=16 -GBITMAP=64 -GSLOTS=4
lint_rtl -GQPS=8192 -GBITMAP=512
lint_app() { run "$verilator" --lint-only -Wall --top-module mqnic_app_block -F rtl/plait.f "$@"; }
# As on a U50, on a U200 or a U250, and in Corundum's template.
lint_app -GHBM_CH=32
lint_app -GIF_COUNT=2 -GDMA_TAG_WIDTH=13 -GDDR_CH=4 -DPLAIT_QPS=64
lint_app -GRAM_SEG_DATA_WIDTH=256 -GRAM_ADDR_WIDTH=16 -GRAM_SEL_WIDTH=4 -GDMA_TAG_WIDTH=16 \
  -GAXIL_APP_CTRL_ADDR_WIDTH=16 -GAXIS_IF_TX_ID_WIDTH=12 -GAXIS_IF_RX_DEST_WIDTH=8
# A wrapper uses few of the packages' constants.
for wrapper in testbench/units/rtl/*.sv; do
  run "$verilator" --lint-only -Wall -Wno-UNUSEDPARAM --top-module "$(basename "$wrapper" .sv)" \
    -F rtl/plait.f "$wrapper"
done

# The harnesses of the proofs leave outputs open, and use few of a package's constants.
mapfile -t harnesses < <(sed -n 's/^name = "\(.*\)"/proof_\1/p' verify/proofs/proofs.toml)
for harness in "${harnesses[@]}"; do
  run "$verilator" --lint-only -Wall -Wno-UNUSED -Wno-PINCONNECTEMPTY --top-module "$harness" \
    -F rtl/plait.f verify/proofs/{claim,order,turnstile,"$harness"}.sv
done

run "$verilator" --lint-only -Wall examples/own-block/rtl/checksum.sv

run cargo clippy --workspace --all-targets -- -D warnings
scripts/examples.sh clippy --all-targets -- -D warnings
# The fuzz targets are a workspace of their own, since only cargo-fuzz can link them usefully.
cp Cargo.lock fuzz/
run cargo clippy --manifest-path fuzz/Cargo.toml --target-dir "${CARGO_TARGET_DIR:-target}" -- -D warnings
