"""Runs Ingot's benchmarks on another array library, when ingot_bench asks.

Each peer has a process of its own, all the cores and its default numerics. A call includes
allocating the result. peer_server.py has the requests.
"""

import argparse
import ctypes.util
import os
import re
import sys
from pathlib import Path

import comparisons
import products
import transforms
import workload_peers
from peer_server import serve

SUITES = {
    "workloads": workload_peers.PEERS,
    "comparisons": comparisons.PEERS,
    "products": products.PEERS,
    "transforms": transforms.PEERS,
}

# Settings that could hold a peer to fewer threads, an older processor's code or a slower allocator.
INHERITED = re.compile(
    r"(OMP|GOMP|KMP|MKL|OPENBLAS|NPY|NUMPY|NUMEXPR|NUMBA|JAX|XLA|ATEN|ONEDNN|DNNL|HL|MALLOC)_.*"
    r"|GLIBC_TUNABLES"
)

# Makes jemalloc keep what is freed, in huge pages, as Ingot's pool does. Otherwise each call faults
# its arrays in again. That costs most in a virtual machine that hands free pages back to its host:
# after a pause of two seconds, as between two turns, a call can take five times as long.
# glibc can be told the same, but it then packs large arrays so that they share cache sets.
KEPT_HEAP = "dirty_decay_ms:-1,muzzy_decay_ms:-1,oversize_threshold:0,narenas:1,thp:always"


def environment_for(peer: str, alone: bool) -> dict[str, str]:
    environment = {name: text for name, text in os.environ.items() if not INHERITED.fullmatch(name)}
    if peer == "numpy_avx2":  # which sorts faster on some processors
        environment["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
    # The kernels that conda-forge's PyTorch compiles call SLEEF without linking it.
    preloaded = [str(sleef) for sleef in Path(sys.prefix, "lib").glob("libsleef.so")]
    if peer == "pyfftw":  # whose own FFTW is older and slower than conda-forge's
        libraries = (f"libfftw3{kind}.so.3" for kind in ("", "f", "_omp", "f_omp"))
        preloaded += [
            str(path) for name in libraries for path in Path(sys.prefix, "lib").glob(name)
        ]
    if not alone:
        jemalloc = ctypes.util.find_library("jemalloc")
        if jemalloc is None:
            sys.exit("the peers need jemalloc, which Debian has as libjemalloc2")
        preloaded.append(jemalloc)
        environment["MALLOC_CONF"] = KEPT_HEAP
    return environment | {"LD_PRELOAD": " ".join(preloaded)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=sorted({name for s in SUITES.values() for name in s}))
    parser.add_argument("programs", choices=SUITES, help="the workloads, or a folder of programs")
    parser.add_argument("--alone", action="store_true", help="leave the allocator as it is")
    parser.add_argument("--restarted", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.restarted:  # the libraries read their settings as they load
        command = [*sys.orig_argv, "--restarted"]
        os.execve(sys.executable, command, environment_for(arguments.peer, arguments.alone))
    serve(arguments.peer.partition("_")[0], SUITES[arguments.programs][arguments.peer])


if __name__ == "__main__":
    main()
