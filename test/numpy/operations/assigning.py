"""Assignment."""

import operator
from collections.abc import Callable
from typing import Any

import differences as differ
import numpy as np
from program import Array, Program, Variable, draws

from operations.selecting import lines, mask_for, taken

UPDATES: dict[str, Callable[[Any, Any], Any]] = {
    "+=": operator.iadd,
    "-=": operator.isub,
    "*=": operator.imul,
    "/=": operator.itruediv,
    "%=": operator.imod,
    "&=": operator.iand,
    "|=": operator.ior,
    "^=": operator.ixor,
    "<<=": operator.ilshift,
    ">>=": operator.irshift,
}


def updated(a: Array, at: Any, sign: str, x: Any) -> Array:
    if sign == "=":
        a[at] = differ.checked_number(differ.for_element(x, a[at]), a.dtype)
    else:
        a[at] = UPDATES[sign](np.asarray(a[at]), x)
    return a


def any_sign(p: Program) -> str:
    return p.choice(["=", "=", "=", "+=", p.choice(list(UPDATES))])


@draws("update", 3)
def update(p: Program, name: str) -> None:
    a = p.array()
    sign = p.choice(list(UPDATES))
    p.call(name, lambda a, sign, x: updated(a, ..., sign, x), a, sign, p.operand(a.shape))


@draws("update_slice", 10)
def update_slice(p: Program, name: str) -> None:
    a = p.array()
    at = p.subscript(a.shape)
    part = p.step("slice", operator.getitem, a, at)
    x = p.step("flip", np.flip, part, None) if p.one_in(5) else p.operand(part.shape)
    p.call(name, updated, a, at, any_sign(p), x)


def rearranged(p: Program, chosen: Variable) -> Variable:
    """As many values, computed from those that a mask chose."""
    form = p.randrange(7)
    if form == 0:
        return p.step("roll", np.roll, chosen, [p.randint(-2, 2)], 0)
    if form == 1:
        return p.step("flip", np.flip, chosen, 0)
    if form == 2:
        return p.step("add", np.add, chosen, p.array(chosen.shape))
    if form == 3:
        at = p.indices(chosen.shape[:1], chosen.shape[0])
        return p.step("take", taken, chosen, at, 0)
    if form == 4:
        return p.step("update_slice", updated, chosen, (slice(0, 1),), "=", 1)
    tail = p.step("slice", operator.getitem, chosen, (slice(1, None),))
    if form == 5:
        head = p.step("slice", operator.getitem, chosen, (slice(None, 1),))
        return p.step("concat", np.concat, [tail, head], 0)
    widths = [0, 1] + [0, 0] * (len(chosen.shape) - 1)
    return p.step(
        "pad", lambda a, w, *_: np.pad(a, np.reshape(w, (-1, 2))), tail, widths, "constant", 0
    )


@draws("update_mask", 12)
def update_mask(p: Program, name: str) -> None:
    a = p.array()
    keep = mask_for(p, a)
    chosen = p.step("mask", differ.masked, a, keep)
    is_derived = p.one_in(2)
    x: Any = chosen
    if is_derived:
        for _ in range(p.randint(0, 2)):
            x = rearranged(p, x)
    elif p.one_in(3):
        x = p.number()
    else:
        shape = p.broadcastable(p.choice([a.shape, chosen.shape, chosen.shape]))
        x = p.stored(p.data(shape, p.dtype()))

    def numpy(a: Array, keep: Array, sign: str, x: Any) -> Array:
        return updated(a, keep, sign, x if is_derived else differ.under_mask(x, a, keep))

    p.call(name, numpy, a, keep, any_sign(p), x)


@draws("place", 4)
def place(p: Program, name: str) -> None:
    a = p.array()
    keep = mask_for(p, a)
    chosen = p.step("mask", differ.masked, a, keep)

    def numpy(a: Array, keep: Array, x: Any) -> Array:
        return updated(a, keep, "=", differ.listed(x, a, keep))

    p.call(name, numpy, a, keep, p.operand(chosen.shape))


@draws("put", 2)
def put(p: Program, name: str) -> None:
    def numpy(a: Array, at: Array, x: Any) -> Array:
        np.put(a, differ.index(at), differ.checked_number(x, a.dtype) if at.size else 0)
        return a

    a = p.array()
    at = p.indices(p.choice([(), (0,), (3,), (2, 4)]), a.value.size)
    p.call(name, numpy, a, at, p.number() if p.one_in(3) else p.array((p.randint(1, 9),)))


@draws("put_along_axis", 2)
def put_along_axis(p: Program, name: str) -> None:
    def numpy(a: Array, at: Array, x: Any, axis: int) -> Array:
        at = differ.within(at, -a.shape[axis], a.shape[axis])
        np.put_along_axis(a, at, differ.checked_number(x, a.dtype), axis)
        return a

    a = p.array(rank=1)
    at, axis = lines(p, a)
    p.call(name, numpy, a, at, p.operand(at.shape), axis)
