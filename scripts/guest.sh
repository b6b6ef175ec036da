#!/usr/bin/env bash
# Builds the Soft-RoCE guest, and a QEMU to run it, from Debian's packages. It needs no root and installs
# nothing: apt gets package lists of its own, and all is unpacked in one folder.
#
# PLAIT_GUEST names the folder (.tools/guest), and PLAIT_GUEST_KERNEL the kernel's package.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/find.sh
source scripts/install.sh
export LC_ALL=C

GUEST=$(realpath -m "${PLAIT_GUEST:-$TOOLS/guest}")
KERNEL=${PLAIT_GUEST_KERNEL:-linux-image-amd64}
PACKAGES=(qemu-system-x86 busybox-static iproute2 ibverbs-providers ibverbs-utils libibverbs-dev)
# For the kernel and its modules.
PACKAGES+=(xz-utils zstd)
# rdma_rxe needs crc32_generic without saying so, up to the kernel that drops that module.
MODULES=(virtio_pci virtio_net virtio_console 8021q crc32_generic rdma_rxe)
SOURCES=testbench/interop/guest
ROOT=$GUEST/root
LIBRARIES=usr/lib/x86_64-linux-gnu
LOADER=ld-linux-x86-64.so.2

die() {
  say "$*"
  exit 1
}

# Runs an unpacked program with the unpacked libraries, whatever the host has.
unpacked() { "$ROOT/$LIBRARIES/$LOADER" --library-path "$ROOT/$LIBRARIES" "$@"; }

# private apt-get|apt-cache ARGUMENT...: with the host's sources, as if nothing were installed.
private() { "$1" -c "$work/apt.conf" "${@:2}"; }

download() {
  mkdir -p "$work"/{lists/partial,cache,debs,kernel}
  touch "$work/status"
  cat >"$work/apt.conf" <<CONF
Dir::State::lists "$work/lists"; Dir::State::status "$work/status"; Dir::Cache "$work/cache";
Dir::State::extended_states "$work/extended_states"; Dir::Log "$work";
APT::Sandbox::User "$(id -un 2>/dev/null || echo root)"; Acquire::Languages "none"; Acquire::Retries "3";
#clear APT::Update;
CONF
  # One unreachable source is no reason to give up on the others.
  private apt-get update -qq || true
  private apt-cache show "$KERNEL" &>/dev/null ||
    die "apt's sources offer no $KERNEL; the guest needs Debian's archive, and the network to reach it"
  local image closure
  image=$(private apt-cache depends "$KERNEL" | awk '/Depends: linux-image/ { print $2 }')
  mapfile -t closure < <(
    private apt-get -s install --no-install-recommends "${PACKAGES[@]}" | awk '/^Inst/ { print $2 }'
  )
  ((${#closure[@]} > 0)) || die "apt cannot resolve ${PACKAGES[*]}"
  (cd "$work/debs" && private apt-get download -qq "${closure[@]}")
  (cd "$work/kernel" && private apt-get download -qq "${image:-$KERNEL}")
}

unpack() {
  local deb folder
  for folder in bin sbin lib; do
    mkdir -p "$ROOT/usr/$folder" && ln -s "usr/$folder" "$ROOT/$folder"
  done
  for deb in "$work"/{debs,kernel}/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" |
      tar -x -C "$ROOT" --keep-directory-symlink --no-same-owner --exclude=./usr/share/doc
    dpkg-deb --show "$deb"
  done >"$GUEST/versions"
}

# decompress FILE: xz, zstd or neither.
decompress() {
  case $(od -An -N2 -tx1 "$1") in
    ' fd 37') unpacked "$ROOT/usr/bin/xz" -dc <"$1" ;;
    ' 28 b5') unpacked "$ROOT/usr/bin/zstd" -dc <"$1" ;;
    *) cat "$1" ;;
  esac
}

# QEMU boots the ELF file inside a bzImage in half the time, since the guest need not decompress it.
extract_kernel() {
  local image=("$ROOT"/boot/vmlinuz-*) sectors offset length
  read -r sectors < <(od -An -j $((0x1f1)) -N1 -tu1 "${image[0]}")
  read -r offset length < <(od -An -j $((0x248)) -N8 -tu4 "${image[0]}")
  # The payload ends with its size, in four bytes.
  dd if="${image[0]}" of="$work/payload" iflag=skip_bytes,count_bytes bs=1M status=none \
    skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4))
  decompress "$work/payload" >"$GUEST/vmlinux"
}

# Keeps a module, and lists it after those that it needs. One that is built into the kernel has no file.
keep_module() {
  local kept=$GUEST/modules/$1.ko file needed
  file=$(find "$ROOT/usr/lib/modules" -name "${1//[-_]/[-_]}.ko*")
  [[ -n $file && ! -e $kept ]] || return 0
  decompress "$file" >"$kept"
  for needed in $(tr '\0' '\n' <"$kept" | sed -n 's/^depends=//p' | tr ,- ' _'); do
    keep_module "$needed"
  done
  echo "$1" >>"$GUEST/modules/order"
}

build_packages() {
  { has apt-get && has dpkg-deb; } ||
    die "the guest is made of Debian's packages, and needs apt-get and dpkg-deb; use a Debian container"
  [[ $(dpkg --print-architecture) == amd64 ]] || die "the guest can be built only on an amd64 machine"
  say "unpacking $KERNEL, rdma-core and QEMU from Debian's packages into ${GUEST#"$PWD"/}"
  rm -rf "$ROOT" "$GUEST/modules"
  download
  unpack
  extract_kernel
  mkdir "$GUEST/modules"
  local module
  for module in "${MODULES[@]}"; do keep_module "$module"; done
  [[ -e $GUEST/modules/rdma_rxe.ko ]] || die "$KERNEL has no rdma_rxe module"
  rm -rf "$ROOT/usr/lib/modules" "${ROOT:?}/boot"
}

build_initrd() {
  local tree=$work/initrd program provider=("$ROOT/$LIBRARIES"/libibverbs/librxe-*.so)
  has cc || from_system gcc || die "the guest's agent needs a C compiler; install gcc and try again"
  mkdir -p "$tree"/{bin,dev,proc,sys,lib64,etc/libibverbs.d,"$LIBRARIES/libibverbs"}
  cc -std=gnu11 -O2 -Wall -Wextra -Werror -pthread -isystem "$ROOT/usr/include" -o "$tree/bin/agent" \
    "$SOURCES"/*.c "$ROOT/$LIBRARIES/libibverbs.so.1" -Wl,--allow-shlib-undefined \
    -Wl,-rpath-link,"$ROOT/$LIBRARIES"
  cp "$ROOT"/usr/bin/{busybox,ibv_rc_pingpong} "$(PATH=$ROOT/bin:$ROOT/sbin type -P rdma)" "$tree/bin"
  cp "${provider[0]}" "$tree/$LIBRARIES/libibverbs"
  cp "$ROOT/etc/libibverbs.d/rxe.driver" "$tree/etc/libibverbs.d"
  cp "$ROOT/$LIBRARIES/$LOADER" "$tree/lib64"
  for program in "$tree"/bin/{agent,ibv_rc_pingpong,rdma} "${provider[0]}"; do
    unpacked --list "$program" | awk '$1 ~ /^lib/ && $2 == "=>" { print $1 }'
  done | sort -u | while read -r library; do cp "$ROOT/$LIBRARIES/$library" "$tree/$LIBRARIES"; done
  cp -r "$GUEST/modules" "$tree"
  install "$SOURCES/init.sh" "$tree/init"
  (cd "$tree" && find . | "$ROOT/bin/busybox" cpio -o -H newc) >"$GUEST/initrd"
  install "$SOURCES/qemu.sh" "$GUEST/qemu"
}

# stage NAME INPUTS: runs build_NAME, unless it has run to its end with the same inputs.
stage() {
  local stamp=$GUEST/$1.stamp digest
  digest=$(sha256sum <<<"$2")
  [[ -e $stamp && $(<"$stamp") == "$digest" ]] && return
  rm -f "$stamp" "$GUEST/initrd.stamp"
  "build_$1"
  echo "$digest" >"$stamp"
}

[[ -e $GUEST/lock || -z $(ls -A "$GUEST" 2>/dev/null) ]] ||
  die "$GUEST holds other files; name an empty folder"
mkdir -p "$GUEST"
exec {lock}>"$GUEST/lock"
flock "$lock"
work=$GUEST/work
rm -rf "$work" && mkdir "$work"
trap 'rm -rf "$work"' EXIT
stage packages "$KERNEL $(cat scripts/guest.sh)"
stage initrd "$(cat "$SOURCES"/*)"
