"""Views and assembling."""

import operator
from typing import Any

import differences as differ
import numpy as np
from program import Array, Program, Variable, draws

from operations.selecting import extent


@draws("slice", 10)
def view(p: Program, name: str) -> None:
    a = p.array()
    p.call(name, operator.getitem, a, p.subscript(a.shape))


@draws("reshape", 2)
def reshape(p: Program, name: str) -> None:
    a = p.array()
    shape = [*p.sample(a.shape, len(a.shape)), *[1] * p.one_in(3)]
    if len(shape) > 1 and p.one_in(2):
        shape[:2] = [p.choice([-1, shape[0] * shape[1]])]
    p.call(name, np.reshape, a, p.near(shape))


@draws("permute_dims")
def permute_dims(p: Program, name: str) -> None:
    a = p.array()
    rank = len(a.shape)
    axes = [axis - rank * p.one_in(3) for axis in p.sample(range(rank), rank)]
    p.call(name, np.permute_dims, a, p.near(axes))


@draws("moveaxis")
def moveaxis(p: Program, name: str) -> None:
    a, count = p.array(rank=1), p.randint(1, 2)
    p.call(name, np.moveaxis, a, *([p.axis(len(a.shape)) for _ in range(count)] for _ in range(2)))


@draws("broadcast_to")
def broadcast_to(p: Program, name: str) -> None:
    shape = p.shape()
    p.call(name, np.broadcast_to, p.array(p.broadcastable(shape)), shape)


@draws("expand_dims")
def expand_dims(p: Program, name: str) -> None:
    a, count = p.array(), p.randint(1, 2)
    p.call(name, np.expand_dims, a, [p.axis(len(a.shape) + count) for _ in range(count)])


@draws("squeeze flip")
def along_axes(p: Program, name: str) -> None:
    a = p.array()
    p.call(name, getattr(np, name), a, p.axes(len(a.shape)))


@draws("diagonal")
def diagonal(p: Program, name: str) -> None:
    a = p.array(rank=2)
    p.call(name, np.diagonal, a, p.randint(-3, 3), p.axis(len(a.shape)), p.axis(len(a.shape)))


def resized(p: Program, a: Variable, axis: int | None) -> Variable:
    """An array that can be joined to `a` along the axis."""
    shape = list(a.shape)
    if axis is not None and -len(shape) <= axis < len(shape):
        shape[axis] = p.randint(0, 3)
    return p.array(p.near(shape))


@draws("concat", 8)
def concat(p: Program, name: str) -> None:
    a = p.array()
    axis = p.optional_axis(len(a.shape))
    p.call(name, np.concat, [a, *(resized(p, a, axis) for _ in range(p.randint(0, 3)))], axis)


@draws("stack", 4)
def stack(p: Program, name: str) -> None:
    a = p.array()
    layers = [a, *(p.array(p.near(a.shape)) for _ in range(p.randint(0, 3)))]
    p.call(name, np.stack, layers, p.axis(len(a.shape) + 1))


@draws("promotion", 8)
def promotion(p: Program, _: str) -> None:
    """Narrow types, for which promoting two at a time would depend on their order."""
    types = [p.choice(["i1", "i2", "?"]), p.choice(["u1", "u2"]), p.choice(["f2", "f4"])]
    a, b, c = (p.stored(p.data((3,), np.dtype(dtype))) for dtype in p.sample(types, 3))
    name = p.choice(["concat", "stack", "clip"])
    if name == "clip":
        p.call(name, lambda *x: differ.either_zero(np.clip(*x), *x), a, b, c)
    else:
        p.call(name, getattr(np, name), [a, b, c], 0)


@draws("tile")
def tile(p: Program, name: str) -> None:
    p.call(name, np.tile, p.array(), [p.choice([0, 1, 2, 2, 3]) for _ in range(p.randint(0, 3))])


@draws("repeat", 2)
def repeat(p: Program, name: str) -> None:
    a = p.array()
    axis = p.optional_axis(len(a.shape))
    counts = p.randint(-1, 3) if p.one_in(2) else p.indices(p.near([extent(a, axis)]), 4, False)
    p.call(
        name,
        lambda a, n, axis: np.repeat(a, differ.within(differ.index(n), 0, np.inf), axis),
        a,
        counts,
        axis,
    )


@draws("roll", 2)
def roll(p: Program, name: str) -> None:
    a = p.array(rank=1)
    axes = p.axes(len(a.shape))
    count = len(axes) if isinstance(axes, tuple) and p.one_in(2) else 1
    p.call(name, np.roll, a, [p.randint(-9, 9) for _ in range(count)], axes)


@draws("pad", 4)
def pad(p: Program, name: str) -> None:
    def numpy(a: Array, widths: list[int], mode: Any, x: Any) -> Array:
        options = {"constant_values": x} if mode == "constant" else {}
        return np.pad(a, np.reshape(widths, (-1, 2)), mode, **options)

    a = p.array(rank=1)
    widths = [p.choice([0, 1, 2, 3, 8]) for _ in range(2 * p.choice([1, len(a.shape)]))]
    mode = p.choice(["constant", "edge", "reflect", "symmetric", "wrap"])
    p.call(name, numpy, a, widths, mode, p.choice([0, 1, 7, 2.5]))


@draws("tril triu")
def triangle(p: Program, name: str) -> None:
    p.call(name, getattr(np, name), p.array(rank=1), p.randint(-3, 3))


@draws("diff", 4)
def diff(p: Program, name: str) -> None:
    def numpy(a: Array, axis: int, n: int, before: Any, after: Any) -> Array:
        ends = {"prepend": before, "append": after}
        return np.diff(a, n, axis, **{key: x for key, x in ends.items() if x is not None})

    a = p.array(rank=1)
    axis = p.axis(len(a.shape))
    ends = [
        None if p.one_in(3) else p.array(()) if p.one_in(2) else resized(p, a, axis) for _ in "ab"
    ]
    p.call(name, numpy, a, axis, p.choice([1, 1, 1, 2, 3, 0, -1]), *ends)
