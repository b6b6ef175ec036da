#!/usr/bin/env bash
# scripts/fuzz.sh [SECONDS [TARGET...]]: runs each fuzz target for that long, 60 unless told.
#
# The corpus grows in fuzz/corpus, so a later run goes on from there. An input that fails is left in
# fuzz/artifacts. No sanitiser is used: these readers have no unsafe code, and stable Rust is then enough.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PATH:$PWD/.tools/bin

PLAIT=(cargo run --quiet --no-default-features --)
seconds=${1:-60}
targets=("${@:2}")
cp Cargo.lock fuzz/
((${#targets[@]} > 0)) || mapfile -t targets < <(cargo fuzz list)

# seed TARGET FILE...
seed() { install -D -m 644 -t "fuzz/corpus/$1" "${@:2}"; }
seed scenario examples/*.toml examples/sim/*.toml
seed study studies/*.toml
seed result lab/tests/*.json
seed case cli/tests/*.json
seed budget constraints/budget.toml
for folder in fuzz/seeds/*; do seed "${folder##*/}" "$folder"/*; done
mkdir -p fuzz/corpus/{capture,frame}
for run in {multipath,rc}-{write-imm,send,read,cmp-swap}; do
  capture=fuzz/corpus/capture/$run
  [[ -f $capture ]] ||
    "${PLAIT[@]}" run --engine model --mode "${run%%-*}" --op "${run#*-}" --size 8 --pcap "$capture" >/dev/null
  # After the file's header and the record's come the first frame, and the others as its padding.
  tail -c +41 "$capture" >"fuzz/corpus/frame/$run"
done

# Most readers take a path, so each input is written to a file.
[[ ! -w /dev/shm ]] || export TMPDIR=/dev/shm
for target in "${targets[@]}"; do
  echo "fuzz: $target"
  cargo fuzz run --sanitizer none --debug-assertions "$target" -- \
    -max_total_time="$seconds" -timeout=10 -rss_limit_mb=2048 -verbosity=0 -print_funcs=0 -print_final_stats=1
done
