#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. The first serial port takes the command's output, the second its status.
/bin/busybox --install -s /bin
export PATH=/bin
trap 'poweroff -f' EXIT
set -e

mkdir -p /proc /sys /dev /host /scratch /root
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
while read -r module; do insmod "/modules/$module"; done </modules/order
ip link set lo up

mount -t 9p -o ro,trans=virtio,version=9p2000.L,msize=512000,cache=loose host /host
mount -t tmpfs tmpfs /scratch
mkdir /scratch/upper /scratch/work
mount -t overlay -o lowerdir=/host,upperdir=/scratch/upper,workdir=/scratch/work overlay /root
for folder in proc sys dev; do mount --bind "/$folder" "/root/$folder"; done
mount -t tmpfs tmpfs /root/run
mkdir /root/run/dbus /root/run/tmp
# The host's own pairings are closed to a QEMU that is not root's.
mkdir -p /root/var/lib/bluetooth
mount -t tmpfs tmpfs /root/var/lib/bluetooth

# The tests disturb Bluetooth and D-Bus, so they run only where FEDLING_VM is set.
inside() {
    env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 TMPDIR=/run/tmp FEDLING_VM=1 /bin/chroot /root "$@"
}
inside dbus-daemon --system --fork --nopidfile
status=0
inside /bin/bash -c "$(cat /command)" || status=$?
echo "$status" >/dev/ttyS1
