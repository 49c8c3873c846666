"""The programs of slices.cpp, line for line in NumPy."""

from typing import Any

import numpy as np
from peer_server import Formula

MID, LO, HI = slice(1, -1), slice(0, -2), slice(2, None)
RESIDUAL = 1e-8
DIFFUSION_STEPS, DIFFUSION = 20, 0.8
GRAVITY, HALF_STEP = 9.81, 0.05


def gaussian_elimination(system: Any) -> Any:
    a = system.copy()
    n = len(a)
    for k in range(n - 1):
        p = k + np.abs(a[k:, k]).argmax()
        a[[k, p]] = a[[p, k]]
        factors = a[k + 1 :, k] / a[k, k]
        a[k + 1 :, k:] -= factors[:, None] * a[k, k:]
    x = np.zeros(n)
    for i in range(n - 1, -1, -1):
        x[i] = (a[i, n] - a[i, i + 1 : n].dot(x[i + 1 :])) / a[i, i]
    return (x,)


def gram_schmidt(columns: Any) -> Any:
    q = columns.copy()
    n = q.shape[1]
    r = np.zeros((n, n))
    for k in range(n):
        r[k, k] = np.linalg.norm(q[:, k])
        q[:, k] /= r[k, k]
        r[k, k + 1 :] = q[:, k] @ q[:, k + 1 :]
        q[:, k + 1 :] -= q[:, k, None] * r[k, k + 1 :]
    return q, r


def conjugate_gradients(values: Any, columns: Any, starts: Any, b: Any) -> Any:
    x, r, p = np.zeros_like(b), b.copy(), b
    squared = r @ r
    enough = RESIDUAL * RESIDUAL * squared
    steps = 0
    while squared > enough:
        product = np.add.reduceat(values * p.take(columns), starts[:-1])
        alpha = squared / (p @ product)
        x += alpha * p
        r -= alpha * product
        before, squared = squared, r @ r
        p = r + squared / before * p
        steps += 1
    return x, steps


def crank_nicolson(start: Any) -> Any:
    u = start.copy()
    n, r = len(u) - 2, DIFFUSION
    g = [1 / (1 + 2 * r)]
    while len(g) < n:
        g.append(1 / (1 + 2 * r - r * r * g[-1]))
    for _ in range(DIFFUSION_STEPS):
        d = (1 - 2 * r) * u[MID, MID] + r * (u[MID, LO] + u[MID, HI])
        d[0] *= g[0]
        for i in range(1, n):
            d[i] = (d[i] + r * d[i - 1]) * g[i]
        for i in range(n - 2, -1, -1):
            d[i] += r * g[i] * d[i + 1]
        u[MID, MID] = d
        d = (1 - 2 * r) * u[MID, MID] + r * (u[LO, MID] + u[HI, MID])
        d[:, 0] *= g[0]
        for j in range(1, n):
            d[:, j] = (d[:, j] + r * d[:, j - 1]) * g[j]
        for j in range(n - 2, -1, -1):
            d[:, j] += r * g[j] * d[:, j + 1]
        u[MID, MID] = d
    return (u,)


def shallow_water(h: Any, steps: Any) -> Any:
    def across(f: Any) -> Any:
        return np.roll(f, -1, 1) - np.roll(f, 1, 1)

    def up(f: Any) -> Any:
        return np.roll(f, -1, 0) - np.roll(f, 1, 0)

    u, v = np.zeros_like(h), np.zeros_like(h)
    centre = len(h) // 2
    probes, energies = [], []
    for _ in range(steps):
        du = u * across(u) + v * up(u) + GRAVITY * across(h)
        dv = u * across(v) + v * up(v) + GRAVITY * up(h)
        u -= HALF_STEP * du
        v -= HALF_STEP * dv
        h = h - HALF_STEP * (across(h * u) + up(h * v))
        probes.append(h[centre, centre])
        energies.append(0.5 * (h * (u * u + v * v + GRAVITY * h)).sum())
    return h, u, v, np.array(probes), np.array(energies)


def edit_distance(a: Any, b: Any) -> Any:
    n, m = len(a), len(b)
    backwards = b[::-1]
    before, last = np.zeros(n + 1), np.ones(n + 1)
    for d in range(2, n + m + 1):
        i, j = max(1, d - m), min(n + 1, d)
        differ = a[i - 1 : j - 1] != backwards[m - d + i : m - d + j]
        gap = np.minimum(last[i - 1 : j - 1], last[i:j]) + 1
        now = np.full(n + 1, d, np.float64)
        now[i:j] = np.minimum(gap, before[i - 1 : j - 1] + differ)
        before, last = last, now
    return (last[n],)


def bilinear_resize(image: Any, height: Any, width: Any) -> Any:
    def resized(a: Any, axis: int, count: int) -> Any:
        extent = a.shape[axis]
        places = np.clip((np.arange(count) + 0.5) * (extent / count) - 0.5, 0, extent - 1)
        below = places.astype(np.int64)
        above = np.minimum(below + 1, extent - 1)
        weight = (places - below).reshape((-1, 1, 1) if axis == 0 else (-1, 1))
        return a.take(below, axis) * (1 - weight) + a.take(above, axis) * weight

    return (np.rint(resized(resized(image, 0, int(height)), 1, int(width))).astype(np.uint8),)


PROGRAMS: dict[str, Formula] = {
    "slices/gaussian_elimination": gaussian_elimination,
    "slices/gram_schmidt": gram_schmidt,
    "slices/conjugate_gradients": conjugate_gradients,
    "slices/crank_nicolson": crank_nicolson,
    "slices/shallow_water_64": shallow_water,
    "slices/shallow_water_1024": shallow_water,
    "slices/edit_distance": edit_distance,
    "slices/bilinear_resize": bilinear_resize,
}
