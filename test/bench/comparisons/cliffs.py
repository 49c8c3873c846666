"""The programs of cliffs.cpp, line for line in NumPy."""

from typing import Any

import numpy as np
from peer_server import Formula

STENCIL_STEPS = 20
BINS = 256


def row_sweep(start: Any) -> Any:
    x = start.copy()
    for i in range(1, len(x)):
        x[i] += 0.5 * x[i - 1]
    return (x,)


def growing_dot(x: Any) -> Any:
    total = 0.0
    for k in range(1, len(x) + 1):
        total += x[:k].dot(x[:k])
    return (total,)


def stored_element(x: Any) -> Any:
    total = 0.0
    for i in range(len(x)):
        total += x.item(i)
    return (total,)


def roll_step(u: Any, _with_halo: Any) -> Any:
    for _ in range(STENCIL_STEPS):
        u = 0.2 * (u + np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, 1, 1) + np.roll(u, -1, 1))
    return (u,)


def shifted_chain(e: Any) -> Any:
    for s in (1, 2, 4, 8, 16, 32, 64, 128):
        e = e + 0.5 * np.pad(e[:-s], (s, 0))
    return (e,)


PROGRAMS: dict[str, Formula] = {
    "cliffs/row_sweep": row_sweep,
    "cliffs/growing_dot": growing_dot,
    "cliffs/stored_element": stored_element,
    "cliffs/roll_step": roll_step,
    "cliffs/sibling_dots": lambda x, weights: [x @ w for w in weights],
    "cliffs/take_two_axes": lambda image, rows, columns: (image.take(rows, 0).take(columns, 1),),
    "cliffs/masked_mean": lambda v, mask: (v[mask].mean(),),
    "cliffs/repeat_counts": lambda counts: (np.repeat(np.arange(len(counts)), counts),),
    "cliffs/sorted_segment_sum": lambda v, ids: (np.bincount(ids, v),),
    "cliffs/weighted_histogram": lambda v, w: (np.histogram(v, BINS, (0, 1), weights=w)[0],),
    "cliffs/shifted_chain": shifted_chain,
}
