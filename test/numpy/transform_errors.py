"""Holds the error of each transform to 1.5 times that of scipy.fft in the same type.

An error is the root mean square of the differences from SciPy's result in `long double`, over that
of the result. Lines are normal draws, and short ones are many, so that chance hardly counts.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.fft

BOUND = 1.5
LEAST_ELEMENTS = 4096
NAMES = {"float32": "f32", "float64": "f64", "complex64": "c64", "complex128": "c128"}
TYPES = {ours: theirs for theirs, ours in NAMES.items()}
# Powers, smooth lengths, lengths with a large prime factor, and primes.
LONG = [1000, 1024, 2187, 4096, 4099, 15625, 2 * 10007, 30030, 44100, 65536, 65537]
LONGER = [13**5, 101 * 103 * 97, 10**6, 1 << 20, 1030703]


def from_ingot(driver: subprocess.Popen[str], function: str, x: Any, n: int) -> Any:
    assert driver.stdin and driver.stdout
    shape = ",".join(map(str, x.shape))
    array = f"array {NAMES[x.dtype.name]} [{shape}] x{x.tobytes().hex()}"
    print(array, f"{function} v0 {n} -1 backward", "", sep="\n", file=driver.stdin, flush=True)
    driver.stdout.readline()
    kind, rest = driver.stdout.readline().split(" ", 1)
    if kind not in TYPES:
        sys.exit(f"{function} of {n}: {kind} {rest}")
    return np.frombuffer(bytes.fromhex(rest.split()[1]), TYPES[kind]).reshape(len(x), -1)


def inputs(n: int) -> Iterator[tuple[str, Any]]:
    parts = np.random.default_rng(n).standard_normal((-(-LEAST_ELEMENTS // n), 2 * n))
    for real, pair in (("float32", "complex64"), ("float64", "complex128")):
        signal = parts.astype(real).view(pair)
        yield from {"fft": signal, "ifft": signal, "rfft": signal.real}.items()
        yield "irfft", signal[:, : n // 2 + 1]


def error(got: Any, exact: Any) -> float:
    return float(np.sqrt(np.sum(np.abs(got - exact) ** 2) / np.sum(np.abs(exact) ** 2)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", help="the program ingot_numpy_driver")
    parser.add_argument("lengths", type=int, nargs="*", help="by default, to 256 and some more")
    parser.add_argument("--long", action="store_true", help="add lengths of up to a million")
    options = parser.parse_args()
    ratios: list[tuple[float, str]] = []
    pipe = subprocess.PIPE
    with subprocess.Popen([options.driver], stdin=pipe, stdout=pipe, text=True) as driver:
        for n in options.lengths or [*range(2, 257), *LONG, *LONGER * options.long]:
            for function, x in inputs(n):
                theirs = getattr(scipy.fft, function)
                exact = theirs(x.astype(np.result_type(x, np.longdouble)), n)
                ours = error(from_ingot(driver, function, x, n), exact)
                case = f"{function} of {n} {NAMES[x.dtype.name]}"
                ratios.append((ours / error(theirs(x, n), exact), case))
    misses = [f"{case}: {ratio:.2f}" for ratio, case in ratios if not ratio <= BOUND]
    worst, case = max(ratios)
    median = np.median([ratio for ratio, _ in ratios])
    print(
        *misses,
        f"Over SciPy {scipy.__version__}, the median of {len(ratios)} errors is {median:.2f},"
        f" and the worst is {worst:.2f}, for {case}",
        sep="\n",
    )
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
