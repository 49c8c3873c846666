"""Weighted minimax polynomials whose coefficients are floating-point numbers, on MPFR."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gmpy2

Real = Any  # an MPFR number; gmpy2 has no type stubs

gmpy2.get_context().precision = 320

NODES = 160
LAWSON_STEPS = 24
MOST_TERMS = 48


@dataclass(frozen=True)
class Point:
    """The polynomial should give `value` at `at`; its error there is multiplied by `weight`."""

    at: Real
    value: Real
    weight: Real


def rounded(value: Real, precision: int) -> Real:
    """The nearest number with `precision` significant bits."""
    return gmpy2.mpfr(value, precision)


def sample(point: Callable[[Real], Point], low: Real, high: Real) -> list[Point]:
    """Points at Chebyshev nodes, which crowd the ends as the extremes of the error do."""
    middle, radius = (gmpy2.mpfr(high) + low) / 2, (gmpy2.mpfr(high) - low) / 2
    angles = (gmpy2.const_pi() * (i + 0.5) / NODES for i in range(NODES))
    return [point(middle + radius * gmpy2.cos(angle)) for angle in angles]


def errors(points: list[Point], coefficients: list[Real]) -> list[Real]:
    """The weighted error at each point."""
    found = []
    for point in points:
        total = gmpy2.mpfr(0)
        for coefficient in reversed(coefficients):
            total = total * point.at + coefficient
        found.append(abs((total - point.value) * point.weight))
    return found


def normal_equations(points: list[Point], emphasis: list[Real], terms: int) -> list[list[Real]]:
    """The least-squares system, made lower triangular; each row ends with its right-hand side.

    Row i then gives the best coefficient i for any choice of the lower ones.
    """
    column = [share * point.weight**2 for point, share in zip(points, emphasis, strict=True)]
    moments, targets = [], []
    for power in range(2 * terms - 1):
        moments.append(sum(column))
        if power < terms:
            targets.append(sum(c * p.value for c, p in zip(column, points, strict=True)))
        column = [c * p.at for c, p in zip(column, points, strict=True)]
    rows = [[*moments[i : i + terms], targets[i]] for i in range(terms)]
    for pivot in reversed(range(terms)):
        for i in range(pivot):
            factor = rows[i][pivot] / rows[pivot][pivot]
            rows[i] = [a - factor * b for a, b in zip(rows[i], rows[pivot], strict=True)]
    return rows


def solve(rows: list[list[Real]], precision: int) -> list[Real]:
    """Rounds each coefficient in turn, so that the higher ones make up for the rounding."""
    coefficients: list[Real] = []
    for i, row in enumerate(rows):
        known = sum(a * c for a, c in zip(row, coefficients, strict=False))
        coefficients.append(rounded((row[-1] - known) / row[i], precision))
    return coefficients


def fit(points: list[Point], terms: int, precision: int, steps: int) -> list[Real]:
    """Lawson's iteration: least squares, with ever more emphasis where the error is large."""
    emphasis = [gmpy2.mpfr(1)] * len(points)
    for _ in range(steps):
        exact = solve(normal_equations(points, emphasis, terms), gmpy2.get_context().precision)
        emphasis = [a * b for a, b in zip(emphasis, errors(points, exact), strict=True)]
    return solve(normal_equations(points, emphasis, terms), precision)


def shortest_fit(points: list[Point], precision: int, tolerance: float) -> tuple[list[Real], float]:
    """The fewest coefficients that err by at most `tolerance` x 2^-precision, and their error."""

    def error(coefficients: list[Real]) -> float:
        return float(max(errors(points, coefficients)) * 2**precision)

    for terms in range(1, MOST_TERMS):
        # Plain least squares is cheap, and within a small factor of the best.
        if error(fit(points, terms, precision, 0)) < 8 * tolerance:
            coefficients = fit(points, terms, precision, LAWSON_STEPS)
            if error(coefficients) <= tolerance:
                return coefficients, error(coefficients)
    raise ArithmeticError(f"no polynomial of under {MOST_TERMS} terms is within {tolerance}")
