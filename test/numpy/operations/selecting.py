"""Selecting, searching and grouping."""

from typing import Any

import differences as differ
import numpy as np
from program import Array, Program, Variable, draws

from operations.reducing import total


def extent(a: Variable, axis: int | None) -> int:
    rank = len(a.shape)
    return a.shape[axis] if axis is not None and -rank <= axis < rank else int(a.value.size)


def taken(a: Array, at: Array, axis: int | None) -> Array:
    result = np.take(a, differ.index(at), axis)
    length = a.size if axis is None else a.shape[axis]
    differ.within(at, -length, length)
    return result


@draws("take", 3)
def take(p: Program, name: str) -> None:
    a = p.array()
    axis = p.optional_axis(len(a.shape))
    at = p.indices(p.choice([(), (0,), (3,), (5,), (2, 3)]), extent(a, axis))
    p.call(name, taken, a, at, axis)


def lines(p: Program, a: Variable) -> tuple[Variable, int]:
    axis = p.randrange(-len(a.shape), len(a.shape))
    shape = [1 if p.one_in(4) else n for n in a.shape]
    shape[axis] = p.randint(0, 4)
    return p.indices(p.near(shape), a.shape[axis]), axis


@draws("take_along_axis", 2)
def take_along_axis(p: Program, name: str) -> None:
    def numpy(a: Array, at: Array, axis: int) -> Array:
        return np.take_along_axis(a, differ.within(at, -a.shape[axis], a.shape[axis]), axis)

    a = p.array(rank=1)
    p.call(name, numpy, a, *lines(p, a))


@draws("nonzero")
def nonzero(p: Program, name: str) -> None:
    a = p.array()
    p.call(name, lambda a, i: np.nonzero(a)[i], a, p.randrange(max(len(a.shape), 1)))


@draws("compress", 2)
def compress(p: Program, name: str) -> None:
    a = p.array()
    axis = p.optional_axis(len(a.shape))
    length = max(extent(a, axis) + p.choice([0, 0, 0, -1, 1]), 0)

    def numpy(keep: Array, x: Array, axis: int | None) -> Array:
        differ.within(np.flatnonzero(keep), 0, extent(a, axis))
        return np.compress(keep, x, axis)

    p.call(name, numpy, p.array((length,), "bbbif"), a, axis)


def mask_for(p: Program, a: Variable) -> Variable:
    if p.one_in(4):
        return p.step("greater", np.greater, a, p.randint(-1, 2))
    return p.array(p.near(a.shape[: p.choice([len(a.shape), p.randint(0, len(a.shape))])]), "b")


@draws("mask", 3)
def mask(p: Program, name: str) -> None:
    a = p.array()
    p.call(name, differ.masked, a, mask_for(p, a))


def ascending(p: Program, a: Variable, length: int) -> Variable:
    """A sorted vector of any type, often with elements at and beside those of `a`."""
    dtype = p.choice([p.dtype("iuf"), np.dtype(p.choice(["i8", "u8"]))])
    values = p.data((length,), dtype)
    if a.value.size > 0 and not differ.is_floating(a.value) and p.one_in(2):
        values = np.resize(a.value, length).astype(dtype) + (np.arange(length) % 3).astype(dtype)
    return p.stored(np.sort(values))


def large_neighbours(p: Program) -> Variable:
    """Integers that f64 cannot tell apart."""
    values = p.data(p.shape(), np.dtype("u8")) % 16 + p.choice([2**62, 2**63 - 8])
    return p.stored(np.asarray(values).astype(p.choice(["i8", "u8"])))


@draws("searchsorted", 8)
def searchsorted(p: Program, name: str) -> None:
    def numpy(table: Array, values: Any, side: Any) -> Array:
        return np.searchsorted(*differ.as_less_compares(table, values), side)

    a = p.array() if p.one_in(2) else large_neighbours(p)
    table = ascending(p, a, p.choice([0, 1, 2, 5, 16, 33]))
    p.call(name, numpy, table, p.number() if p.one_in(4) else a, p.choice(["left", "right"]))


@draws("histogram", 8)
@draws("histogram_bin_edges", 2)
def histogram(p: Program, name: str) -> None:
    def numpy(a: Array, bins: Any, lo: Any, hi: Any, weights: Any, keep: Any) -> Any:
        keep = np.broadcast_to(True if keep is None else keep, a.shape)
        keep = keep & ~np.isnan(a)
        data, bins, bounds = differ.binned(a[keep], bins, None if lo is None else (lo, hi))
        if name == "histogram_bin_edges":
            return np.histogram_bin_edges(data, bins, bounds)
        counts, edges = np.histogram(data, bins, bounds)
        if weights is None:
            return counts
        # NumPy's weights would be differences of running sums, and so spoil each other's bins.
        slots = np.minimum(np.searchsorted(edges, data, "right"), len(counts)) - 1
        inside = (data >= edges[0]) & (data <= edges[-1])
        return by_group(np.broadcast_to(weights, a.shape)[keep][inside], slots[inside], len(counts))

    a = large_neighbours(p) if p.one_in(6) else p.array()
    bins: Any = p.choice([0, 1, 2, 3, 7, 10, 10, 37])
    lo, hi = None, None
    if name == "histogram" and p.one_in(3):
        bins = ascending(p, a, p.randint(2, 9))
    elif p.one_in(2):
        lo, hi = p.choice([0.0, -1.0, -4.5, 0.1, 3.0]), p.choice([1.0, 3.0, 6.0, 7.3, 300.0, 1e19])
    weights = p.array(p.broadcastable(a.shape)) if name == "histogram" and p.one_in(3) else None
    reads_data = name == "histogram" or (lo is None and a.value.size > 0)
    keep = p.array(p.broadcastable(a.shape), "b") if reads_data and p.one_in(4) else None
    p.call(name, numpy, a, bins, lo, hi, weights, keep)


def by_group(a: Array, ids: Array, count: int) -> Any:
    def function(x: Array, dtype: Any = None) -> Array:
        totals = np.zeros((count, *x.shape[1:]), np.sum(x).dtype)
        np.add.at(totals, ids, x)
        return totals

    return total(function, a, None, 0)


@draws("bincount", 2)
def bincount(p: Program, name: str) -> None:
    def numpy(ids: Array, length: int | None, weights: Any) -> Any:
        counts = np.bincount(differ.index(ids), minlength=differ.exact_length(ids, length))
        return counts if weights is None else by_group(weights, ids, len(counts))

    ids = p.indices((p.choice([0, 1, 5, 40]),), 6, p.one_in(10))
    p.call(name, numpy, ids, p.choice([None, 6, 9]), p.array(ids.shape) if p.one_in(2) else None)


@draws("segment_sum")
def segment_sum(p: Program, name: str) -> None:
    a = p.array(rank=1)
    p.call(name, by_group, a, p.indices(a.shape[:1], 4, False), 4)
