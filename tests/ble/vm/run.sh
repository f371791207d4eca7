#!/usr/bin/env bash
# Runs a command against the real Linux Bluetooth stack, with no Bluetooth hardware.
#
#   run.sh CACHE COMMAND...
#
# Boots Debian's kernel under QEMU, with no network, and runs COMMAND as its root in the current
# directory. The guest sees this machine's files, and what it writes is thrown away. It has a system
# bus; COMMAND starts radio.py and bluetoothd. The kernel is unpacked into the folder CACHE.
#
# Exits with COMMAND's status, or 77 if a tool is missing outside CI.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
here=$(dirname "$(realpath "$0")")
cache=$(realpath --canonicalize-missing "$1")
shift

# The kernel loads the crypto modules on demand, so bluetooth does not declare that it needs them.
modules=(virtio_pci 9pnet_virtio 9p overlay ecb cmac ctr sha3_generic sha512_generic
    jitterentropy_rng drbg algif_hash algif_skcipher bluetooth hci_vhci)

require() {
    "$@" >/dev/null 2>&1 && return
    echo "Not run, because \`$*\` fails. On amd64 Debian, run: scripts/packages ble" >&2
    [[ ${CI-} ]] && exit 1
    exit 77
}

fill_cache() {
    local package release offset module
    package=$(apt-cache depends linux-image-amd64 | awk '$2 ~ /^linux-image-/ && !n++ { print $2 }')
    release=${package#linux-image-}
    (cd "$run" && apt-get download -qq -o APT::Sandbox::User=root "$package" busybox-static)
    dpkg -x "$run"/linux-image-*.deb "$run/kernel"
    dpkg -x "$run"/busybox-static_*.deb "$run/busybox"

    # Decompressing the kernel here saves the emulated CPU from doing so at each boot.
    local vmlinuz=$run/kernel/boot/vmlinuz-$release
    offset=$(LC_ALL=C grep -aboP '\xfd7zXZ\x00' "$vmlinuz" | awk -F: 'NR == 1 { print $1 }')
    mkdir -p "$run/cache/root"/{bin,modules}
    xz -dc --single-stream < <(tail -c "+$((offset + 1))" "$vmlinuz") >"$run/cache/vmlinux"

    find "$run/busybox" -type f -path '*/bin/busybox' -exec cp {} "$run/cache/root/bin/" \;
    depmod -b "$run/kernel" "$release"
    modprobe -C /dev/null -d "$run/kernel" -S "$release" --show-depends -a "${modules[@]}" |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
        while read -r module; do
            cp "$module" "$run/cache/root/modules/"
            basename "$module"
        done >"$run/cache/root/modules/order"
    mkdir -p "$(dirname "$cache")"
    mv -T "$run/cache" "$cache"
}

require test "$(uname -m)" = x86_64
require apt-cache show linux-image-amd64
for tool in qemu-system-x86_64 /usr/libexec/bluetooth/bluetoothd dbus-daemon dbus-send depmod cpio xz; do
    require command -v "$tool"
done
require /usr/bin/python3 -c 'import bleak'

run=$(mktemp -d)
trap 'rm -rf "$run"' EXIT
[[ -d $cache ]] || fill_cache

cp -r "$cache/root" "$run/root"
install "$here/init.sh" "$run/root/init"
echo "cd ${PWD@Q} && exec ${*@Q}" >"$run/root/command"
(cd "$run/root" && find . | cpio --quiet -o -H newc -R 0:0) >"$run/initramfs"

touch "$run/status"
qemu-system-x86_64 -accel tcg -cpu max -m 1024 -nodefaults -no-user-config -display none -nic none \
    -no-reboot -kernel "$cache/vmlinux" -initrd "$run/initramfs" \
    -append "console=ttyS0 quiet panic=-1 no_timer_check mitigations=off cryptomgr.notests" \
    -serial stdio -serial "file:$run/status" \
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap </dev/null

status=$(tr -d '\r\n' <"$run/status")
[[ $status ]] || echo "The machine stopped before the command had finished" >&2
exit "${status:-1}"
