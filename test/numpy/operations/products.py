"""Matrix products, covariances and windows."""

from typing import Any

import differences as differ
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from program import Array, Expected, Program, Skip, draws


def extent(p: Program) -> int:
    return 0 if p.one_in(30) else p.choice([1, 2, 2, 3, 3, 4, 5])


@draws("matmul", 5)
def matmul(p: Program, name: str) -> None:
    def numpy(a: Array, b: Array, dtype: Any) -> Any:
        return differ.contracted(np.matmul, a, b, dtype=dtype)

    a = p.array(rank=1)
    columns = () if p.one_in(4) else (p.choice([extent(p), 17]),)
    batch = p.broadcastable(a.shape[:-2] or (extent(p),) * p.one_in(3)) if columns else ()
    b = p.array(p.near(batch + a.shape[-1:] + columns))
    p.call(name, numpy, a, b, p.dtype() if p.one_in(5) else None)


@draws("einsum", 6)
def einsum(p: Program, name: str) -> None:
    def numpy(word: str, operands: list[Array]) -> Any:
        return differ.contracted(
            lambda *x: np.einsum(word[1:], *x), *differ.left_to_right(operands)
        )

    extents = {label: extent(p) for label in "ijkAB"[: p.randint(1, 5)]}
    batch = tuple(extent(p) for _ in range(p.choice([0, 0, 1, 2])))
    terms, operands = [], []
    for _ in range(p.choice([1, 2, 2, 2, 3, 4])):
        labels = p.choices(list(extents), k=p.choice([0, 1, 2, 2, 3]))
        shape = [1 if p.one_in(15) else extents[label] for label in labels]
        if p.one_in(3):
            place = p.randint(0, len(labels))
            labels.insert(place, "...")
            shape[place:place] = p.broadcastable(batch)
        terms.append("".join(labels))
        operands.append(p.array(tuple(shape)))
    text = ",".join(terms)
    if not p.one_in(3):
        kept = [label for label in [*extents, "..."] if label in text]
        kept = [label for label in kept if not p.one_in(10 if label == "..." else 2)]
        text += "->" + "".join(p.sample(kept, len(kept)))
    if p.one_in(12):
        place = p.randint(0, len(text))
        text = text[:place] + p.choice(["", *"iz,.->1", "->", "..."]) + text[place + p.one_in(2) :]
    # The prefix makes a word of an empty string too.
    p.call(name, numpy, ":" + text, operands)


@draws("tensordot", 2)
def tensordot(p: Program, name: str) -> None:
    def numpy(a: Array, b: Array, left: Any, right: Any) -> Any:
        axes = left if right is None else (left, right)
        return differ.contracted(lambda x, y: np.tensordot(x, y, axes), a, b)

    a = p.array()
    rank = len(a.shape)
    count = p.randint(0, rank)
    others = [extent(p) for _ in range(p.randint(0, 2))]
    if p.one_in(2):
        p.call(name, numpy, a, p.array(p.near([*a.shape[rank - count :], *others])), count, None)
        return
    left = [axis - rank * p.one_in(3) for axis in p.sample(range(rank), count)]
    right = p.sample(range(count + len(others)), count)
    for place, axis in sorted(zip(right, left, strict=True)):
        others.insert(place, a.shape[axis])
    p.call(name, numpy, a, p.array(p.near(others)), left, right)


@draws("outer")
def outer(p: Program, name: str) -> None:
    p.call(name, np.outer, p.array(), p.array())


@draws("matrix_transpose")
def matrix_transpose(p: Program, name: str) -> None:
    p.call(name, np.matrix_transpose, p.array(rank=1))


@draws("cov corrcoef", 2)
def covariances(p: Program, name: str) -> None:
    def numpy(a: Array, rowvar: bool, correction: int) -> Expected:
        def function(x: Array) -> Array:
            if name == "corrcoef":
                return np.corrcoef(x, rowvar=rowvar)
            return np.cov(x, rowvar=rowvar, ddof=correction)

        (x,) = differ.in_f64(a)
        if x.ndim > 2:
            return Expected(function(x))
        work = np.finfo(np.promote_types(x.dtype, np.float32))
        # A shift changes nothing, and gives long double the spare bits that a far mean takes.
        wide = np.atleast_1d(x).astype(np.longdouble)
        shifted = wide - (wide[..., :1] if rowvar else wide[:1])
        spreads = np.sqrt(np.diagonal(np.atleast_2d(function(shifted))))
        scale = np.outer(spreads, spreads).squeeze() * 40 * work.eps / np.finfo(x.dtype).eps
        expected = differ.accurate(function, x.dtype, [shifted], 1, scale)
        # An error that is small beside the spreads may itself overflow.
        expected.unspecified = expected.unspecified | (expected.tolerance > np.finfo(x.dtype).max)
        return expected

    a = p.array(None if p.one_in(3) else (extent(p), p.choice([extent(p), 17, 70])))
    p.call(name, numpy, a, not p.one_in(3), p.randint(0, 2))


@draws("sliding_window", 2)
def sliding_window(p: Program, name: str) -> None:
    a = p.array(rank=1)
    p.call(name, sliding_window_view, a, p.choice([-1, 0, 1, 1, 2, 2, 3, 5]), p.axis(len(a.shape)))


@draws("convolve correlate", 3)
def convolve(p: Program, name: str) -> None:
    def numpy(a: Array, taps: Array, mode: str | None, axis: int) -> Any:
        def function(x: Array, y: Array) -> Array:
            return np.apply_along_axis(getattr(np, name), axis, x, y, *[mode] * bool(mode))

        # apply_along_axis refuses an array without lines.
        if a.size == 0 and a.ndim > 1:
            raise Skip
        if taps.size > a.shape[axis]:
            return differ.contracted(function, differ.beside_zeros(a), taps)
        return differ.contracted(function, a, differ.beside_zeros(taps))

    a = p.array(rank=1)
    taps = p.array((p.choice([extent(p), extent(p), 8, 70]),))
    mode = "wide" if p.one_in(30) else p.choice([None, "full", "same", "same", "valid"])
    p.call(name, numpy, a, taps, mode, p.axis(len(a.shape)))


@draws("conv2d", 2)
def conv2d(p: Program, name: str) -> None:
    def numpy(images: Array, weights: Array, stride: Any, padding: Any, dilation: Any) -> Any:
        def function(x: Array, w: Array) -> Array:
            padded = np.pad(x, [(0, 0), *((n, n) for n in padding), (0, 0)])
            reach = [(n - 1) * step + 1 for n, step in zip(w.shape[:2], dilation, strict=True)]
            windows = sliding_window_view(padded, reach, (1, 2))
            taken = windows[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
            return np.einsum("bhwcyx,yxco->bhwo", taken, w)

        return differ.contracted(function, images, weights)

    images = p.array((extent(p), p.randint(1, 9), p.randint(1, 9), extent(p)))
    weights = p.array((p.randint(1, 3), p.randint(1, 3), images.shape[3], extent(p)))
    options = [(p.randint(least, 2), p.randint(least, 3)) for least in (1, 0, 1)]
    p.call(name, numpy, images, weights, *options)
