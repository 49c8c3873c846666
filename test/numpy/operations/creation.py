"""Creation."""

import math
from typing import Any

import differences as differ
import numpy as np
from program import Array, Program, draws


@draws("zeros ones")
def constant(p: Program, name: str) -> None:
    p.call(name, getattr(np, name), p.shape() + (-1,) * p.one_in(20), p.dtype())


@draws("full full_like", 2)
def full(p: Program, name: str) -> None:
    def numpy(model: Any, x: Any, dtype: Any) -> Array:
        target = model.dtype if dtype is None else dtype
        return getattr(np, name)(model, differ.checked_number(x, target), dtype)

    if name == "full":
        p.call(name, numpy, p.shape(), p.number(), p.dtype())
    else:
        p.call(name, numpy, p.array(), p.number(), p.choice([None, p.dtype()]))


@draws("arange", 8)
def arange(p: Program, name: str) -> None:
    def numpy(start: Any, stop: Any, step: Any, dtype: Any) -> Any:
        return differ.arange(start, stop, step, dtype)

    start: float
    step: float
    count = p.choice([0, 1, 2, 3, 10, 30, 100, -2])
    if p.one_in(2):
        start = p.number("i")
        step = p.choice([1, 1, -1, 2, 3, -7, 0, 2**40 + 1, 2**61 + 1, -(2**61)])
        stop = min(max(start + count * step + p.randint(-1, 1), -(2**63)), 2**64 - 1)
        p.call(name, numpy, start, stop, step, p.choice([None, p.dtype("iuf")]))
        return
    start = p.choice([0, 0, 1, -3, 0.1, 0.3, -2.5, 1000.1, 1e-40, 1e30])
    step = p.choice([0.01, 0.1, 0.3, -0.1, 0.25, 0.7, 1.0, -2.0, 1e-3, 1e29, 1e-41, 0.0])
    stop = float(f"{start + (count + p.choice([0, 0, 0.5])) * step:.12g}")
    if p.one_in(20):
        stop = p.choice([math.inf, math.nan])
    bounds = [np.float32(x) for x in (start, stop, step)] if p.one_in(2) else [start, stop, step]
    p.call(name, numpy, *bounds, p.dtype("f"))


@draws("linspace", 6)
def linspace(p: Program, name: str) -> None:
    start, stop = (p.choice([p.number("if"), p.randint(-1000, 1000)]) for _ in range(2))
    if type(start) is int and p.one_in(3):
        stop = min(start + p.randint(0, 50), 2**64 - 1)
    elif p.one_in(8):
        start, stop = p.sample([-1.7e308, 1.2e308], 2)
    count = p.choice([-1, 0, 1, 2, 3, 7, 11, 31, 50])
    p.call(name, differ.linspace, start, stop, count, p.dtype("iuff"), not p.one_in(3))


@draws("eye")
def eye(p: Program, name: str) -> None:
    p.call(name, np.eye, p.randint(-1, 5), p.randint(0, 5), p.randint(-6, 6), p.dtype())


@draws("meshgrid")
def meshgrid(p: Program, name: str) -> None:
    vectors = [p.array((p.randint(0, 4),)) for _ in range(p.randint(1, 3))]
    order, which = p.choice(["xy", "ij"]), p.randrange(len(vectors))
    p.call(name, lambda v, o, i: np.meshgrid(*v, indexing=o)[i], vectors, order, which)
