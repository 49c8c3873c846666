"""Sorting. NumPy has no descending sort and no top_k, so those are made of its stable sort."""

import numpy as np
from program import Array, Program, draws


def order(a: Array, axis: int, descending: bool) -> Array:
    np.lib.array_utils.normalize_axis_index(axis, a.ndim)
    keys = (-a if a.dtype.kind == "f" else ~a) if descending else a
    return np.argsort(keys, axis, kind="stable")


def ordered(a: Array, axis: int, descending: bool) -> Array:
    if descending:
        return np.take_along_axis(a, order(a, axis, descending), axis)
    return np.sort(a, axis, kind="stable")


@draws("sort argsort", 2)
def sort(p: Program, name: str) -> None:
    a = p.array()
    p.call(name, ordered if name == "sort" else order, a, p.axis(len(a.shape)), p.one_in(2))


@draws("top_k_values top_k_indices")
def top_k(p: Program, name: str) -> None:
    def numpy(a: Array, k: int, axis: int, smallest: bool) -> Array:
        whole = (ordered if name == "top_k_values" else order)(a, axis, not smallest)
        if k > a.shape[axis]:
            raise ValueError("k is beyond the axis")
        return np.take(whole, np.arange(k), axis)

    a = p.array(rank=1)
    p.call(name, numpy, a, p.randint(0, 4), p.axis(len(a.shape)), p.one_in(2))
