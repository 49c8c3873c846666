"""Indexing with arrays."""

from typing import Any

import differences as differ
import numpy as np
from program import Array, Program, Variable, draws

from operations.assigning import any_sign, updated


def with_arrays(p: Program, a: Variable) -> tuple[Any, ...]:
    """A subscript with at least one array, among integers, slices and the rest."""
    points = p.choice([(), (0,), (3,), (5,), (2, 3)])
    rank = len(a.shape)
    certain = p.randrange(rank)
    items: list[Any] = []
    axis = 0
    while axis < rank:
        form = p.randrange(3 if axis == certain else 8)
        covered = p.randint(0, min(2, rank - axis)) if form == 0 else 1
        if form == 0:
            items.append(p.array(p.near(a.shape[axis : axis + covered]), "b"))
        elif form < 4:
            items.append(p.indices(p.broadcastable(points), a.shape[axis]))
        elif form == 4:
            items.append(p.randint(-1, 1))
        elif form == 5 and ... not in items and axis > certain:
            covered = p.randint(0, rank - axis)
            items.append(...)
        else:
            items.append(p.choice([slice(None), slice(1, None), slice(None, None, -2)]))
        axis += covered
    if p.one_in(5):
        items.insert(p.randint(0, len(items)), None)
    return tuple(items)


def checked(a: Array, at: tuple[Any, ...]) -> tuple[Any, ...]:
    """The subscript for NumPy, after each array has been checked alone."""
    covers = [
        x.ndim
        if isinstance(x, np.ndarray) and x.dtype == bool
        else int(x is not None and x is not ...)
        for x in at
    ]
    axis = 0
    for item, count in zip(at, covers, strict=True):
        if isinstance(item, np.ndarray) and axis + count <= a.ndim:
            if item.dtype == bool:
                differ.masked(np.empty(a.shape[axis:]), item)
            else:
                differ.within(item, -a.shape[axis], a.shape[axis])
        axis += a.ndim - sum(covers) if item is ... else count
    return tuple(x if np.asarray(x).dtype == bool else differ.index(x) for x in at)


def chosen(a: Array, at: tuple[Any, ...]) -> Array:
    return a[checked(a, at)]


@draws("at", 8)
def read(p: Program, name: str) -> None:
    a = p.array(rank=p.randint(1, 4))
    p.call(name, chosen, a, with_arrays(p, a))


@draws("update_at", 8)
def write(p: Program, name: str) -> None:
    def numpy(a: Array, at: tuple[Any, ...], sign: str, x: Any) -> Array:
        # With an ellipsis, a lone mask takes values of any rank that broadcasts.
        return updated(a, checked(a, at) + (...,) * all(x is not ... for x in at), sign, x)

    a = p.array(rank=p.randint(1, 4))
    at = with_arrays(p, a)
    part = p.step("at", chosen, a, at)
    p.call(name, numpy, a, at, any_sign(p), p.operand(part.shape))
