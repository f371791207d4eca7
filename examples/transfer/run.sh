#!/usr/bin/env bash
# Pretrains a CNN on the digits 0 to 6, freezes it, and federates a head for 7, 8 and 9 between an
# emulated Cortex-M4, which has no 9, and a process on this PC, which has no 7.
# Needs a built program and `scripts/packages firmware`. The argument is a new folder for the results.
set -euo pipefail
out=$(realpath -m "${1:?usage: examples/transfer/run.sh FOLDER}")
cd "$(dirname "$0")/../.."
fedling=${FEDLING_PROGRAM:-build/release/bin/fedling}
mkdir -p "$(dirname "$out")"
mkdir "$out"
cp examples/transfer/*.json "$out"
trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT

# The last 359 rows are for testing, and no two files share a row.
rows_where() { awk -F, "NR == 1 || $1" examples/data/digits.csv >"$out/$2"; }
rows_where "NR <= 1439 && \$NF <= 6" old.csv
rows_where "NR > 1439 && \$NF <= 6" old_test.csv
rows_where "NR <= 1439 && (\$NF == 7 || \$NF == 8 && NR % 2 == 0)" board.csv
rows_where "NR <= 1439 && (\$NF == 9 || \$NF == 8 && NR % 2 == 1)" pc.csv
rows_where "NR > 1439 && \$NF >= 7" new_test.csv

"$fedling" train "$out/backbone.json" --out "$out/backbone"

# The firmware holds rows and no model.
"$fedling" export-data "$out/head.json" --data "$out/board.csv" --out "$out/transfer/rows.h"
"$fedling" export-data "$out/head.json" --test --out "$out/transfer/test_rows.h"
echo '#define IMAGE_NAME "board"' >"$out/transfer/settings.h"
scripts/libsodium-source
mkdir -p build/cortex-m4
(
    flock 9 # The tests share this build directory.
    trap 'cmake --preset cortex-m4 -DFEDLING_IMAGES=' EXIT
    cmake --preset cortex-m4 -DFEDLING_IMAGES="$out/transfer"
    cmake --build --preset cortex-m4 --target transfer.elf
    cp build/cortex-m4/bin/transfer.elf "$out"
) 9>build/cortex-m4/lock >"$out/build.log" || { cat "$out/build.log" && exit 1; }

# Prints the first match of the pattern $1 in the file $2, once it is there.
await() { for _ in {1..600}; do grep -som 1 "$1" "$2" && return || sleep 0.1; done && cat "$2" >&2 && false; }

qemu-system-arm -M mps2-an386 -display none -monitor none -nic none -semihosting -serial pty \
    -kernel "$out/transfer.elf" >"$out/board.log" 2>&1 &
board=$!
port=$(await '/dev/pts/[0-9]*' "$out/board.log")
"$fedling" worker --listen tcp://127.0.0.1:0 --data "$out/pc.csv" --name pc >"$out/pc.log" 2>&1 &
pc=$!
url=$(await 'tcp://[0-9.:]*' "$out/pc.log")
"$fedling" leader "$out/head.json" --connect "serial://$port" --connect "$url" --out "$out/head"
wait "$pc" "$board"
echo "The board's own test of the final model:"
grep 'test rows' "$out/board.log"
