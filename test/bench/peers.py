"""Runs the workloads of workloads.cpp on another array library, when ingot_bench asks.

Each peer has a process of its own, all the cores and its default numerics. A call includes
allocating the result. It prints its version, and then a line for each request on standard input:

    has WORKLOAD                 1 or 0
    load WORKLOAD COUNT SHAPE    followed by the bytes of COUNT f32 inputs; answers 1
    sample POSITIONS             the result's elements there
    time CALLS                   the seconds that so many calls take
    unload                       1
"""

import argparse
import math
import os
import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Formula = Callable[..., Any]

HEAT_STEPS = 10
PAIRS = 2**26
INSIDE = np.s_[1:-1, 1:-1]


@dataclass
class Peer:
    """A library's way to write each workload that it can."""

    formulas: dict[str, Formula]
    adopt: Formula = np.asarray  # takes a NumPy array in
    finish: Formula | None = None  # waits for a result, if calls return early


def triad(a: Any, b: Any, c: Any) -> Any:
    return a * b + c


def smoothed(u: Any) -> Any:
    return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def smooth_in_place(u: Any) -> Any:
    u[INSIDE] = smoothed(u)
    return u


def heat_from(step: Formula) -> Formula:
    def heat(u: Any) -> Any:
        for _ in range(HEAT_STEPS):
            u = step(u)
        return u

    return heat


def formulas_in(xp: Any, special: Any, draw_pairs: Formula) -> dict[str, Formula]:
    """All but `heat`, for a library whose names follow NumPy's and scipy.special's."""

    def normal_cdf(x: Any) -> Any:
        return 0.5 + 0.5 * special.erf(x * 0.70710678)

    def black_scholes(spot: Any, strike: Any, years: Any) -> Any:
        spread = 0.3 * xp.sqrt(years)
        d1 = (xp.log(spot / strike) + 0.065 * years) / spread
        return spot * normal_cdf(d1) - strike * xp.exp(-0.02 * years) * normal_cdf(d1 - spread)

    def softmax(x: Any) -> Any:
        e = xp.exp(x - xp.amax(x, axis=1, keepdims=True))
        return e / xp.sum(e, axis=1, keepdims=True)

    def monte_carlo(*state: Any) -> Any:
        x, y = draw_pairs(*state)
        return xp.count_nonzero(x * x + y * y < 1)

    return {
        "sum": lambda x: xp.sum(x),
        "triad": triad,
        "distance": lambda x, y: xp.sum(xp.square(x - y)),
        "variance": lambda x: xp.var(x, correction=0),
        "column_sum": lambda x: xp.sum(x, axis=0),
        "black_scholes": black_scholes,
        "softmax": softmax,
        "monte_carlo": monte_carlo,
        "cumsum": lambda x: xp.cumsum(x, 0),
        "erfinv": lambda x: special.erfinv((x - 1) * 1.999),
        "lgamma": lambda x: special.gammaln(x * 10),
        "small": triad,
    }


def numpy_peer() -> Peer:
    import scipy.special

    generator = np.random.default_rng(1)
    formulas = formulas_in(np, scipy.special, lambda: generator.random((2, PAIRS), np.float32))
    return Peer(formulas | {"heat": heat_from(smooth_in_place)})


def numexpr_peer() -> Peer:
    from numexpr import evaluate

    def fused_triad(a: Any, b: Any, c: Any) -> Any:
        return evaluate("a * b + c", {"a": a, "b": b, "c": c})

    return Peer(
        {
            "sum": lambda x: evaluate("sum(x)", {"x": x}),
            "triad": fused_triad,
            "distance": lambda x, y: evaluate("sum((x - y) ** 2)", {"x": x, "y": y}),
            "small": fused_triad,
        }
    )


def numba_peer() -> Peer:
    """Explicit parallel loops, free to reassociate, which is how Numba is made fast."""
    import numba

    parallel = numba.njit(parallel=True, fastmath=True)

    def total(x: Any) -> Any:
        result = np.float32(0)
        for i in numba.prange(len(x)):
            result += x[i]
        return result

    def distance(x: Any, y: Any) -> Any:
        result = np.float32(0)
        for i in numba.prange(len(x)):
            gap = x[i] - y[i]
            result += gap * gap
        return result

    def heat(old: Any) -> Any:
        rows, columns = old.shape
        new = old.copy()
        for _ in range(HEAT_STEPS):
            for i in numba.prange(1, rows - 1):
                for j in range(1, columns - 1):
                    around = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]
                    new[i, j] = np.float32(0.25) * around
            old, new = new, old
        return old

    def lgamma(x: Any) -> Any:
        result = np.empty_like(x)
        for i in numba.prange(len(x)):
            result[i] = math.lgamma(np.float32(10) * x[i])
        return result

    loops: dict[str, Formula] = {
        "sum": total,
        "triad": triad,
        "distance": distance,
        "heat": heat,
        "lgamma": lgamma,
    }
    return Peer({name: parallel(f) for name, f in loops.items()} | {"small": numba.njit(triad)})


def jax_peer() -> Peer:
    import jax
    import jax.scipy.special

    def draw_pairs(key: Any) -> Any:
        return [jax.random.uniform(half, (PAIRS,)) for half in jax.random.split(key)]

    plain = formulas_in(jax.numpy, jax.scipy.special, draw_pairs)
    formulas = {name: jax.jit(f) for name, f in plain.items()}
    # The key is an argument, so that the compiler cannot draw the numbers in advance.
    formulas["monte_carlo"] = jax.tree_util.Partial(formulas["monte_carlo"], jax.random.key(1))
    formulas["heat"] = heat_from(jax.jit(lambda u: u.at[INSIDE].set(smoothed(u))))
    return Peer(formulas, jax.numpy.asarray, jax.block_until_ready)


def torch_peer() -> Peer:
    import torch
    from torch._inductor import cpu_vec_isa

    if not cpu_vec_isa.pick_vec_isa():
        raise RuntimeError("torch.compile cannot vectorise here, so its times would mislead")
    plain = formulas_in(torch, torch.special, lambda: (torch.rand(PAIRS), torch.rand(PAIRS)))
    formulas = {name: torch.compile(f, dynamic=False) for name, f in plain.items()}
    formulas["heat"] = heat_from(torch.compile(smooth_in_place))
    return Peer(formulas, torch.from_numpy)


PEERS = {
    "numpy": numpy_peer,
    "numexpr": numexpr_peer,
    "numba": numba_peer,
    "jax": jax_peer,
    "torch": torch_peer,
}


def wait_until_idle() -> None:
    """Thread pools spin for a while after their work, which would slow the next contender."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.002:
            return


class Server:
    """Has a method for each request."""

    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.call: Callable[[], Any] = tuple

    def has(self, workload: str) -> object:
        return int(workload in self.peer.formulas)

    def load(self, workload: str, count: str, *shape: str) -> object:
        inputs = []
        for _ in range(int(count)):
            values = np.empty([int(extent) for extent in shape], np.float32)
            sys.stdin.buffer.readinto(values.data)  # type: ignore[union-attr]
            inputs.append(self.peer.adopt(values))
        formula, finish = self.peer.formulas[workload], self.peer.finish
        self.call = (lambda: finish(formula(*inputs))) if finish else (lambda: formula(*inputs))
        return 1

    def sample(self, *positions: str) -> object:
        result = np.asarray(self.call()).reshape(-1)
        return " ".join(str(float(result[int(position)])) for position in positions)

    def time(self, calls: str) -> object:
        return timeit.timeit(self.call, number=int(calls))

    def unload(self) -> object:
        self.call = tuple
        return 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    name = parser.parse_args().peer
    # The kernels that conda-forge's PyTorch compiles call SLEEF without linking it.
    sleef = Path(sys.prefix, "lib", "libsleef.so")
    if sleef.exists() and os.environ.get("LD_PRELOAD") != str(sleef):
        os.execve(sys.executable, sys.orig_argv, os.environ | {"LD_PRELOAD": str(sleef)})
    # What a library prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    server = Server(PEERS[name]())
    print(sys.modules[name].__version__, file=answers, flush=True)
    while line := sys.stdin.buffer.readline():
        request, *arguments = line.decode().split()
        answer = getattr(server, request)(*arguments)
        wait_until_idle()
        print(answer, file=answers, flush=True)


if __name__ == "__main__":
    main()
