#!/usr/bin/env bash
# Installs the last commit as a user would, removes every source, and runs the program from an empty folder.
#
#   git     with `cargo install --git`
#   crates  from the crates that `cargo package --workspace` makes and verifies
#   short   from those crates unverified, unoptimised and without the RTL, as CI does
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/find.sh

way=${1:?name a way: git, crates or short}
VERILATOR=$(find_verilator) YOSYS=$(find_yosys)
export VERILATOR YOSYS
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
sources=$scratch/sources

# Cargo's own checkout must go too, so it gets a home that shares only the downloaded crates.
mkdir -p "$sources/home" "$scratch/empty"
for shared in "${CARGO_HOME:-$HOME/.cargo}"/{registry,config.toml}; do
  [[ ! -e $shared ]] || ln -s "$shared" "$sources/home"
done
export CARGO_HOME=$sources/home CARGO_TARGET_DIR=$sources/target
git clone --quiet . "$sources/clone"

# from_crates PACKAGE-FLAG INSTALL-FLAG...
from_crates() {
  (cd "$sources/clone" && cargo package --workspace --quiet "$1")
  mkdir "$sources/crates"
  for crate in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -xzf "$crate" -C "$sources/crates"
  done
  rm -rf "$sources/clone"
  # They are in no registry, so each is told where the others are.
  local folder name patches=()
  for folder in "$sources"/crates/plait-[a-z]*; do
    name=${folder##*/}
    patches+=(--config "patch.crates-io.${name%-*}.path='$folder'")
  done
  cargo install --quiet --root "$scratch" --path "$sources"/crates/plait-[0-9]* "${patches[@]}" "${@:2}"
}

case $way in
  git) cargo install --quiet --locked --root "$scratch" --git "file://$sources/clone" plait ;;
  crates) from_crates --locked ;;
  short) from_crates --no-verify --debug --no-default-features --config profile.dev.debug=false ;;
  *) echo "packages: unknown way '$way'" >&2 && exit 2 ;;
esac
rm -rf "$sources"

cd "$scratch/empty"
verbs=$TOOLS/perftest
export PATH=$scratch/bin:$verbs/usr/bin:$verbs/bin:$verbs/sbin:$PATH TMPDIR=$scratch
set -x
plait run --size 100KB --loss 1% --vcd run.vcd@10us..11us
plait sim --topology leaf-spine:2x2x2 --size 100KB --report sim.html
plait study reordering --show | grep -c . # it is built in
[[ $way == short ]] || plait study reordering --quick
plait synth --top plait_pacer
plait completions bash | bash -n
LD_LIBRARY_PATH=$(printf '%s:' "$verbs"/{usr/,}lib/*-linux-gnu)/nonexistent \
  unshare --map-root-user --net bash -euc '
    ip link set lo up
    plait exec -- ibv_rc_pingpong -c -n 5 &
    until grep -qs " 0A " /proc/net/tcp /proc/net/tcp6; do kill -0 $! && sleep 0.1 || exit; done
    plait exec -- ibv_rc_pingpong -c -n 5 127.0.0.1
    wait $!'
