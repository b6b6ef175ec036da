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
run "$shellcheck" --external-sources scripts/*.sh testbench/interop/guest/*.sh .ci/run
(cd tools/wireshark && run "$selene" --no-summary ./*.lua ../../scripts/*.lua)

mapfile -t python < <(sources '*.py')
if ((${#python[@]} > 0)); then
  run "$VENV/bin/ruff" check "${python[@]}"
  run "$VENV/bin/ruff" format --check "${python[@]}"
  run "$VENV/bin/mypy" "${python[@]}"
fi

lint_rtl() { run "$verilator" --lint-only -Wall --top-module plait_engine -F rtl/plait.f "$@"; }
lint_rtl
lint_rtl -GQPS=64 -GBITMAP=64 -GSLOTS=4
lint_rtl -GQPS=8192 -GBITMAP=512
# A wrapper uses few of the packages' constants.
for wrapper in testbench/units/rtl/*.sv; do
  run "$verilator" --lint-only -Wall -Wno-UNUSEDPARAM --top-module "$(basename "$wrapper" .sv)" \
    -F rtl/plait.f "$wrapper"
done

run cargo clippy --workspace --all-targets -- -D warnings
