#!/usr/bin/env bash
# The entry point of the folder that `./dev gpu-kit` makes. It reports what each OpenCL device of
# this machine can do, whether it has the CPU's bits, and how fast it is.
set -uo pipefail
kit=$(dirname "$(readlink -f "$0")")
export LD_LIBRARY_PATH=$kit/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

status=0
echo "== Devices"
listing=$("$kit/bin/devices") || status=1
echo "$listing"
mapfile -t devices < <(grep -o '^opencl:[0-9]*' <<<"$listing")
if ((${#devices[@]} == 0)); then
  echo "No OpenCL device: /etc/OpenCL/vendors must name a working driver." >&2
  exit 1
fi

printf '\n== Bits\n'
"$kit/bin/same_bits" || status=1

for device in "${devices[@]}"; do
  printf '\n== Speed of %s\n' "$device"
  INGOT_DEVICE=$device "$kit/bin/ingot_opencl_bench" 2>&1 | grep -E "GB/s|ERROR|^$device" || status=1
done
exit "$status"
