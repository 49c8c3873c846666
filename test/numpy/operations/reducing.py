"""Reductions and scans."""

from collections.abc import Callable
from functools import partial
from typing import Any

import differences as differ
import numpy as np
from program import Array, Expected, Program, Variable, draws


def optional_mask(p: Program, a: Variable) -> Variable | None:
    return p.array(p.broadcastable(a.shape), "b") if p.one_in(3) else None


def where(keep: Any) -> Any:
    return True if keep is None else keep


@draws("min max nanmin nanmax argmin argmax all any count_nonzero", 2)
def choose(p: Program, name: str) -> None:
    def numpy(a: Array, axis: Any, keepdims: bool, *rest: Any) -> Expected:
        if rest[-1] is None:
            result = np.asarray(getattr(np, name)(a, axis=axis, keepdims=keepdims))
        else:
            result = differ.chosen_among(name, a, rest[-1], axis=axis, keepdims=keepdims)
        return differ.either_zero(result, a) if differ.is_floating(result) else Expected(result)

    a = p.array()
    axis = p.optional_axis(len(a.shape)) if name.startswith("arg") else p.axes(len(a.shape))
    p.call(name, numpy, a, axis, p.one_in(3), None, None, optional_mask(p, a))


def total(function: Callable[..., Array], a: Array, dtype: Any, ulps: float) -> Any:
    """A sum or a mean, whose error is measured against that of the elements' magnitudes."""
    result = np.asarray(function(a, dtype=dtype))
    if not differ.is_floating(result):
        return function(differ.converted(a, result.dtype).astype(result.dtype), dtype=dtype)
    return differ.compensated(function, a.astype(result.dtype), ulps)


@draws("sum nansum exact_sum mean nanmean", 3)
def add_up(p: Program, name: str) -> None:
    def numpy(a: Array, axis: Any, keepdims: bool, dtype: Any, _: None, keep: Any) -> Any:
        function = partial(getattr(np, name.removeprefix("exact_")), where=where(keep))
        return total(
            lambda a, **options: function(a, axis, keepdims=keepdims, **options), a, dtype, 2
        )

    a = p.array()
    dtype = p.dtype("f" if "mean" in name else "biuf") if p.one_in(4) else None
    p.call(name, numpy, a, p.axes(len(a.shape)), p.one_in(3), dtype, None, optional_mask(p, a))


@draws("cumsum", 3)
def cumsum(p: Program, name: str) -> None:
    def numpy(a: Array, axis: Any, dtype: Any) -> Any:
        return total(lambda a, **options: np.cumsum(a, axis, **options), a, dtype, 1)

    a = p.array()
    p.call(name, numpy, a, p.optional_axis(len(a.shape)), p.dtype() if p.one_in(4) else None)


@draws("prod cumprod", 2)
def multiply_up(p: Program, name: str) -> None:
    def numpy(a: Array, axis: Any, *rest: Any) -> Any:
        function = partial(np.prod, where=where(rest[-1])) if name == "prod" else np.cumprod
        result = function(a, axis)
        if not differ.is_floating(a):
            return result
        return differ.product(lambda x: function(x, axis), a)

    a = p.array()
    if name == "prod":
        p.call(name, numpy, a, p.axes(len(a.shape)), False, None, None, optional_mask(p, a))
    else:
        p.call(name, numpy, a, p.optional_axis(len(a.shape)), None)


@draws("var stddev nanvar nanstd norm", 2)
def spread(p: Program, name: str) -> None:
    def numpy(a: Array, axis: Any, keepdims: bool, _: None, correction: int, keep: Any) -> Expected:
        def function(x: Array) -> Array:
            if name == "norm":
                return np.sqrt(np.sum(x * x, axis, keepdims=keepdims, where=where(keep)))
            return getattr(np, name.removesuffix("dev"))(
                x, axis, keepdims=keepdims, ddof=correction, where=where(keep)
            )

        (x,) = differ.in_f64(a)
        # Long double has too few spare bits for the deviations of f64 from a far mean.
        noise = np.max(np.abs(x[np.isfinite(x)]), initial=0).astype(np.longdouble) * 2.0**-60
        scale = (noise**2 if name.endswith("var") else noise) / np.finfo(x.dtype).eps
        return differ.accurate(function, x.dtype, [x], 2, scale * (x.dtype == float))

    a = p.array()
    p.call(
        name,
        numpy,
        a,
        p.axes(len(a.shape)),
        p.one_in(3),
        None,
        p.randint(0, 1),
        optional_mask(p, a),
    )


@draws("cummin cummax")
def running_extreme(p: Program, name: str) -> None:
    def numpy(a: Array, axis: int | None, _: None) -> Expected:
        function = np.minimum if name == "cummin" else np.maximum
        return differ.either_zero(
            function.accumulate(*((a.ravel(),) if axis is None else (a, axis))), a
        )

    a = p.array()
    p.call(name, numpy, a, p.optional_axis(len(a.shape)), None)


@draws("dot vecdot", 2)
def dot(p: Program, name: str) -> None:
    def numpy(a: Array, b: Array, axis: int) -> Any:
        result = np.vecdot(a, b, axis=axis)
        if not differ.is_floating(result):
            return result
        a, b = (np.moveaxis(x, axis, -1).astype(result.dtype) for x in (a, b))
        return differ.compensated(
            lambda x: np.sum(x, -1), a.astype(np.longdouble) * b, 2, result.dtype
        )

    a = p.array(rank=1)
    axis = -1 if name == "dot" else p.axis(len(a.shape))
    shape = p.broadcastable(a.shape[:-1]) + a.shape[-1:] if axis == -1 else a.shape
    p.call(name, numpy, a, p.array(p.near(shape)), axis)


@draws("trace")
def trace(p: Program, name: str) -> None:
    def numpy(a: Array, offset: int, dtype: Any) -> Any:
        diagonals = np.linalg.diagonal(a, offset=offset)
        return total(lambda x, **options: np.sum(x, -1, **options), diagonals, dtype, 2)

    a = p.array(rank=1 if p.one_in(10) else 2)
    p.call(name, numpy, a, p.randint(-3, 3), p.dtype() if p.one_in(4) else None)
