"""Statistics of groups, and sets."""

from collections.abc import Callable
from typing import Any

import differences as differ
import numpy as np
from program import Array, Expected, Program, Skip, draws

from operations.selecting import large_neighbours

SEGMENTS = 4


def each_segment(function: Callable[[Array], Array], a: Array, ids: Array) -> Array:
    differ.within(ids, 0, SEGMENTS)
    return np.stack([function(a[ids == i]) for i in range(SEGMENTS)])


@draws("segment_min segment_max")
def segment_extreme(p: Program, name: str) -> None:
    def numpy(a: Array, ids: Array, _: int) -> Any:
        function = getattr(np, name.removeprefix("segment_"))
        start = differ.far_end(name, a.dtype)
        result = each_segment(lambda rows: function(rows, 0, initial=start), a, ids)
        return differ.either_zero(result, a) if differ.is_floating(a) else result

    a = p.array(rank=1)
    p.call(name, numpy, a, p.indices(a.shape[:1], SEGMENTS, False), SEGMENTS)


@draws("segment_mean")
def segment_mean(p: Program, name: str) -> None:
    def numpy(a: Array, ids: Array, _: int) -> Expected:
        def function(x: Array) -> Array:
            return each_segment(lambda rows: np.mean(rows, 0), x, ids)

        return differ.compensated(function, differ.in_f64(a)[0], 1)

    a = p.array(rank=1)
    p.call(name, numpy, a, p.indices(a.shape[:1], SEGMENTS, False), SEGMENTS)


@draws("segment_var")
def segment_var(p: Program, name: str) -> None:
    def numpy(a: Array, ids: Array, _: int, correction: int) -> Expected:
        def variance(rows: Array) -> Array:
            # Long double has too few spare bits for the deviations of f64 from a far mean.
            return np.var(rows - rows[:1], 0, ddof=correction)

        (x,) = differ.in_f64(a)
        expected = differ.accurate(lambda x: each_segment(variance, x, ids), x.dtype, [x], 3)
        return differ.unless_squares_overflow(expected, len(a))

    a = p.array(rank=1)
    p.call(name, numpy, a, p.indices(a.shape[:1], SEGMENTS, False), SEGMENTS, p.randint(0, 1))


@draws("histogram2d", 2)
def histogram2d(p: Program, name: str) -> None:
    def numpy(x: Array, y: Array, rows: int, columns: int, lo: Any, hi: Any) -> Array:
        bounds = None if lo is None else (lo, hi)
        edges = []
        for a, bins in ((x, rows), (y, columns)):
            if a.dtype == bool:
                raise Skip
            edges.append(np.histogram_bin_edges(*differ.binned(a[~np.isnan(a)], bins, bounds)))
        return np.histogram2d(x.ravel(), y.ravel(), edges)[0].astype(np.int64)

    x = p.array()
    bounds = p.choice([(None, None), (-1.0, 3.0), (-4.5, 7.3)])
    p.call(name, numpy, x, p.array(x.shape), p.randint(1, 7), p.randint(1, 7), *bounds)


@draws("unique_values unique_counts unique_inverse unique_all", 2)
def unique(p: Program, name: str) -> None:
    def numpy(a: Array) -> Array:
        # Only with the indices is NumPy's sort stable, and so sure to keep the first zero.
        found = np.unique_all(a)
        field = {"all": "indices", "inverse": "inverse_indices"}.get(name[7:], name[7:])
        return getattr(found, field)

    p.call(name, numpy, large_neighbours(p) if p.one_in(5) else p.array())


@draws("isin", 3)
def isin(p: Program, name: str) -> None:
    def numpy(a: Array, b: Array, invert: bool) -> Array:
        a, b = differ.as_less_compares(a, b)
        return np.isin(a, b, invert=invert)

    a, b = (large_neighbours(p) if p.one_in(4) else p.array() for _ in range(2))
    p.call(name, numpy, a, b, p.one_in(3))
