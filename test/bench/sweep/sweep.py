"""Times single operations in Ingot and in NumPy, on the same arrays and taking turns.

A kind is OPERATION/TYPE/LAYOUT. Each figure is NumPy's time over Ingot's, so above 1 Ingot is
faster. Results are compared up to 256K elements. Ingot uses INGOT_THREADS threads, and NumPy one.
"""

import argparse
import ctypes
import functools
import math
import re
import sys
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

TYPES = {
    "bool": np.bool_,
    "u8": np.uint8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
}
INTEGERS = ("u8", "i16", "i32", "i64")
REALS = ("f16", "f32", "f64")
NUMBERS = INTEGERS + REALS
ALL = tuple(TYPES)
LAYOUTS = ("contiguous", "transposed", "reversed", "strided", "broadcast", "nx3", "pow2")
SIZES = {"1K": 1 << 10, "16K": 1 << 14, "256K": 1 << 18, "16M": 1 << 24}
LEAST_JUDGED = SIZES["16K"]
MOST_COMPARED = SIZES["256K"]
# Two runs of the same loop differ by about this much.
LEVEL = 0.95
TURN_SECONDS = 5e-4


@dataclass
class Operation:
    """NumPy's form of an operation in operations.cpp."""

    formula: Callable[[Any, Any, Any], Any]
    types: tuple[str, ...] = ALL
    # Layouts matter to how elements are walked, so only one operation of each sort takes them all.
    layouts: tuple[str, ...] = LAYOUTS[:1]


def unary(function: Any, types: tuple[str, ...] = ALL) -> Operation:
    return Operation(lambda a, b, mask: function(a), types)


def binary(function: Any, types: tuple[str, ...] = ALL) -> Operation:
    return Operation(lambda a, b, mask: function(a, b), types)


def with_number(function: Any, number: int, types: tuple[str, ...]) -> Operation:
    return Operation(lambda a, b, mask: function(a, number), types)


def cast(to: str) -> Operation:
    return Operation(lambda a, b, mask: a.astype(TYPES[to]), tuple(t for t in ALL if t != to))


def walks(name: str, layouts: tuple[str, ...] = LAYOUTS) -> dict[str, Operation]:
    method = getattr(np.ndarray, name)
    return {
        name: Operation(lambda a, b, mask: method(a), ALL, layouts),
        name + "_0": Operation(lambda a, b, mask: method(a, 0), ALL, layouts),
        name + "_1": Operation(lambda a, b, mask: method(a, 1), ALL, layouts),
    }


OPERATIONS = {
    "copy": Operation(lambda a, b, mask: a.copy(), ALL, LAYOUTS),
    "add": Operation(lambda a, b, mask: a + b, ALL, LAYOUTS),
    "multiply": binary(np.multiply, NUMBERS),
    "add_number": Operation(lambda a, b, mask: a + 3, NUMBERS, LAYOUTS),
    "divide": binary(np.divide, NUMBERS),
    "floor_divide": binary(np.floor_divide, NUMBERS),
    "floor_divide_number": with_number(np.floor_divide, 7, NUMBERS),
    "remainder_number": with_number(np.remainder, 7, NUMBERS),
    "negative": unary(np.negative, NUMBERS),
    "abs": unary(np.abs, NUMBERS),
    "maximum": binary(np.maximum, NUMBERS),
    "clip": Operation(lambda a, b, mask: a.clip(20, 70), NUMBERS),
    "and": binary(np.bitwise_and, ("bool", *INTEGERS)),
    "invert": unary(np.invert, ("bool", *INTEGERS)),
    "shift": with_number(np.right_shift, 2, INTEGERS),
    "less": binary(np.less),
    "equal_number": with_number(np.equal, 7, NUMBERS),
    "isnan": unary(np.isnan, REALS),
    "where": Operation(lambda a, b, mask: np.where(mask, a, b)),
    **{"to_" + to: cast(to) for to in ALL if to != "i16"},
    **{f: unary(getattr(np, f), REALS) for f in ("floor", "sqrt", "exp", "log", "sin", "tanh")},
    "pow": binary(np.power, REALS),
    **walks("sum"),
    "mean": unary(np.ndarray.mean, NUMBERS),
    "var": unary(np.ndarray.var, NUMBERS),
    **walks("max"),
    **walks("argmax", ("contiguous", "nx3")),
    "count_nonzero": unary(np.count_nonzero),
    # No element is zero, so `any` is decided by the first, and `all` by the last.
    "any": unary(np.ndarray.any),
    "all": unary(np.ndarray.all),
    **walks("cumsum", ("contiguous", "nx3", "pow2")),
}


@functools.lru_cache(maxsize=3)
def elements(dtype: str, count: int, seed: int) -> Any:
    """Numbers from 1 to 100, in a pattern too long for a branch predictor to learn."""
    values = np.random.default_rng(seed).uniform(1, 100, min(count, 1_000_003))
    pattern = values > 50 if dtype == "bool" else values.astype(TYPES[dtype])
    return np.resize(pattern, count)


def laid_out(flat: Any, layout: str, size: int, is_first: bool) -> Any:
    """About `size` of the elements. Only the first operand is transposed or broadcast."""
    columns = {"nx3": 3, "pow2": math.isqrt(size)}.get(layout, math.isqrt(size) * 4 // 5)
    rows = size // columns
    if layout == "strided":
        return flat[: 2 * rows * columns].reshape(rows, 2 * columns)[:, ::2]
    matrix = flat[: rows * columns].reshape(rows, columns)
    if layout == "reversed":
        return matrix[:, ::-1]
    if layout == "transposed" and is_first:
        return matrix.reshape(columns, rows).T
    if layout == "broadcast" and is_first:
        return np.broadcast_to(matrix[0], matrix.shape)
    return matrix


def operands_of(name: str, dtype: str, layout: str, size: int) -> list[Any]:
    flats = [elements(each, 2 * size, seed) for seed, each in enumerate((dtype, dtype, "bool"))]
    if name in ("any", "all") and dtype == "bool":
        flats[0] = np.ones(2 * size, bool)
    return [laid_out(flat, layout, size, i == 0) for i, flat in enumerate(flats)]


class Matrix(ctypes.Structure):
    _fields_ = (
        ("dtype", ctypes.c_char_p),
        ("lowest", ctypes.c_void_p),
        *((name, ctypes.c_int64) for name in ("rows", "columns", "row_stride", "column_stride")),
    )


class Ingot:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.sweep_load.restype = ctypes.c_int64
        self.library.sweep_time.restype = ctypes.c_double
        self.size = 0

    def load(self, name: str, dtype: str, operands: list[Any]) -> None:
        matrices = (Matrix * 3)()
        for i, (each, a) in enumerate(zip((dtype, dtype, "bool"), operands, strict=True)):
            lowest = np.lib.array_utils.byte_bounds(a)[0]
            strides = (stride // a.itemsize for stride in a.strides)
            matrices[i] = Matrix(each.encode(), lowest, *a.shape, *strides)
        self.size = self.library.sweep_load(name.encode(), matrices)
        if self.size < 0:
            sys.exit(1)

    def results(self) -> Any:
        values = np.empty(self.size)
        self.library.sweep_results(ctypes.c_void_p(values.ctypes.data))
        return values

    def time(self, calls: int) -> float:
        return float(self.library.sweep_time(ctypes.c_int64(calls)))


def agree(ours: Any, name: str, operands: list[Any]) -> bool:
    formula = OPERATIONS[name].formula
    theirs = np.asarray(formula(*operands))
    if theirs.dtype.kind != "f":
        return bool(np.array_equal(ours, theirs.ravel()))
    if name.startswith(("sum", "cumsum", "mean", "var")):  # NumPy's lose digits as they go
        theirs = np.asarray(formula(*(a.astype(float) for a in operands))).astype(theirs.dtype)
    tolerance = max(8 * float(np.finfo(theirs.dtype).eps), 1e-12)
    return bool(np.allclose(ours, theirs.ravel().astype(float), tolerance, 0))


def best_times(contenders: list[Callable[[int], float]], rounds: int) -> list[float]:
    """Seconds for a call of each. Where the first is slow and far behind, one round shows it."""
    best = [time(1) for time in contenders]
    for _ in range(rounds if best[0] < 0.03 or best[0] < 2 * best[1] else 0):
        for i, time in enumerate(contenders):
            calls = math.ceil(TURN_SECONDS / best[i])
            best[i] = min(best[i], time(calls) / calls)
    return best


def measure(ingot: Ingot, name: str, dtype: str, layout: str, size: int) -> list[float]:
    operands = operands_of(name, dtype, layout, size)
    ingot.load(name, dtype, operands)
    if size <= MOST_COMPARED and not agree(ingot.results(), name, operands):
        sys.exit(f"{name}/{dtype}/{layout}: the results for {size} elements differ from NumPy's")
    timer = timeit.Timer(functools.partial(OPERATIONS[name].formula, *operands))
    return best_times([timer.timeit, ingot.time], 7 if size <= MOST_COMPARED else 2)


def kinds(pattern: str, dtype: str) -> Iterator[tuple[str, str]]:
    for name, operation in OPERATIONS.items():
        for layout in operation.layouts if dtype in operation.types else ():
            if re.search(pattern, f"{name}/{dtype}/{layout}"):
                yield name, layout


def sweep(ingot: Ingot, pattern: str, sizes: list[str], shows_times: bool) -> dict[str, Any]:
    """Prints a table for each type, and returns every kind's ratios by size."""

    def cell(theirs: float, ours: float) -> str:
        times = f" ({theirs * 1e6:7.1f} /{ours * 1e6:7.1f})" if shows_times else ""
        return f"{theirs / ours:8.2f}{times}"

    ratios = {}
    print(f"{'':38}" + "".join(f"{size:>8}".ljust(len(cell(1e-6, 1e-6))) for size in sizes))
    for dtype in TYPES:
        chosen = list(kinds(pattern, dtype))
        # Size by size, so that the operands are made once.
        columns = [
            [measure(ingot, name, dtype, layout, SIZES[size]) for name, layout in chosen]
            for size in sizes
        ]
        for (name, layout), *row in zip(chosen, *columns, strict=True):
            kind = f"{name}/{dtype}/{layout}"
            print(f"{kind:38}" + "".join(cell(*times) for times in row), flush=True)
            ratios[kind] = {size: t[0] / t[1] for size, t in zip(sizes, row, strict=True)}
    return ratios


def report(ratios: dict[str, Any], sizes: list[str]) -> None:
    for size in sizes:
        mean = math.exp(np.mean([math.log(row[size]) for row in ratios.values()]))
        print(f"Geometric mean at {size}: {mean:.2f}")
    judged = [size for size in sizes if SIZES[size] >= LEAST_JUDGED]
    if not judged:
        return
    worst = sorted((*min((row[s], s) for s in judged), kind) for kind, row in ratios.items())
    slower = [entry for entry in worst if entry[0] < LEVEL]
    print(f"\n{len(slower)} of {len(ratios)} kinds are below {LEVEL} from 16K elements up:")
    for ratio, size, kind in slower:
        print(f"{kind:38}{ratio:8.2f} at {size}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --sweep", description=__doc__)
    parser.add_argument("module", help=argparse.SUPPRESS)
    parser.add_argument("--filter", default="", help="a regular expression for kinds, as '^sum/f'")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--times", action="store_true", help="add (NumPy / Ingot) microseconds")
    options = parser.parse_args()
    np.seterr(all="ignore")
    ratios = sweep(Ingot(options.module), options.filter, options.sizes, options.times)
    if not ratios:
        sys.exit(f"no kind matches '{options.filter}'")
    report(ratios, options.sizes)


if __name__ == "__main__":
    main()
