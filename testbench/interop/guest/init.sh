#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process: it brings up Soft-RoCE, runs the agent, and powers off when that ends.
# The kernel's command line gives ADDRESS, PEER, PEER_MAC and perhaps VLAN.
set -e
trap 'poweroff -f' EXIT
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
# Soft-RoCE pauses a QP while the driver holds more than 64 of its frames, and can miss the call to go on. With no
# timeout it then stalls for good. Without napi_tx, the driver gives each frame up as soon as it is queued.
while read -r module; do
  case $module in
    virtio_net) insmod "/modules/$module.ko" napi_tx=0 ;;
    *) insmod "/modules/$module.ko" ;;
  esac
done </modules/order

# Without IPv6 the guest sends nothing of its own accord.
echo 1 >/proc/sys/net/ipv6/conf/all/disable_ipv6
ip link set lo up
ip link set eth0 mtu 9000 up
link=eth0
if [ -n "$VLAN" ]; then
  link=eth0.$VLAN
  ip link add link eth0 name "$link" type vlan id "$VLAN"
  ip link set "$link" up
fi
ip address add "$ADDRESS/24" dev "$link"
# The engine does not answer ARP.
arp -s "$PEER" "$PEER_MAC"
rdma link add rxe0 type rxe netdev eth0

until [ -e /dev/vport1p1 ] || [ -e /dev/vport0p1 ]; do sleep 0.01; done
set -- /dev/vport?p1
agent "$ADDRESS" <>"$1" >&0
