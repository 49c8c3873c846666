"""The transforms of this folder's C++ file in SciPy, ducc0 and FFTW, each on all the cores.

ducc0 and FFTW write into a result that they are given, and FFTW's planning is not timed.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from peer_server import Peer

THREADS = len(os.sched_getaffinity(0))
# FFTW measures its candidates for at most so long. The plans are kept with the peers.
PLANNING_SECONDS = 120
WISDOM = [Path(sys.prefix, f"fftw_wisdom_{name}") for name in ("double", "single", "long")]

Call = Callable[[], Any]


def operands(function: str, x: Any) -> tuple[Any, Any, tuple[int, ...]]:
    """The input, room for the result, and the axes. Complex inputs arrive as pairs of reals."""
    complex_type = np.result_type(x, np.complex64)
    if function == "fft":
        x = x.view(complex_type)
    length = x.shape[-1] if function == "fft" else x.shape[-1] // 2 + 1
    axes = tuple(range(x.ndim)) if function == "rfftn" else (x.ndim - 1,)
    return aligned(x), aligned(np.zeros((*x.shape[:-1], length), complex_type)), axes


def aligned(x: Any) -> Any:
    """A copy that starts on a cache line."""
    room = np.empty(x.nbytes + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + x.nbytes].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


def scipy_call(function: str, x: Any, out: Any, axes: tuple[int, ...]) -> Call:
    import scipy.fft

    return partial(getattr(scipy.fft, function), x, workers=THREADS)


def ducc0_call(function: str, x: Any, out: Any, axes: tuple[int, ...]) -> Call:
    import ducc0

    transform = ducc0.fft.c2c if function == "fft" else ducc0.fft.r2c
    return partial(transform, x, axes=axes, out=out, nthreads=THREADS)


def fftw_call(function: str, x: Any, out: Any, axes: tuple[int, ...]) -> Call:
    import pyfftw

    if all(path.exists() for path in WISDOM):
        pyfftw.import_wisdom([path.read_bytes() for path in WISDOM])
    data = x.copy()  # planning overwrites its arrays
    plan = pyfftw.FFTW(
        x, out, axes, flags=["FFTW_MEASURE"], threads=THREADS, planning_timelimit=PLANNING_SECONDS
    )
    x[...] = data
    for path, wisdom in zip(WISDOM, pyfftw.export_wisdom(), strict=True):
        path.write_bytes(wisdom)
    return partial(plan)


def peer(library: str, make_call: Callable[..., Call]) -> Peer:
    module = __import__(library)

    def prepare(function: str, x: Any) -> Call:
        call = make_call(function, *operands(function, x))
        return lambda: call().view(x.dtype)

    formulas = {name: partial(prepare, name) for name in ("fft", "rfft", "rfftn")}
    details = ""
    if library == "pyfftw":
        details = "with " + module.export_wisdom()[0].split()[0].decode().lstrip("(")
    if library == "ducc0":
        details = f"for {module.misc.cpu_info()['active_profile']}"
    return Peer(dict(formulas), prepares=True, details=details)


PEERS: dict[str, Callable[[], Peer]] = {
    "scipy": partial(peer, "scipy", scipy_call),
    "ducc0": partial(peer, "ducc0", ducc0_call),
    "pyfftw": partial(peer, "pyfftw", fftw_call),
}
