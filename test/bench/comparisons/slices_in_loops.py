"""The programs of slices.cpp as plain loops on one thread, for Numba to compile."""

from typing import Any

import numpy as np
from peer_server import Formula

from comparisons.slices import DIFFUSION, DIFFUSION_STEPS, GRAVITY, HALF_STEP, RESIDUAL


def gaussian_elimination(system: Any) -> Any:
    a, n = system.copy(), len(system)
    for k in range(n - 1):
        p = k + np.abs(a[k:, k]).argmax()
        for j in range(n + 1):
            a[k, j], a[p, j] = a[p, j], a[k, j]
        for i in range(k + 1, n):
            factor = a[i, k] / a[k, k]
            for j in range(k, n + 1):
                a[i, j] -= factor * a[k, j]
    x = np.zeros(n)
    for i in range(n - 1, -1, -1):
        x[i] = (a[i, n] - (a[i, i + 1 : n] * x[i + 1 :]).sum()) / a[i, i]
    return (x,)


def gram_schmidt(columns: Any) -> Any:
    q, (m, n) = columns.copy(), columns.shape
    r = np.zeros((n, n))
    for k in range(n):
        r[k, k] = np.sqrt((q[:, k] ** 2).sum())
        for i in range(m):
            q[i, k] /= r[k, k]
            for j in range(k + 1, n):
                r[k, j] += q[i, k] * q[i, j]
        for i in range(m):
            for j in range(k + 1, n):
                q[i, j] -= q[i, k] * r[k, j]
    return q, r


def conjugate_gradients(values: Any, columns: Any, starts: Any, b: Any) -> Any:
    x, r, p, product = np.zeros_like(b), b.copy(), b.copy(), np.empty_like(b)
    squared, steps = (r * r).sum(), 0
    enough = RESIDUAL * RESIDUAL * squared
    while squared > enough:
        for i in range(len(b)):
            total = 0.0
            for k in range(starts[i], starts[i + 1]):
                total += values[k] * p[columns[k]]
            product[i] = total
        alpha = squared / (p * product).sum()
        x += alpha * p
        r -= alpha * product
        before, squared = squared, (r * r).sum()
        p = r + squared / before * p
        steps += 1
    return x, steps


def crank_nicolson(start: Any) -> Any:
    u, n, r = start.copy(), len(start) - 1, DIFFUSION
    d, g = np.zeros_like(u), np.zeros(n)
    for i in range(1, n):
        g[i] = 1 / (1 + 2 * r - r * r * g[i - 1])
    for _ in range(2 * DIFFUSION_STEPS):
        for i in range(1, n):
            for j in range(1, n):
                known = (1 - 2 * r) * u[i, j] + r * (u[i, j - 1] + u[i, j + 1])
                d[i, j] = (known + r * d[i - 1, j]) * g[i]
        for i in range(n - 1, 0, -1):
            for j in range(1, n):
                d[i, j] += r * g[i] * d[i + 1, j]
        u = d.T.copy()
    return (u,)


def shallow_water(start: Any, steps: Any) -> Any:
    h, n = start.copy(), len(start)
    u, v, h1, u1, v1 = h * 0, h * 0, h * 0, h * 0, h * 0
    probes, energies = np.zeros(steps.item()), np.zeros(steps.item())
    for step in range(len(probes)):
        # A negative index wraps, so i + 1 - n is the periodic neighbour.
        for i in range(n):
            for j in range(n):
                east, west, north, south = (i, j + 1 - n), (i, j - 1), (i + 1 - n, j), (i - 1, j)
                du = u[i, j] * (u[east] - u[west]) + v[i, j] * (u[north] - u[south])
                dv = u[i, j] * (v[east] - v[west]) + v[i, j] * (v[north] - v[south])
                u1[i, j] = u[i, j] - HALF_STEP * (du + GRAVITY * (h[east] - h[west]))
                v1[i, j] = v[i, j] - HALF_STEP * (dv + GRAVITY * (h[north] - h[south]))
        u, v, u1, v1, energy = u1, v1, u, v, 0.0
        for i in range(n):
            for j in range(n):
                east, west, north, south = (i, j + 1 - n), (i, j - 1), (i + 1 - n, j), (i - 1, j)
                across = h[east] * u[east] - h[west] * u[west]
                depth = h[i, j] - HALF_STEP * (across + (h[north] * v[north] - h[south] * v[south]))
                h1[i, j] = depth
                energy += depth * (u[i, j] ** 2 + v[i, j] ** 2 + GRAVITY * depth)
        h, h1 = h1, h
        probes[step], energies[step] = h[n // 2, n // 2], 0.5 * energy
    return h, u, v, probes, energies


def edit_distance(a: Any, b: Any) -> Any:
    row = np.arange(len(b) + 1.0)
    for i in range(len(a)):
        corner, row[0] = row[0], i + 1
        for j in range(len(b)):
            best = min(min(row[j], row[j + 1]) + 1, corner + (a[i] != b[j]))
            corner, row[j + 1] = row[j + 1], best
    return (row[-1],)


def bilinear_resize(image: Any, height: Any, width: Any) -> Any:
    rows, columns, channels = image.shape
    out = np.empty((height.item(), width.item(), channels), np.uint8)
    for i in range(out.shape[0]):
        y = max((i + 0.5) * (rows / out.shape[0]) - 0.5, 0.0)
        top, bottom, wy = image[int(y)], image[min(int(y) + 1, rows - 1)], y - int(y)
        for j in range(out.shape[1]):
            x = max((j + 0.5) * (columns / out.shape[1]) - 0.5, 0.0)
            x0, x1, wx = int(x), min(int(x) + 1, columns - 1), x - int(x)
            for c in range(channels):
                left = top[x0, c] * (1 - wy) + bottom[x0, c] * wy
                right = top[x1, c] * (1 - wy) + bottom[x1, c] * wy
                out[i, j, c] = np.rint(left * (1 - wx) + right * wx)
    return (out,)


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
