#!/usr/bin/env bash
# Joins the standard input and output of two commands, the leader's and the worker's sketch, and
# checks that each ends up recognising at least 90 of 100 windows of all three waves.
set -euo pipefail

work=$(mktemp -d)
trap 'cat "$work"/*.log; rm -rf "$work"' EXIT
mkfifo "$work/up" "$work/down"
read -ra runner <<<"${3-}"

timeout 100 "${runner[@]}" "$1" 0<>"$work/up" 1<>"$work/down" 2>"$work/leader.log" &
timeout 100 "${runner[@]}" "$2" 0<>"$work/down" 1<>"$work/up" 2>"$work/worker.log"
wait $!

for log in "$work"/*.log; do
    (($(grep -cE '^(ramp|square|triangle): (9[0-9]|100) of 100' "$log") == 3))
done
