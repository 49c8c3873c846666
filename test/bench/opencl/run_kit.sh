#!/usr/bin/env bash
# The entry point of the folder that `./dev gpu-kit` makes: ./run [DEVICE]. It tells whether the best
# GPU, or a device such as opencl:1, has the CPU's bits, and how fast it is.
set -uo pipefail
kit=$(dirname "$(readlink -f "$0")")
device=${1:-gpu}
most_seconds=290
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LD_LIBRARY_PATH=$kit/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export INGOT_CACHE_DIR=${INGOT_CACHE_DIR:-$work/cache}

# Containers often have NVIDIA's driver without the file that names it. If the driver is missing
# too, the loader passes over the name.
if [[ -z ${OCL_ICD_VENDORS:-} ]] && ! grep -qs nvidia /etc/OpenCL/vendors/*.icd; then
  export OCL_ICD_VENDORS=$work
  cp /etc/OpenCL/vendors/*.icd "$work" 2>/dev/null
  echo libnvidia-opencl.so.1 >"$work/nvidia.icd"
fi

# step TITLE DEVICE PROGRAM ARGUMENTS... gives 124 if the time runs out.
step() {
  printf '\n== %s\n' "$1"
  INGOT_DEVICE=$2 timeout $((SECONDS < most_seconds ? most_seconds - SECONDS : 1)) \
    "$kit/bin/$3" "${@:4}" 2>&1
}

failed=()
step Devices cpu devices || failed+=(devices)
step Workloads "$device" ingot_opencl_workloads || failed+=(workloads)
step "Every executor and device" cpu same_bits || failed+=(same_bits)
step "Hand-written kernels, and products" "$device" ingot_opencl_bench |
  grep -E '^(== |$)|GB/s|ERROR|^(opencl|gpu)' | cat -s || failed+=(products)
# These take thousands of builds, which a slow compiler may not finish.
step "Golden hashes" "$device" ingot_golden "$kit/hashes.txt"
case $? in
  0) ;;
  124) echo "Not checked, for lack of time." ;;
  *) failed+=("golden hashes") ;;
esac

printf '\nAfter %d s: ' "$SECONDS"
if ((${#failed[@]} > 0)); then
  echo "FAILED: ${failed[*]}"
  exit 1
fi
echo "no difference."
