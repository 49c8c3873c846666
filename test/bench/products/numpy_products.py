"""The products through NumPy's OpenBLAS, on aligned inputs and into a result that is there."""

import ctypes
import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from peer_server import Formula, Peer

CACHE_LINE = 64
# OpenBLAS's kernels for the widest vectors of x86-64, by the flag in /proc/cpuinfo.
KERNELS = {"avx512vl": {"SkylakeX", "Cooperlake", "SapphireRapids"}, "avx2": {"Haswell", "Zen"}}


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> Any:
    size = math.prod(shape) * dtype.itemsize
    block = np.empty(size + CACHE_LINE, np.uint8)
    start = -block.ctypes.data % CACHE_LINE
    return block[start : start + size].view(dtype).reshape(shape)


def aligned_copy(values: Any) -> Any:
    result = aligned_empty(values.shape, values.dtype)
    result[...] = values
    return result


def matmul(a: Any, b: Any) -> Callable[[], Any]:
    out = aligned_empty((*a.shape[:-1], b.shape[-1]), a.dtype)
    return lambda: np.matmul(a, b, out)


def complex_matmul(a: Any, b: Any) -> Callable[[], Any]:
    """The last axis of each operand, and of the result, holds the two parts."""
    dtype = np.result_type(a.dtype, np.complex64)
    product = matmul(a.view(dtype)[..., 0], b.view(dtype)[..., 0])
    return lambda: product().view(a.dtype)


def layer(x: Any, weight: Any, bias: Any) -> Callable[[], Any]:
    product = matmul(x, weight)
    zeros = np.zeros_like(bias)  # NumPy's vector loop for `maximum` wants two arrays

    def call() -> Any:
        out = product()
        return np.maximum(np.add(out, bias, out=out), zeros, out=out)

    return call


def checked_openblas() -> str:
    """Describes the OpenBLAS that NumPy has loaded, and fails unless it is at its best."""
    paths = re.findall(r"/\S*libscipy_openblas64_\S*", Path("/proc/self/maps").read_text())
    if not paths:
        raise RuntimeError("expected NumPy 2 from PyPI, which brings a recent OpenBLAS")
    library = ctypes.CDLL(paths[0])

    def text(name: str) -> str:
        function = library[f"scipy_openblas_get_{name}64_"]
        function.restype = ctypes.c_char_p
        return str(function().decode())

    kernel, threads = text("corename"), library.scipy_openblas_get_num_threads64_()
    flags = Path("/proc/cpuinfo").read_text().split()
    best = next((names for flag, names in KERNELS.items() if flag in flags), {kernel})
    if kernel not in best:
        raise RuntimeError(f"OpenBLAS runs its {kernel} kernel, and not one of {sorted(best)}")
    if threads < min(len(os.sched_getaffinity(0)), 64):  # the most that this build takes
        raise RuntimeError(f"OpenBLAS leaves cores idle: it has {threads} threads")
    return f"with OpenBLAS {text('config').split()[1]}, {kernel} kernel, {threads} threads"


def peer() -> Peer:
    formulas: dict[str, Formula] = {
        "matmul": matmul,
        "matmul_at": lambda a, b: matmul(a.T, b),
        "matmul_bt": lambda a, b: matmul(a, b.T),
        "layer": layer,
        "complex_matmul": complex_matmul,
    }
    return Peer(formulas, aligned_copy, prepares=True, details=checked_openblas())
