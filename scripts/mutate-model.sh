#!/usr/bin/env bash
# scripts/mutate-model.sh [I/N [CRATE...]]: runs cargo-mutants on plait-wire and plait-transport.
#
# Each crate's mutants are dealt into pieces, of which this takes the I-th share of N. A piece that is done stays
# in target/mutation-model/results, under a hash of the code and its tests. So the same command resumes, and the
# folders of several machines can be merged.
# It works on a copy of the files that git knows.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/find.sh

PIECES=16
TARGET=90
IFS=/ read -r shard shards <<<"${1:-1/1}"
crates=("${@:2}")
((${#crates[@]} > 0)) || crates=(wire transport)
work=$(realpath -m "${CARGO_TARGET_DIR:-target}/mutation-model")
copy=$work/shard-$shard

hash=$(git ls-files -z model/wire model/transport/{src,tests/transport.rs} rtl testbench/units | xargs -0 cat | cksum)
results=$work/results/${hash%% *}

mkdir -p "$copy" "$results"
git ls-files -z | xargs -0 cp --no-dereference --parents -t "$copy"
ln -sfn "$TOOLS" "$copy/.tools"
export PATH=$PATH:$TOOLS/bin CARGO_TARGET_DIR=$copy/target
# There are thousands of builds and runs, so both are cut short. Fewer cases can only lower the score.
export CARGO_PROFILE_DEV_DEBUG=false CARGO_PROFILE_DEV_LTO=off PROPTEST_MAX_SHRINK_ITERS=0 RUST_BACKTRACE=0
export PLAIT_FAIL_FAST=1 PLAIT_VARIANT=untraced PLAIT_DESIGNS=receiver_64,receiver_512,sender_64,sender_512

status=0
for crate in "${crates[@]}"; do
  if [[ $crate == wire ]]; then
    packages=(plait-wire) tests=(--test=wire)
    export CARGO_PROFILE_DEV_OPT_LEVEL=0 PROPTEST_CASES=32
  else
    # Its main test is the RTL, which must do the same with every event.
    packages=(plait-transport plait-unit-tests) tests=(--test=transport --test=transport_units)
    export CARGO_PROFILE_DEV_OPT_LEVEL=1 PROPTEST_CASES=8
  fi
  (cd "$copy" && cargo test --quiet "${packages[@]/#/--package=}" "${tests[@]}")

  for ((piece = shard % shards; piece < PIECES; piece += shards)); do
    [[ ! -d $results/$crate-$piece ]] || continue
    # Status 2 is for a mutant that was missed, and 3 for one that hung.
    cargo mutants --dir "$copy" --in-place --output "$copy" --package "plait-$crate" --baseline skip --timeout 120 \
      --sharding round-robin --shard "$piece/$PIECES" --no-shuffle \
      "${packages[@]/#/--test-package=}" "${tests[@]/#/--cargo-arg=}" || (($? == 2 || $? == 3))
    mv "$copy/mutants.out" "$results/$crate-$piece"
  done
  caught=$(cat "$results/$crate"-*/{caught,timeout}.txt | wc -l)
  missed=$(cat "$results/$crate"-*/missed.txt | wc -l)
  echo "plait-$crate: $caught caught and $missed missed, $((100 * caught / (caught + missed)))%; the target is $TARGET%"
  ((100 * caught >= TARGET * (caught + missed))) || status=1
done
exit "$status"
