"""A program as it is drawn: its statements, what NumPy makes of each, and their operands."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any
Shape = tuple[int, ...]

TYPES = {
    "boolean": np.dtype(bool),
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)},
    **{f"c{8 * size}": np.dtype(f"c{size}") for size in (8, 16)},
}
NAMES = {dtype: name for name, dtype in TYPES.items()}
MOST_ELEMENTS = 5000

INTEGERS = [0, 1, -1, 2, 3, -7, 64, 127, 128, -129, 255, 256, 65535, 2**24 + 1, 2**31, -(2**31)]
INTEGERS += [2**32, 2**53 + 1, -(2**53) - 1, 2**62 + 25, 2**63 - 1, -(2**63), 2**63, 2**64 - 1]
REALS = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 1.5, 2.5, 0.1, -7.3, 255.5, 65504.0, 65520.0, 2.0**24]
REALS += [2.0**53, 2.0**63, 3e38, -1e300, 6e-8, 1e-40, 5e-324, math.inf, -math.inf, math.nan]


@dataclass(frozen=True)
class Variable:
    number: int
    value: Array

    @property
    def shape(self) -> Shape:
        return tuple(self.value.shape)


@dataclass
class Expected:
    """A result, how far each element may be from it, and the elements that NumPy leaves open."""

    value: Array
    tolerance: Array = 0
    unspecified: Array = False


@dataclass
class Statement:
    text: str
    expected: Expected | Exception


class Skip(Exception):
    """Abandons a statement for which NumPy has no answer to compare with."""


class Refusal(Exception):
    """Says that Ingot documents a refusal where NumPy makes none."""


def written(x: Any) -> str:
    """An argument as statement.hpp reads it."""
    match x:
        case Variable():
            return f"v{x.number}"
        case list() | tuple():
            return f"[{','.join(map(written, x))}]"
        case slice():
            return ":".join("" if part is None else str(part) for part in (x.start, x.stop, x.step))
        case np.dtype():
            return NAMES[x]
        case np.float32():
            return f"{x!s}f"
    return "..." if x is ... else str(x)


def unwrapped(x: Any) -> Any:
    if isinstance(x, list):
        return [unwrapped(item) for item in x]
    if isinstance(x, tuple):
        return tuple(unwrapped(item) for item in x)
    return x.value.copy() if isinstance(x, Variable) else x


class Program(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.statements: list[Statement] = []
        self.variables: list[Variable] = []

    def call(self, name: str, numpy: Callable[..., Any], *arguments: Any) -> Variable | None:
        """Adds a statement. Gives its result, unless Ingot's need not have the same bits."""
        text = " ".join([name, *map(written, arguments)])
        try:
            result = numpy(*map(unwrapped, arguments))
        except (ArithmeticError, IndexError, TypeError, ValueError, Refusal) as error:
            self.statements.append(Statement(text, error))
            return None
        expected = result if isinstance(result, Expected) else Expected(result)
        expected.value = np.asarray(expected.value)
        if expected.value.size > MOST_ELEMENTS:
            raise Skip
        self.statements.append(Statement(text, expected))
        if np.any(expected.tolerance) or np.any(expected.unspecified):
            return None
        self.variables.append(Variable(len(self.statements) - 1, expected.value))
        return self.variables[-1]

    def step(self, name: str, numpy: Callable[..., Any], *arguments: Any) -> Variable:
        """The same for a result that the next statement needs."""
        result = self.call(name, numpy, *arguments)
        if result is None:
            raise Skip
        return result

    def stored(self, value: Array) -> Variable:
        data = "x" + value.tobytes().hex()
        return self.step("array", lambda *_: value, value.dtype, value.shape, data)

    def one_in(self, n: int) -> bool:
        return self.randrange(n) == 0

    def dtype(self, kinds: str = "biuf") -> Any:
        kind = self.choice(kinds)
        return self.choice([dtype for dtype in TYPES.values() if dtype.kind == kind])

    def shape(self, least_rank: int = 0) -> Shape:
        rank = max(self.choice([0, 1, 1, 1, 2, 2, 2, 3, 4]), least_rank)
        extents = [0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5] + [7, 17, 33] * (rank < 3)
        return tuple(self.choice(extents + [70, 1100] * (rank == 1)) for _ in range(rank))

    def data(self, shape: Shape, dtype: Any) -> Array:
        """Small values that often meet, neighbours of a large one, or the type's edge values."""
        if dtype.kind == "c":
            parts = self.data((*shape, 2), np.finfo(dtype).dtype)
            return parts.view(dtype).reshape(shape)
        bits = np.random.PCG64(self.getrandbits(64)).random_raw(math.prod(shape)).reshape(shape)
        small = (bits % 13).astype(np.int64) - (0 if dtype.kind == "u" else 6)
        if dtype.kind == "b":
            return np.asarray(small > self.choice([-7, -4, 0, 0, 4, 6]))
        if dtype.kind == "f":
            info = np.finfo(dtype)
            edges = np.array([*REALS, info.max, info.min, info.tiny, 1 + float(info.eps)], dtype)
            usual = [small, small / 4, (bits >> 11) * 2.0**-50 - 4]
        else:
            info = np.iinfo(dtype)
            held = [x for x in INTEGERS if info.min <= x <= info.max]
            edges = np.array([*held, info.min, info.max], dtype)
            usual = [small, small, small.astype(dtype) + self.choice(edges), bits]
        values = np.asarray(self.choice(usual)).astype(dtype)
        share = self.choice([0, 0, 0, 1, 4, 8])
        return np.where((bits >> 8) % 8 < share, edges[(bits >> 16) % len(edges)], values)

    def array(self, shape: Shape | None = None, kinds: str = "biuff", rank: int = 0) -> Variable:
        """An earlier result, or new data, of this shape or else of at least this rank."""
        fitting = [
            v
            for v in self.variables
            if v.value.dtype.kind in kinds and shape in (None, v.shape) and len(v.shape) >= rank
        ]
        if fitting and not self.one_in(3):
            return self.choice(fitting[-3:])
        return self.stored(
            self.data(self.shape(rank) if shape is None else shape, self.dtype(kinds))
        )

    def near(self, shape: Sequence[int]) -> Shape:
        """The shape itself, but for a rare mistake."""
        return self.shape() if self.one_in(25) else tuple(shape)

    def broadcastable(self, shape: Shape) -> Shape:
        if self.one_in(2):
            return self.near(shape)
        return tuple(1 if self.one_in(3) else n for n in shape[self.randint(0, len(shape)) :])

    def number(self, kinds: str = "biiff") -> Any:
        kind = self.choice(kinds)
        if kind == "b":
            return self.one_in(2)
        if kind == "f":
            return self.choice(REALS)
        return self.choice(INTEGERS) if self.one_in(2) else self.randint(-3, 9)

    def operand(self, shape: Shape, kinds: str = "biuff") -> Any:
        if self.one_in(4):
            return self.number(kinds)
        return self.array(self.broadcastable(shape), kinds)

    def axis(self, rank: int) -> int:
        if rank == 0 or self.one_in(30):
            return self.choice([rank + 1, -rank - 2])
        return self.randrange(-rank, rank)

    def optional_axis(self, rank: int) -> int | None:
        return None if self.one_in(4) or (rank == 0 and not self.one_in(8)) else self.axis(rank)

    def axes(self, rank: int) -> Any:
        if self.one_in(4):
            return tuple(self.axis(rank) for _ in range(self.randint(0, rank)))
        return self.optional_axis(rank)

    def indices(self, shape: Shape, extent: int, negative: bool = True) -> Variable:
        """Positions along an axis of this extent, and now and then one beyond it."""
        dtype = self.dtype("iu")
        reach = min(extent + self.one_in(20), np.iinfo(dtype).max)
        least = -reach if negative and dtype.kind == "i" else 0
        values = [self.randrange(least, max(reach, 1)) for _ in range(math.prod(shape))]
        return self.stored(np.array(values, dtype).reshape(shape))

    def subscript(self, shape: Shape) -> tuple[Any, ...]:
        def along(n: int) -> Any:
            if self.one_in(4):
                return (
                    self.randint(-n - 1, n) if n == 0 or self.one_in(10) else self.randrange(-n, n)
                )
            bounds = [None, None, self.randint(-n - 2, n + 2), self.randint(0, n)]
            bounds += [2**63 - 1, -(2**63)] * self.one_in(8)
            steps = [None, None, 1, 2, 3, -1, -2] + [0, 2**63 - 1, -(2**63)] * self.one_in(8)
            return slice(self.choice(bounds), self.choice(bounds), self.choice(steps))

        items = [along(n) for n in shape + (1,) * self.one_in(30)]
        first = self.randint(0, len(items))
        if self.one_in(4):
            items[first : self.randint(first, len(items))] = [...]
        elif self.one_in(3):
            del items[first:]
        if self.one_in(5):
            items.insert(self.randint(0, len(items)), None)
        return tuple(items)


Draw = Callable[[Program, str], object]
OPERATIONS: dict[str, tuple[int, Draw]] = {}


def draws(names: str, weight: int = 1) -> Callable[[Draw], Draw]:
    """Enters a function that draws the operations of these names, each this often."""

    def register(draw: Draw) -> Draw:
        OPERATIONS.update({name: (weight, draw) for name in names.split()})
        return draw

    return register
