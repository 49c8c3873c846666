"""The programs of loops.cpp as loops for Numba, with the same arithmetic in the same order.

Without `parallel=True`, `prange` is `range`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit, prange
from peer_server import Formula

B0, B1, B2, A1, A2 = 0.06745527, 0.13491055, 0.06745527, -1.1429805, 0.4128016
DT = 0.005
MODULUS = np.uint32(65521)


def tridiagonal_first(a: Any, b: Any, c: Any, d: Any, x: Any) -> Any:
    n, rows, columns = a.shape
    for j in prange(rows):
        upper = np.empty((n, columns))
        for k in range(columns):
            w = 1 / b[0, j, k]
            upper[0, k], x[0, j, k] = c[0, j, k] * w, d[0, j, k] * w
        for i in range(1, n):
            for k in range(columns):
                w = 1 / (b[i, j, k] - a[i, j, k] * upper[i - 1, k])
                upper[i, k] = c[i, j, k] * w
                x[i, j, k] = (d[i, j, k] - a[i, j, k] * x[i - 1, j, k]) * w
        for i in range(n - 2, -1, -1):
            for k in range(columns):
                x[i, j, k] -= upper[i, k] * x[i + 1, j, k]
    return (x,)


def tridiagonal_last(a: Any, b: Any, c: Any, d: Any, x: Any) -> Any:
    planes, rows, n = a.shape
    for i in prange(planes):
        upper = np.empty(n)
        for j in range(rows):
            above = right = below = 0.0
            for k in range(n):
                w = 1 / (b[i, j, k] - a[i, j, k] * above)
                upper[k] = above = c[i, j, k] * w
                x[i, j, k] = right = (d[i, j, k] - a[i, j, k] * right) * w
            for k in range(n - 1, -1, -1):
                x[i, j, k] = below = x[i, j, k] - upper[k] * below
    return (x,)


def biquad_1(signal: Any, out: Any) -> Any:
    z0, z1 = 0.0, 0.0
    for t in range(len(signal)):
        x = signal[t]
        out[t] = y = B0 * x + z0
        z0, z1 = B1 * x + z1 - A1 * y, B2 * x - A2 * y
    return (out,)


def biquad_64(signal: Any, out: Any) -> Any:
    samples, channels = signal.shape
    z0, z1 = np.zeros(channels), np.zeros(channels)
    for t in range(samples):
        for c in range(channels):
            x = signal[t, c]
            out[t, c] = y = B0 * x + z0[c]
            z0[c], z1[c] = B1 * x + z1[c] - A1 * y, B2 * x - A2 * y
    return (out,)


def gauss_seidel(start: Any, u: Any) -> Any:
    rows, columns = start.shape
    for _ in range(20):
        for i in range(1, rows - 1):
            left = u[i, 0]
            for j in range(1, columns - 1):
                u[i, j] = left = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j + 1] + left)
    return (u,)


def kepler(means: Any, eccentricities: Any, out: Any) -> Any:
    for i in prange(len(means)):
        m, e = means[i], eccentricities[i]
        anomaly = m + e * np.sin(m)
        for _ in range(50):
            change = (anomaly - e * np.sin(anomaly) - m) / (1 - e * np.cos(anomaly))
            anomaly -= change
            if abs(change) <= 1e-12:
                break
        out[i] = anomaly
    return (out,)


def mandelbrot(re: Any, im: Any, out: Any) -> Any:
    for i in prange(len(im)):
        for j in range(len(re)):
            x, y, steps = 0.0, 0.0, 0
            while steps < 500 and x * x + y * y <= 4:
                x, y, steps = x * x - y * y + re[j], 2 * x * y + im[i], steps + 1
            out[i, j] = steps
    return (out,)


@njit(inline="always")
def slope(x: float, y: float, z: float) -> tuple[float, float, float]:
    return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z


@njit(inline="always")
def advanced(x: float, y: float, z: float) -> tuple[float, float, float]:
    x1, y1, z1 = slope(x, y, z)
    x2, y2, z2 = slope(x + DT / 2 * x1, y + DT / 2 * y1, z + DT / 2 * z1)
    x3, y3, z3 = slope(x + DT / 2 * x2, y + DT / 2 * y2, z + DT / 2 * z2)
    x4, y4, z4 = slope(x + DT * x3, y + DT * y3, z + DT * z3)
    return (
        x + DT / 6 * (x1 + 2 * (x2 + x3) + x4),
        y + DT / 6 * (y1 + 2 * (y2 + y3) + y4),
        z + DT / 6 * (z1 + 2 * (z2 + z3) + z4),
    )


def lorenz_1(x0: Any, y0: Any, z0: Any, steps: Any, out: Any) -> Any:
    x, y, z, n = x0.item(), y0.item(), z0.item(), steps.item()
    xs, ys, zs = out[0], out[1], out[2]
    for t in range(n):
        x, y, z = advanced(x, y, z)
        xs[t], ys[t], zs[t] = x, y, z
    return xs, ys, zs


def lorenz_4096(x0: Any, y0: Any, z0: Any, steps: Any, out: Any) -> Any:
    """The inner loop runs across a block of systems, so it is vectorised and stays in cache."""
    xs, ys, zs, n, block = out[0], out[1], out[2], steps.item(), 512
    for k in prange(len(xs) // block):
        part = slice(k * block, (k + 1) * block)
        x, y, z = xs[part], ys[part], zs[part]
        for _ in range(n):
            for i in range(len(x)):
                x[i], y[i], z[i] = advanced(x[i], y[i], z[i])
    return xs, ys, zs


def checksum(data: Any, out: Any) -> Any:
    """The casts undo Numba's widening to 64 bits, in which a remainder costs more."""
    a, b = np.uint32(1), np.uint32(0)
    for t in range(len(data)):
        a = np.uint32(np.uint32(a + data[t]) % MODULUS)
        b = np.uint32(np.uint32(b + a) % MODULUS)
        out[t] = b << np.uint32(16) | a
    return (out,)


def like_first(first: Any, *_: Any) -> Any:
    return np.empty_like(first)


@dataclass
class Program:
    loops: Formula
    # Allocates their last argument. Numba's own arrays get no huge pages, unlike NumPy's, and
    # faulting them in would take longer than filtering a signal.
    room: Formula = like_first
    has_prange: bool = False

    def compiled(self, parallel: bool) -> Formula:
        # Python's error model tests each divisor, which keeps a loop from being vectorised.
        loops = njit(self.loops, parallel=parallel, error_model="numpy")
        return lambda *inputs: loops(*inputs, self.room(*inputs))


PROGRAMS = {
    "loops/tridiagonal_first": Program(tridiagonal_first, has_prange=True),
    "loops/tridiagonal_last": Program(tridiagonal_last, has_prange=True),
    "loops/biquad_1": Program(biquad_1),
    "loops/biquad_64": Program(biquad_64),
    "loops/gauss_seidel": Program(gauss_seidel, np.copy),
    "loops/kepler": Program(kepler, has_prange=True),
    "loops/mandelbrot": Program(
        mandelbrot, lambda re, im: np.empty((len(im), len(re)), np.int32), has_prange=True
    ),
    "loops/lorenz_1": Program(lorenz_1, lambda x, y, z, steps: np.empty((3, steps))),
    "loops/lorenz_4096": Program(
        lorenz_4096, lambda x, y, z, steps: np.stack([x, y, z]), has_prange=True
    ),
    "loops/checksum": Program(checksum, lambda data: np.empty(len(data), np.uint32)),
}
