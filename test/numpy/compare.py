"""Draws programs from seeds, runs each in NumPy and in Ingot, and compares every result."""

import argparse
import subprocess
import sys
import warnings
from collections import Counter

import numpy as np
from operations import OPERATIONS
from program import NAMES, TYPES, Expected, Program, Skip, Statement

# A run of this many programs fails if it never compared the values of some operation.
COVERING_COUNT = 2000


def draw(seed: int, length: int, compared: Counter[str]) -> Program:
    program = Program(seed)
    names = program.choices(
        list(OPERATIONS), [weight for weight, _ in OPERATIONS.values()], k=length
    )
    for name in names:
        try:
            OPERATIONS[name][1](program, name)
        except Skip:
            continue
        expected = program.statements[-1].expected
        if isinstance(expected, Expected) and expected.value.size > 0:
            compared[name] += not np.all(expected.unspecified)
    return program


def disagreement(expected: Expected | Exception, answer: str) -> str | None:
    kind, _, rest = answer.partition(" ")
    if isinstance(expected, Exception):
        return None if kind == "refused" else f"NumPy raises {expected!r}, Ingot gives {answer:.80}"
    want = expected.value
    if kind not in TYPES:
        return f"NumPy gives {NAMES[want.dtype]} {want.shape}, Ingot {answer}"
    extents, _, data = rest.partition(" ")
    shape = tuple(int(n) for n in extents.strip("[]").split(",") if n)
    got = np.frombuffer(bytes.fromhex(data), TYPES[kind]).reshape(shape)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"NumPy gives {NAMES[want.dtype]} {want.shape}, Ingot {kind} {shape}"
    agrees = got == want
    if want.dtype.kind == "f":
        agrees = agrees & (np.signbit(got) == np.signbit(want)) | np.isnan(got) & np.isnan(want)
    if want.dtype.kind == "c":
        agrees = agrees | np.isnan(got) & np.isnan(want)
    error = np.abs(got.astype(np.clongdouble) - want.astype(np.clongdouble))
    agrees = agrees | (error < expected.tolerance) | expected.unspecified
    if np.all(agrees):
        return None
    at = tuple(map(int, np.argwhere(~np.asarray(agrees))[0]))
    return f"at {at} NumPy gives {want[at]!r}, Ingot {got[at]!r}"


def listing(statements: list[Statement], last: int) -> str:
    """A statement and those that it depends on."""
    needed, lines = {last}, list[str]()
    for number in range(last, -1, -1):
        if number in needed:
            text, expected = statements[number].text, statements[number].expected
            words = text.translate(str.maketrans("[,]", "   ")).split()
            needed |= {int(word[1:]) for word in words if word[0] == "v" and word[1:].isdigit()}
            if words[0] == "array" and isinstance(expected, Expected):
                text = f"{text.rpartition(' ')[0]} {expected.value.tolist()}"
            lines.insert(0, f"  v{number} = {text:.300}")
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("driver", help="the program ingot_numpy_driver")
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=COVERING_COUNT, help="how many programs")
    parser.add_argument("--length", type=int, default=6, help="operations in a program")
    parser.add_argument("--failures", type=int, default=10, help="stop after this many")
    options = parser.parse_args()
    if np.lib.NumpyVersion(np.__version__) < "2.0.0":
        sys.exit(f"expected NumPy 2, got {np.__version__}")
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")

    compared = Counter[str]()
    results = refusals = failures = 0
    pipe = subprocess.PIPE
    with subprocess.Popen([options.driver], stdin=pipe, stdout=pipe, text=True) as driver:
        assert driver.stdin and driver.stdout
        for seed in range(options.seed, options.seed + options.count):
            statements = draw(seed, options.length, compared).statements
            print(*(s.text + "\n" for s in statements), sep="", file=driver.stdin, flush=True)
            answers = [driver.stdout.readline() for _ in statements]
            if not all(answers):
                print(f"seed {seed}: the driver ended with status {driver.wait()}")
                return 1
            for number, (statement, answer) in enumerate(zip(statements, answers, strict=True)):
                if fault := disagreement(statement.expected, answer.rstrip("\n")):
                    print(f"seed {seed}: {fault}\n{listing(statements, number)}", flush=True)
                    failures += 1
                    break
                refusals += isinstance(statement.expected, Exception)
                results += not statement.text.startswith("array ")
            if failures >= options.failures:
                break

    print(
        f"NumPy {np.__version__} and Ingot agree on {results - refusals} results and"
        f" {refusals} refusals; {failures} programs differ"
    )
    missing = [name for name in OPERATIONS if compared[name] == 0]
    if missing and options.count >= COVERING_COUNT and not failures:
        sys.exit(f"no values were compared for {', '.join(missing)}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
