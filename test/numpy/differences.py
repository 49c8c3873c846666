"""Every way in which Ingot may differ from NumPy. docs/translation.md has the same list."""

from collections.abc import Callable
from typing import Any

import numpy as np
from program import Array, Expected, Refusal, Skip, Variable


def is_floating(x: Any) -> bool:
    return bool(np.asarray(x).dtype.kind == "f")


def in_f64(*operands: Any) -> list[Any]:
    """Integers that must become floating become f64, where NumPy takes the narrowest that fits."""
    if any(isinstance(x, np.ndarray) and is_floating(x) for x in operands):
        return list(operands)
    return [x.astype(float) if isinstance(x, np.ndarray) else x for x in operands]


def rounded(a: Array) -> Array:
    """`round` keeps booleans, as `floor` does. NumPy gives f16."""
    return np.round(a).astype(a.dtype)


def converted(x: Any, dtype: Any) -> Any:
    """Reals saturate when they become integers. NumPy leaves that undefined."""
    if is_floating(x) and dtype.kind in "iu":
        whole, limits = np.trunc(np.asarray(x, np.longdouble)), np.iinfo(dtype)
        if not np.all((whole >= limits.min) & (whole <= limits.max)):
            raise Skip
    return x


def checked_number(x: Any, dtype: Any) -> Any:
    """An integer number that its type cannot hold is always refused. NumPy sometimes wraps it."""
    if (
        type(x) is int
        and dtype.kind in "iu"
        and not np.iinfo(dtype).min <= x <= np.iinfo(dtype).max
    ):
        raise Refusal(f"{x} is out of range")
    return as_truth(x) if dtype.kind == "b" else converted(x, dtype)


def as_truth(x: Any) -> Any:
    """Any number can be taken as true or false. NumPy refuses integers beyond i64."""
    return x if isinstance(x, np.ndarray) else bool(x)


def beside_booleans(*operands: Any) -> list[Any]:
    """With booleans, an integer beyond i64 is u64. NumPy refuses it."""
    all_booleans = all(x.value.dtype == bool for x in operands if isinstance(x, Variable))
    if all_booleans and any(type(x) is int and x >= 2**63 for x in operands):
        raise Skip
    return list(operands)


def nextafter(a: Any, b: Any) -> Array:
    """From one zero to the other gives the second, as in C. NumPy's f16 gives the first."""
    result = np.nextafter(a, b)
    return np.where(np.equal(a, 0) & (result == 0), np.asarray(b, result.dtype), result)


def within(x: Any, least: float, past: float) -> Any:
    """Indices and counts are checked even if the result is empty, when NumPy does not look."""
    if np.any((x < least) | (x >= past)):
        raise Refusal("out of range")
    return x


def masked(a: Array, mask: Array) -> Array:
    """So is the shape of an empty mask."""
    if mask.shape != a.shape[: mask.ndim]:
        raise Refusal("the mask has another shape")
    return a[mask]


def rounded_once(x: Any, dtype: Any) -> Any:
    """An integer number is rounded once to a floating type. NumPy goes through f64."""
    return np.asarray(x).astype(dtype)[()] if type(x) is int and dtype.kind == "f" else x


def either_zero(result: Array, *operands: Any) -> Expected:
    """-0 is less than +0 in extremes. NumPy gives either, by the length and the processor."""
    has_negative_zero = any(np.any((np.asarray(x) == 0) & np.signbit(x)) for x in operands)
    return Expected(result, tolerance=np.where(has_negative_zero & (result == 0), 5e-324, 0))


def far_end(name: str, dtype: Any) -> Any:
    """An extreme of nothing is the far end of its type's range. NumPy must be given that."""
    is_least = name.endswith("min")
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if is_least else np.iinfo(dtype).min
    return is_least if dtype.kind == "b" else np.inf if is_least else -np.inf


def chosen_among(name: str, a: Array, keep: Array, **axes: Any) -> Array:
    """Positions and counts take a mask too, and the position of nothing is -1."""
    keep = np.broadcast_to(keep, a.shape)
    getattr(np, name)(a, **axes)  # An empty axis is refused under a mask too.
    if name == "count_nonzero":
        return np.asarray(np.count_nonzero(keep & (a != 0), **axes))
    if name in ("all", "any"):
        return np.asarray(getattr(np, name)(a, where=keep, **axes))
    if name.startswith("arg"):
        best = chosen_among(name[3:], a, keep, axis=axes["axis"], keepdims=True)
        hits = keep & ((a == best) | np.isnan(a))
        return np.where(np.any(hits, **axes), np.argmax(hits, **axes), -1)
    start = np.nan if name.startswith("nan") and is_floating(a) else far_end(name, a.dtype)
    return np.asarray(getattr(np, name)(a, where=keep, initial=start, **axes))


def without_nan(x: Any) -> Any:
    """A computed NaN is positive and has no payload. In NumPy that depends on the processor."""
    if np.any(np.isnan(x)):
        raise Skip
    return x


def accurate(
    function: Callable[..., Array], dtype: Any, operands: list[Any], ulps: Any, scale: Any = 0
) -> Expected:
    """Inexact results have Ingot's own error bounds, and round differently from NumPy's.

    So the value is NumPy's in long double. The bound is in ulps of it, or of `scale` if greater.
    """
    value = np.asarray(function(*(np.asarray(x).astype(np.longdouble) for x in operands)))
    size = np.fmax(np.abs(value), scale)
    info = np.finfo(dtype)
    tolerance = (ulps + 1) * np.fmax(size * info.eps, info.smallest_subnormal)
    at_overflow = np.abs(size - info.max) < tolerance
    return Expected(value.astype(dtype), tolerance, at_overflow & np.isfinite(size))


def as_less_compares(a: Any, b: Any) -> list[Any]:
    """Searches and histograms compare as `<` does: integers exactly, and numbers weakly.

    NumPy's take both to f64 if one is u64 and the other signed, and take a number as an array.
    """
    if is_floating(a) or is_floating(b):
        return [
            np.asarray(rounded_once(x, np.result_type(a, b)), np.result_type(a, b)) for x in (a, b)
        ]
    return [np.asarray(x).astype(object) for x in (a, b)]


def compensated(
    function: Callable[..., Array], terms: Array, ulps: float, dtype: Any = None
) -> Expected:
    """Sums are compensated and take another order, so their partial sums may overflow elsewhere."""
    dtype = terms.dtype if dtype is None else dtype
    info = np.finfo(np.promote_types(dtype, np.float32))
    sizes = np.where(np.isfinite(terms), np.abs(terms), 0).astype(np.longdouble)
    # What rounding leaves, in Ingot's errors of errors and in the long double that checks them.
    noise = terms.size * (float(info.eps) ** 2 + 2.0**-63) * function(sizes)
    expected = accurate(function, dtype, [terms], ulps, noise / np.finfo(dtype).eps)
    expected.tolerance = expected.tolerance + terms.size * info.smallest_subnormal
    expected.unspecified = expected.unspecified | (np.sum(sizes) > info.max)
    return expected


def unless_squares_overflow(variances: Expected, count: int) -> Expected:
    """`segment_var` overflows with its sum of squares in f64, which long double does not."""
    is_huge = variances.value.astype(float) > np.finfo(float).max / max(count, 1) / 2
    variances.unspecified = variances.unspecified | is_huge
    return variances


def product(function: Callable[..., Array], a: Array) -> Expected:
    """Products overflow only in their result. Even long double may do so earlier."""
    exponents = np.log2(np.abs(a[np.isfinite(a) & (a != 0)]).astype(float))
    if np.sum(np.abs(exponents)) >= np.finfo(np.longdouble).maxexp:
        raise Skip
    return accurate(function, a.dtype, [a], a.size / 2)


def contracted(function: Callable[..., Array], *operands: Array, dtype: Any = None) -> Any:
    """Matrix products have Ingot's own order, with about 80 roundings at most of any term."""
    plain = np.asarray(function(*operands))
    if dtype is not None and not np.can_cast(plain.dtype, dtype, "same_kind"):
        raise Refusal("the result's type is of a lower kind")
    result = plain.dtype if dtype is None else dtype
    keeps_inputs = all(t.kind == "f" and t.itemsize <= 4 for t in (plain.dtype, result))
    inputs = [x.astype(plain.dtype if keeps_inputs else result) for x in operands]
    if result.kind != "f":
        return function(*inputs)
    info = np.finfo(np.promote_types(result, np.float32))
    sizes = function(*(np.where(np.isfinite(x), abs(x), 0).astype(np.longdouble) for x in inputs))
    underflow = max(x.size for x in inputs) * info.smallest_subnormal
    expected = accurate(function, result, inputs, 1)
    expected.tolerance = expected.tolerance + 40 * info.eps * sizes + underflow
    expected.unspecified = expected.unspecified | (sizes > info.max)
    return expected


def with_lines(a: Array) -> Array:
    """A quantile of no elements is NaN. NumPy refuses some, and drops the levels' axes."""
    if a.size == 0:
        raise Skip
    return a


def as_numbers(a: Array, method: str) -> Array:
    """Booleans can be interpolated too. NumPy refuses that, but for their median."""
    if a.dtype == bool and method in ("linear", "midpoint"):
        raise Skip
    return a


def interpolated(
    function: Callable[[Array, str], Array], a: Array, method: str, dtype: Any
) -> Expected:
    """A quantile is interpolated in f64, never overflows, and beside an infinity is that infinity.

    NumPy subtracts in the elements' type, and gives NaN there.
    """
    wide = a.astype(dtype if a.dtype.kind != "f" else a.dtype).astype(np.longdouble)
    low, high = function(wide, "lower"), function(wide, "higher")
    is_finite = np.isfinite(low) & np.isfinite(high)
    value = np.where(low == high, low, np.where(is_finite, function(wide, method), low + high))
    info = np.finfo(dtype)
    size = np.fmax(np.abs(value) * info.eps, np.fmax(np.abs(low), np.abs(high)) * 2.0**-51)
    tolerance = np.where(is_finite & (low != high), 2 * np.fmax(size, info.smallest_subnormal), 0)
    expected = either_zero(value.astype(dtype), a)
    expected.tolerance = expected.tolerance + tolerance
    return expected


def left_to_right(operands: list[Array]) -> list[Array]:
    """`einsum` takes a pair at a time, so its partial results may leave the type's range.

    NumPy takes a constant factor out of a sum, which hides the NaN of infinite terms that cancel.
    """
    if len(operands) > 1 and any(np.any(np.isinf(x)) for x in operands):
        raise Skip
    sizes = [abs(x[x != 0].astype(float)) for x in operands]
    is_moderate = all(np.all((x > 1e-9) & (x < 1e9)) for x in sizes)
    if len(operands) > 2 and any(map(is_floating, operands)) and not is_moderate:
        raise Skip
    return operands


def beside_zeros(taps: Array) -> Array:
    """The zeros beyond a line are multiplied too, so a tap that is not finite gives NaN there."""
    if not np.all(np.isfinite(taps)):
        raise Skip
    return taps


def exponent(x: Any) -> Any:
    """A negative element of an integer exponent is not refused, since that would evaluate it."""
    if isinstance(x, np.ndarray) and np.any(x < 0):
        raise Skip
    return within(x, 0, np.inf)


def index(x: Any) -> Any:
    """Indices and counts may be u64."""
    return x.astype(np.int64) if isinstance(x, np.ndarray) else x


def exact_length(ids: Array, length: int | None) -> int:
    """The length of `bincount` is exact, and not the least."""
    if length is not None and np.any(ids >= length):
        raise Refusal("an id is too large")
    return length or 0


def for_element(x: Any, target: Array) -> Any:
    """One element, like any slice, takes an array with further axes of extent 1."""
    is_single = isinstance(x, np.ndarray) and x.size == 1 and np.ndim(target) == 0
    return x.reshape(()) if is_single else x


def under_mask(x: Any, a: Array, mask: Array) -> Any:
    """In `a(mask) = x`, an `x` that broadcasts to `a` gives each element its own value."""
    if not isinstance(x, np.ndarray):
        return x
    whole = np.empty(a.shape, x.dtype)
    try:
        whole[...] = x
    except ValueError:
        return x
    return whole[mask]


def listed(x: Any, a: Array, mask: Array) -> Any:
    """The values of `place` may have leading axes of 1, as in any other assignment."""
    while isinstance(x, np.ndarray) and x.ndim > a.ndim - mask.ndim + 1 and x.shape[0] == 1:
        x = x[0]
    return x


def binned(a: Array, bins: Any, bounds: Any) -> tuple[Array, Any, Any]:
    """Equal bins take f16 as f32, and their range leaves NaN out. Any finite range will do."""
    if isinstance(bins, np.ndarray):
        if np.any(np.isnan(bins)):
            raise Refusal("an edge is NaN")
        data, edges = as_less_compares(a, bins)
        return data, edges, None
    data = a.astype(np.float32 if a.dtype == np.float16 else a.dtype)
    if (
        bounds is None
        and data.size > 0
        and np.all(np.isfinite(data))
        and np.isinf(np.ptp(1.0 * data))
    ):
        raise Skip
    try:
        np.histogram_bin_edges(data, bins, bounds)
    except ValueError as error:
        if "Too many bins" in str(error):
            raise Skip from error
    return data, bins, bounds


def arange(start: Any, stop: Any, step: Any, dtype: Any) -> Any:
    """Each element is start + i * step, converted as `astype` does, and integers are exact.

    NumPy steps by the difference of the first two elements. Counting in f32 never adds an element.
    """
    if type(step) is int:
        if step == 0:
            return np.arange(start, stop, step)
        exact = np.array(range(start, stop, step), object)
        if dtype is None:
            dtype = np.dtype(np.int64 if np.all(exact < 2**63) else np.uint64)
            return np.array(exact.tolist(), dtype)
        if dtype.kind == "f":
            return np.array([np.asarray(x).astype(dtype) for x in exact], dtype)
        return (exact % 2**64).astype(np.uint64).astype(dtype)
    wide = [float(x) for x in (start, stop, step)]
    if wide[2] != 0 and 1e6 < (wide[1] - wide[0]) / wide[2] < np.inf:
        raise Skip
    count = len(np.arange(*wide))
    if not all(x.is_integer() for x in wide):
        count = min(count, len(np.arange(start, stop, step)))
    offsets = np.arange(count, dtype=np.longdouble) * wide[2]
    return spaced(lambda x: x + offsets, dtype, wide[:1])


def spaced(function: Callable[..., Array], dtype: Any, bounds: list[float]) -> Expected:
    """A range has its bounds' error. Below f64, a value within f32's rounding of them may be 0."""
    reach = max(map(abs, bounds))
    if dtype == np.float64:
        return accurate(function, dtype, bounds, 1, 2 * np.longdouble(reach))
    expected = accurate(function, dtype, bounds, 1, reach * 2.0**-43 / float(np.finfo(dtype).eps))
    size = np.abs(expected.value.astype(np.longdouble))
    expected.tolerance = expected.tolerance + np.where(size < abs(bounds[0]) * 2.0**-23, size, 0)
    return expected


def linspace(start: Any, stop: Any, count: int, dtype: Any, endpoint: bool) -> Any:
    """Integer bounds beyond 2^53 give exact integers, and finite bounds finite values."""
    values = np.linspace(float(start), float(stop), count, endpoint)
    if dtype.kind == "f":
        if not np.isfinite(float(start)) or not np.isfinite(float(stop)):
            return values.astype(dtype)
        bounds = [float(start), float(stop)]
        return spaced(lambda *x: np.linspace(*x, count, endpoint), dtype, bounds)
    if not any(type(x) is int and abs(x) > 2**53 for x in (start, stop)):
        return converted(np.floor(values), dtype).astype(dtype)
    if type(start) is not int or type(stop) is not int:
        raise Skip
    exact = start + np.arange(count).astype(object) * (stop - start) // max(count - endpoint, 1)
    converted(np.array(exact.tolist(), np.longdouble), dtype)
    return exact.astype(dtype)
