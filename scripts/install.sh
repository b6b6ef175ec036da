# shellcheck shell=bash
# The four ways to install a tool. Each says what it installs, and fails if it cannot be used.
# Source it after find.sh.

say() { echo "setup: $*" >&2; }

# from_conda PACKAGE: installs the version in environment.yml into .tools.
from_conda() {
  local installer spec
  installer=$(type -p micromamba || type -p mamba || type -p conda) || return
  spec=$(sed -n "s/^ *- \($1=.*\)/\1/p" environment.yml)
  say "installing $spec from conda-forge into .tools, with ${installer##*/}"
  # This makes .tools an environment; `create` would refuse or erase a folder that is in use.
  mkdir -p "$TOOLS/conda-meta" && touch "$TOOLS/conda-meta/history" &&
    "$installer" install --yes --quiet --prefix "$TOOLS" --override-channels --channel conda-forge "$spec"
}

# from_pypi REQUIREMENT...: installs into .tools/venv.
from_pypi() {
  if [[ ! -x $VENV/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || from_system python || return
    python3 -m venv "$VENV" || return
  fi
  say "installing $* from PyPI into .tools/venv"
  "$VENV/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# from_debs PACKAGE...: unpacks these, and what they need that the system lacks, into .tools/PACKAGE,
# named after the first. apt keeps its lists in a scratch folder, so the system is left as it is.
from_debs() (
  has apt-get || exit
  say "unpacking apt's $1 into .tools/$1"
  scratch=$(mktemp -d) || exit
  trap 'rm -rf "$scratch"' EXIT
  chmod go+rx "$scratch" # apt downloads as a user of its own
  mkdir -p "$scratch"/{lists,archives}/partial
  apt=(apt-get -qq -o Dir::State::Lists="$scratch/lists" -o Dir::Cache="$scratch" -o Debug::NoLocking=1)
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --download-only --reinstall --no-install-recommends "$@" || exit
  rm -rf "${TOOLS:?}/$1" && mkdir -p "$TOOLS/$1" || exit
  for deb in "$scratch"/archives/*.deb; do
    dpkg-deb --extract "$deb" "$TOOLS/$1" || exit
  done
)

# from_system TOOL [OLDEST]: installs with the system's package manager, unless its version is too old.
from_system() {
  local manager package offered
  manager=$(system_manager) || return
  package=$(system_package "$manager" "$1")
  if [[ $manager == apt-get && -z ${apt_is_updated:-} ]]; then
    say "updating apt's package lists"
    # One unreachable source is no reason to give up on the others.
    as_root apt-get update -qq || true
    apt_is_updated=yes
  fi
  if (($# > 1)); then
    offered=$(system_version "$manager" "$package")
    if ! is_at_least "$offered" "$2"; then
      say "$manager offers $package ${offered:-in no version}, and $2 or later is needed"
      return 1
    fi
  fi
  say "installing $package with $manager, for the whole system"
  case $manager in
    apt-get) as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$package" ;;
    dnf) as_root dnf install -y -q "$package" ;;
    pacman) as_root pacman -S --needed --noconfirm "$package" ;;
    zypper) as_root zypper --non-interactive install "$package" ;;
  esac
}

system_manager() {
  local manager
  for manager in apt-get dnf pacman zypper; do
    has "$manager" && echo "$manager" && return
  done
  return 1
}

# system_package MANAGER TOOL
system_package() {
  case $1:$2 in
    apt-get:c++) echo g++ ;;
    pacman:c++) echo gcc ;;
    *:c++) echo gcc-c++ ;;
    apt-get:python) echo python3-venv ;;
    dnf:python | zypper:python) echo python3 ;;
    dnf:shellcheck | zypper:shellcheck) echo ShellCheck ;;
    dnf:tshark | pacman:tshark) echo wireshark-cli ;;
    zypper:tshark) echo wireshark ;;
    *) echo "$2" ;;
  esac
}

# system_version MANAGER PACKAGE: prints the version on offer, without its epoch.
system_version() {
  case $1 in
    apt-get) LC_ALL=C apt-cache policy "$2" ;;
    dnf) LC_ALL=C dnf info -q "$2" ;;
    pacman) LC_ALL=C pacman -Si "$2" ;;
    zypper) LC_ALL=C zypper --non-interactive info "$2" ;;
  esac | sed -nE 's/^ *(Candidate|Version) *: *([0-9]+:)?([0-9][0-9.]*).*/\3/p' | sort -V | tail -n 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    say "cannot run '$*': it needs root, and there is no sudo"
    return 1
  fi
}
