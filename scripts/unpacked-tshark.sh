#!/usr/bin/env bash
# Starts the tshark that is unpacked in .tools. scripts/setup.sh installs this as .tools/bin/tshark.
set -euo pipefail
usr=$(dirname "$(readlink -f "$0")")/../tshark/usr

for folder in "$usr"/lib/*-linux-* "$usr"/../lib/*-linux-*; do
  export LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
done
export WIRESHARK_DATA_DIR=$usr/share/wireshark

# As root, tshark ignores that folder and so has no Lua. In a user namespace it runs without privileges.
((EUID != 0)) || exec unshare --user "$usr/bin/tshark" "$@"
exec "$usr/bin/tshark" "$@"
