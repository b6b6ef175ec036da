#!/usr/bin/env bash
# Runs a cargo command in each example that is a workspace of its own, with the versions that plait has locked.
set -euo pipefail
cd "$(dirname "$0")/.."

for manifest in examples/*/Cargo.toml; do
  cp Cargo.lock "${manifest%/*}"
  echo "cargo $* in ${manifest%/*}"
  CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/examples cargo "$1" --quiet --manifest-path "$manifest" "${@:2}"
done
