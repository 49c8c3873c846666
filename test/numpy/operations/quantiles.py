"""Medians and quantiles."""

from typing import Any

import differences as differ
import numpy as np
from program import Array, Expected, Program, Skip, Variable, draws

METHODS = ["linear", "lower", "higher", "nearest", "midpoint"]


def lines(p: Program) -> tuple[Variable, Any]:
    """Now and then, lines that are many enough for a network or long enough to be counted."""
    if p.one_in(5):
        shape = p.choice([(300, 9), (260, 4), (1, 66000)])
        return p.stored(p.data(shape, p.dtype("iuff"))), 1
    a = p.array()
    return a, p.axes(len(a.shape))


@draws("median nanmedian")
def median(p: Program, name: str) -> None:
    def numpy(a: Array, axis: Any, keepdims: bool) -> Expected:
        plain = getattr(np, name)(differ.with_lines(a), axis, keepdims=keepdims)
        quantile = getattr(np, name.replace("median", "quantile"))
        return differ.interpolated(
            lambda x, method: quantile(x, 0.5, axis, keepdims=keepdims, method=method),
            a,
            "linear",
            plain.dtype,
        )

    p.call(name, numpy, *lines(p), p.one_in(3))


@draws("quantile nanquantile", 2)
def quantile(p: Program, name: str) -> None:
    def numpy(a: Array, q: Any, axis: Any, keepdims: bool, method: str) -> Expected:
        if name == "nanquantile" and isinstance(axis, tuple) and np.ndim(q) > 1:
            raise Skip  # NumPy's nanquantile then puts one axis of the levels last

        def function(x: Array, method: str, numpy_name: str = name) -> Array:
            return getattr(np, numpy_name)(x, q, axis, keepdims=keepdims, method=method)

        # NumPy gives a lone NaN the elements' type, whatever the levels'.
        ones = np.ones_like(differ.as_numbers(differ.with_lines(a), method))
        dtype = function(ones, method, "quantile").dtype
        if method in ("linear", "midpoint") and dtype.kind == "f":
            return differ.interpolated(function, a, method, dtype)
        return differ.either_zero(np.asarray(function(a, method), dtype), a)

    def level() -> float:
        if p.one_in(30):
            return p.choice([-0.1, 1.5, float("nan")])
        return p.choice([0.0, 0.25, 0.5, 1.0, p.random(), p.random()])

    a, axis = lines(p)
    q: Any = level()
    if p.one_in(3):
        shape = p.choice([(), (1,), (3,), (2, 2)])
        q = p.stored(np.reshape([level() for _ in np.ndindex(shape)], shape))
    elif p.one_in(8):
        q = p.randint(0, 1)
    p.call(name, numpy, a, q, axis, p.one_in(3), p.choice(METHODS))


@draws("segment_median")
def segment_median(p: Program, name: str) -> None:
    def numpy(a: Array, ids: Array, segments: int) -> Expected:
        def function(x: Array, method: str) -> Array:
            groups = [x[ids == s] for s in range(segments)]
            nothing = np.full(x.shape[1:], np.nan)
            return np.stack(
                [np.quantile(g, 0.5, 0, method=method) if g.size else nothing for g in groups]
            )

        differ.within(ids, 0, segments)
        return differ.interpolated(function, a, "linear", np.median(np.ones(1, a.dtype)).dtype)

    a = p.array(rank=1)
    segments = p.randint(1, 5)
    p.call(name, numpy, a, p.indices(a.shape[:1], segments, negative=False), segments)
